import numpy as np


def convolve(signal, kernel, mode):
    if mode == "valid" and len(kernel) > len(signal):
        raise ValueError("the kernel is longer than the signal")
    return np.convolve(signal, kernel, mode)
