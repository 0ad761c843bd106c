import numpy as np


def kmeans(points, centres, rounds):
    for _ in range(rounds):
        labels = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        for label in np.unique(labels):
            centres[label] = points[labels == label].mean(axis=0)
    return labels
