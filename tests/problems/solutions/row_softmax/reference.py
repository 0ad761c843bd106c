import numpy as np


def row_softmax(x, temperature=1.0):
    powers = np.exp((x - x.max(axis=1, keepdims=True)) / temperature)
    return powers / powers.sum(axis=1, keepdims=True), x.argmax(axis=1)
