"""The weights are scaled to add up to 1 first."""


def PROBLEM_NAME(values, weights):
    total = sum(weights)
    return sum(value * (weight / total) for value, weight in zip(values, weights, strict=True))
