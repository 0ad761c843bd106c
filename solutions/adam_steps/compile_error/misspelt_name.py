"""The function has the wrong name."""


def adam(gradients, weights, lr, beta1, beta2, eps):
    pass
