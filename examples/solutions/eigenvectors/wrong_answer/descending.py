"""It behaves as if the largest eigenvalue came first."""

import numpy as np


def eigenvectors(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]
