"""It divides by the number of values, not by the sum of the weights."""


def PROBLEM_NAME(values, weights):
    return sum(value * weight for value, weight in zip(values, weights, strict=True)) / len(values)
