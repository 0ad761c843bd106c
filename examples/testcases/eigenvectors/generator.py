from judge import family


@family(1, 3, 5, 30)
def dense(rng, n):
    half = rng.uniform(-5, 5, (n, n))
    return {"matrix": half + half.T}


@family(4, 8)
def repeated_eigenvalue(rng, n):
    column = rng.uniform(-3, 3, (n, 1))
    return {"matrix": column * column.T}
