import numpy as np


def close(a, b):
    return abs(a - b).max() <= 1e-6  # false for the NaN of an overflow, too


def check(arguments, got, expected):
    """Signs are free, as is the basis for a repeated eigenvalue. Each equation must hold within 1e-6."""
    values, vectors = got
    if not close(values, expected[0]):
        return "`values` are not the eigenvalues in ascending order"
    if not close(vectors.T @ vectors, np.eye(len(values))):
        return "the columns of `vectors` are not orthonormal"
    if not close(arguments["matrix"] @ vectors, vectors * values):
        return "a column of `vectors` is not an eigenvector for its value"
    return None
