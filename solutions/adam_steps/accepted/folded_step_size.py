"""Both corrections are folded into the step size, and epsilon is scaled to match."""

import numpy as np


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    w = np.array(weights, dtype=float)
    m = v = np.zeros_like(w)
    for t, g in enumerate(np.asarray(gradients, dtype=float), 1):
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g * g
        root = np.sqrt(1 - beta2**t)
        w = w - lr * root / (1 - beta1**t) * m / (np.sqrt(v) + eps * root)
    return w
