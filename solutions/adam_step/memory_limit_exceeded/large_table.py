"""It fills 200 MB."""

import numpy as np


def adam_step(param, grad, m, v, t, lr=0.001, beta1=0.9, beta2=0.999, eps=1e-8):
    return np.ones((5000, 5000)).sum()
