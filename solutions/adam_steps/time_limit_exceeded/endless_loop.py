"""It never returns."""


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    while True:
        pass
