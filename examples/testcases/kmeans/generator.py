from judge import family


@family((1, 1, 1), (8, 8, 3), (12, 3, 1), (30, 4, 2), (200, 8, 10))
def scattered(rng, n, k, rounds):
    points, centres = rng.uniform(-100, 100, (n, 2)), rng.uniform(-100, 100, (k, 2))
    return {"points": points, "centres": centres, "rounds": rounds}
