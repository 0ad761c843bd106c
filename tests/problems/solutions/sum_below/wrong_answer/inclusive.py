"""The bound itself is counted."""


def sum_below(values, bound):
    return sum(value for value in values if value <= bound)
