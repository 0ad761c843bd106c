def check(values, bound):
    return None if values == sorted(values) else "values must be sorted"
