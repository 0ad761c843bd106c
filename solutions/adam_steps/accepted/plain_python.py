"""One weight at a time, with running powers of the betas and no NumPy."""

import math


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    result = []
    for i, w in enumerate(weights):
        m = v = 0.0
        power1 = power2 = 1.0
        for row in gradients:
            power1 *= beta1
            power2 *= beta2
            m = beta1 * m + (1 - beta1) * row[i]
            v = beta2 * v + (1 - beta2) * row[i] ** 2
            w -= lr * (m / (1 - power1)) / (math.sqrt(v / (1 - power2)) + eps)
        result.append(w)
    return result
