"""It behaves as if the lengths were not checked: np.convolve swaps its arguments, and goes on."""

import numpy as np


def convolve(signal, kernel, mode):
    return np.convolve(signal, kernel, mode)
