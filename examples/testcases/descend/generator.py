from judge import family


@family((2, 0), (1, 2), (3, 10), (100, 100))
def uniform(rng, n, steps):
    target, start = rng.uniform(-10, 10, n), rng.uniform(-10, 10, n)
    return {"target": target, "start": start, "rate": rng.uniform(0.01, 1), "steps": steps}
