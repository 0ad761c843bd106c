"""It leaves the work to a machine-learning library."""

import torch


def adam_steps(gradients, weights, lr, beta1, beta2, eps):
    w = torch.tensor(weights, dtype=torch.float64)
    optimizer = torch.optim.Adam([w], lr, (beta1, beta2), eps)
    for row in gradients:
        w.grad = torch.tensor(row, dtype=torch.float64)
        optimizer.step()
    return w.tolist()
