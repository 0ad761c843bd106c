from judge import family


@family((1, 1, 0.9), (4, 3, 0.0), (5, 2, 0.5), (50, 100, 0.99))
def noisy(rng, steps, n, decay):
    weights, gradients = rng.uniform(-10, 10, n), rng.uniform(-10, 10, (steps, n))
    return {"weights": weights, "gradients": gradients, "rate": rng.uniform(0.01, 1), "decay": decay}
