from judge import family


@family((2, 5, "full"), (500, 20, "full"), (4, 4, "valid"), (3, 4, "valid"), (500, 20, "valid"))
def uniform(rng, n, k, mode):
    return {"signal": rng.uniform(-10, 10, n), "kernel": rng.uniform(-10, 10, k), "mode": mode}
