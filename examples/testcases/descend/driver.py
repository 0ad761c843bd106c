import numpy as np


def drive(solution, target, start, rate, steps):
    calls = 0

    def gradient(x):
        nonlocal calls
        calls += 1
        return (x - target) / np.sqrt(1 + (x - target) ** 2)

    x = solution(gradient, start, rate, steps)
    return x, calls
