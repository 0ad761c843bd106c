from judge import family


@family((2, 3, 1), (3, 3, 1000), (4, 20, 10), (20, 50, 10))
def scores(rng, rows, columns, scale):
    return {"x": rng.uniform(-scale, scale, (rows, columns)), "temperature": rng.uniform(0.1, 1)}
