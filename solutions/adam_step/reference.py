"""One update of the Adam optimizer."""

import numpy as np


def adam_step(
    param: list,
    grad: list,
    m: list,
    v: list,
    t: int,
    lr: float = 0.001,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-8,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the new parameters and both new moments, after step `t` (counted from 1)."""
    param, grad, m, v = (np.asarray(x, dtype=np.float64) for x in (param, grad, m, v))

    # Running averages of the gradient and of its square.
    m_new = beta1 * m + (1 - beta1) * grad
    v_new = beta2 * v + (1 - beta2) * grad**2

    # The averages began at zero, so early on they are too small by exactly these factors.
    m_hat = m_new / (1 - beta1**t)
    v_hat = v_new / (1 - beta2**t)

    param_new = param - lr * m_hat / (np.sqrt(v_hat) + eps)
    return param_new, m_new, v_new
