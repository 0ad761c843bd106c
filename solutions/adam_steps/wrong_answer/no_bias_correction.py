"""It behaves as if there were no bias correction: the update needs m_hat and v_hat, not m and v."""

import numpy as np


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    w = np.array(weights, dtype=float)
    m = v = np.zeros_like(w)
    for g in np.asarray(gradients, dtype=float):
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g * g
        w = w - lr * m / (np.sqrt(v) + eps)
    return w
