def descend(gradient, start, rate, steps):
    if steps == 0:
        return start
    before = descend(gradient, start, rate, steps - 1)
    return rate * (before / rate - gradient(before))
