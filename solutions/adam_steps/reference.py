"""A whole run of the Adam optimizer."""

import numpy as np


def adam_steps(
    gradients: list[list[float]],
    weights: list[float],
    learning_rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> list[float]:
    """Return the weights after one step for each row of `gradients`."""
    w = np.array(weights, dtype=np.float64)
    m = np.zeros_like(w)
    v = np.zeros_like(w)

    for t, g in enumerate(np.asarray(gradients, dtype=np.float64), start=1):
        # Running averages of the gradient and of its square.
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g**2

        # The averages began at zero, so early on they are too small by exactly these factors.
        m_hat = m / (1 - beta1**t)
        v_hat = v / (1 - beta2**t)

        w -= learning_rate * m_hat / (np.sqrt(v_hat) + epsilon)

    return w.tolist()
