"""It behaves as if epsilon were added to the root of v, not to the root of the corrected v_hat."""

import numpy as np


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    w = np.array(weights, dtype=float)
    m = v = np.zeros_like(w)
    for t, g in enumerate(np.asarray(gradients, dtype=float), 1):
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g * g
        step = lr * np.sqrt(1 - beta2**t) / (1 - beta1**t)
        w = w - step * m / (np.sqrt(v) + eps)
    return w
