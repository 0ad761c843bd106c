from judge import family


@family((5, 9), (50, 99), (500, 10**16))
def ascending(rng, n, most):
    values = sorted(rng.integers(1, most, n))
    return {"values": values, "bound": values[n // 2]}
