"""It behaves as if the centres never moved."""


def kmeans(points, centres, rounds):
    return ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
