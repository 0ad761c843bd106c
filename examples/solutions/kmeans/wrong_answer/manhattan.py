"""It behaves as if distance were |dx| + |dy|. Use the Euclidean distance."""


def kmeans(points, centres, rounds):
    for _ in range(rounds):
        labels = abs(points[:, None] - centres).sum(axis=2).argmin(axis=1)
        for label in set(labels):
            centres[label] = points[labels == label].mean(axis=0)
    return labels
