"""Once no eigenvalue is negative, the singular vectors are eigenvectors."""

import numpy as np


def eigenvectors(matrix):
    shift = np.linalg.norm(matrix)
    vectors, singular, _ = np.linalg.svd(matrix + shift * np.eye(len(matrix)))
    return singular[::-1] - shift, vectors[:, ::-1]
