"""It prints for ever."""


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    while True:
        print("debug " * 200)
