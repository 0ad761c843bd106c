"""It behaves as if eps were added to the root of v, not to the root of the corrected v_hat."""

import numpy as np


def adam_step(param, grad, m, v, t, lr=0.001, beta1=0.9, beta2=0.999, eps=1e-8):
    w, g, m, v = (np.asarray(x, dtype=float) for x in (param, grad, m, v))
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g * g
    step = lr * np.sqrt(1 - beta2**t) / (1 - beta1**t)
    w = w - step * m / (np.sqrt(v) + eps)
    return w, m, v
