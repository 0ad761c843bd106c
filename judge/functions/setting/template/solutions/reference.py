"""The weighted mean."""

import numpy as np


def PROBLEM_NAME(values: list[float], weights: list[float]) -> float:
    return float(np.sum(np.array(values) * weights) / np.sum(weights))
