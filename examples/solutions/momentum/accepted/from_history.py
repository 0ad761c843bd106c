"""The velocity is a weighted sum of all gradients so far, and the weights change in place."""


class Momentum:
    def __init__(self, rate, decay):
        self.rate, self.decay, self.history = rate, decay, []

    def step(self, weights, gradient):
        self.history.insert(0, gradient)
        weights -= self.rate * sum(self.decay**age * g for age, g in enumerate(self.history))
        return weights
