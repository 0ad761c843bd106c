"""It behaves as if the moments started from zero at every step: carry m and v from row to row."""

import numpy as np


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    w = np.array(weights, dtype=float)
    for t, g in enumerate(np.asarray(gradients, dtype=float), 1):
        m = (1 - beta1) * g
        v = (1 - beta2) * g * g
        m_hat = m / (1 - beta1**t)
        v_hat = v / (1 - beta2**t)
        w = w - lr * m_hat / (np.sqrt(v_hat) + eps)
    return w
