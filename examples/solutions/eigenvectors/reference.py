import numpy as np


def eigenvectors(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return values, vectors
