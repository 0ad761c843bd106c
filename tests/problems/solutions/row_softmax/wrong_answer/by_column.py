"""It normalises the columns, not the rows."""

import numpy as np


def row_softmax(x, temperature=1.0):
    powers = np.exp((x - x.max(axis=0)) / temperature)
    return powers / powers.sum(axis=0), x.argmax(axis=1)
