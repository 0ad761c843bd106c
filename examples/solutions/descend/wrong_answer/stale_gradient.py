"""It behaves as if the gradient were always taken at `start`. Take it at the current point."""


def descend(gradient, start, rate, steps):
    return start - rate * sum(gradient(start) for _ in range(steps))
