"""It behaves as if the step were added. The gradient points uphill, so subtract it."""


def descend(gradient, start, rate, steps):
    for _ in range(steps):
        start = start + rate * gradient(start)
    return start
