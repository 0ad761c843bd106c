"""It behaves as if t were always 1 in the correction, which should divide by 1 - beta**t."""

import numpy as np


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    w = np.array(weights, dtype=float)
    m = v = np.zeros_like(w)
    for g in np.asarray(gradients, dtype=float):
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g * g
        m_hat = m / (1 - beta1)
        v_hat = v / (1 - beta2)
        w = w - lr * m_hat / (np.sqrt(v_hat) + eps)
    return w
