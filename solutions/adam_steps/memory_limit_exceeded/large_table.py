"""It fills 200 MB."""

import numpy as np


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    return np.ones((5000, 5000)).sum()
