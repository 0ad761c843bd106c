"""It behaves as if the step count were kept between calls: every call starts again at t = 1."""

import numpy as np

t = 0


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    global t
    w = np.array(weights, dtype=float)
    m = v = np.zeros_like(w)
    for g in np.asarray(gradients, dtype=float):
        t += 1
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g * g
        m_hat = m / (1 - beta1**t)
        v_hat = v / (1 - beta2**t)
        w = w - lr * m_hat / (np.sqrt(v_hat) + eps)
    return w
