"""It behaves as if the velocity were 0 before every step. Keep it on `self`."""


class Momentum:
    def __init__(self, rate, decay):
        self.rate = rate

    def step(self, weights, gradient):
        return weights - self.rate * gradient
