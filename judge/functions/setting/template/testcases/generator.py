"""Each family makes one case for each variant. Take every random number from `rng`."""

from judge import Random, family


@family(1, 5, 100, 10_000)
def uniform(rng: Random, n: int) -> dict[str, object]:
    return {"values": rng.uniform(-1000, 1000, n), "weights": rng.uniform(1, 10, n)}


@family(3, 50)
def uneven_weights(rng: Random, n: int) -> dict[str, object]:
    return {"values": rng.integers(-9, 9, n), "weights": rng.magnitudes(-6, 3, n)}
