"""It behaves as if the eigenvectors were in rows. Put them in columns."""

import numpy as np


def eigenvectors(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return values, vectors.T
