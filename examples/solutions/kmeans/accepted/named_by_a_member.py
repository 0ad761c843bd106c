"""Points are complex numbers, and a cluster is named after its first point."""


def kmeans(points, centres, rounds):
    points, centres = [complex(*p) for p in points], [complex(*c) for c in centres]
    for _ in range(rounds):
        joined = [min((abs(p - c), j) for j, c in enumerate(centres))[1] for p in points]
        for j in set(joined):
            centres[j] = sum(p for p, own in zip(points, joined, strict=True) if own == j) / joined.count(j)
    return [joined.index(j) for j in joined]
