"""It behaves as if the kernel were not flipped, which gives the correlation."""

import numpy as np


def convolve(signal, kernel, mode):
    if mode == "valid" and len(kernel) > len(signal):
        raise ValueError
    return np.correlate(signal, kernel, mode)
