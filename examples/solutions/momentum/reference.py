class Momentum:
    def __init__(self, rate, decay):
        self.rate, self.decay, self.velocity = rate, decay, 0.0

    def step(self, weights, gradient):
        self.velocity = self.decay * self.velocity + gradient
        return weights - self.rate * self.velocity
