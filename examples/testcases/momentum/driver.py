import numpy as np


def drive(solution, weights, gradients, rate, decay):
    optimizer, other, path = solution(rate, decay), solution(rate, decay), []
    for gradient in gradients:
        other.step(np.ones(len(gradient)), np.ones(len(gradient)))  # shows state that instances share
        weights = optimizer.step(weights, gradient)
        path.append(np.copy(weights))  # a solution may update the weights in place
    return path
