"""It behaves as if the gradient were scaled by 1 - decay, as in Adam. Here it is added whole."""


class Momentum:
    def __init__(self, rate, decay):
        self.rate, self.decay, self.velocity = rate, decay, 0.0

    def step(self, weights, gradient):
        self.velocity = self.decay * self.velocity + (1 - self.decay) * gradient
        return weights - self.rate * self.velocity
