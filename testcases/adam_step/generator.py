"""The cases of adam_step. Each family says which mistakes it is there to catch."""

import numpy as np

from judge import Random, family

Inputs = dict[str, object]
Shape = int | tuple[int, ...]


def state(rng: Random, shape: Shape, scale: float = 1.0) -> Inputs:
    """Warm moments, at the scale of the gradients. Nothing is near zero, which keeps the case fair."""
    spread = rng.uniform(0.3, 1, shape) * scale
    return {
        "param": rng.uniform(-1, 1, shape),
        "grad": rng.signs(shape) * rng.uniform(0.1, 1, shape) * scale,
        "m": rng.signs(shape) * rng.uniform(0.1, 1, shape) * scale,
        "v": spread * spread,
    }


def cold(shape: Shape) -> Inputs:
    return {"m": np.zeros(shape), "v": np.zeros(shape), "t": 1}


def settings(rng: Random) -> Inputs:
    """None of these is a usual value, so none can be hard-coded."""
    return {
        "t": rng.integers(2, 12),
        "lr": rng.uniform(0.1, 1),
        "beta1": rng.uniform(0.5, 0.85),
        "beta2": rng.uniform(0.9, 0.99),
        "eps": rng.magnitudes(-7, -3),
    }


@family((4, 1), (6, 2), (100, 7), (1000, 40))
def varied(rng: Random, n: int, t: int) -> Inputs:
    """Hard-coded values, a missing or partial correction, t off by one, and Adam's relatives."""
    return state(rng, n) | settings(rng) | {"t": t}


@family((-4, 1e-3), (-9, 1e-8), (-13, 1e-12))
def tiny_gradients(rng: Random, power: int, eps: float) -> Inputs:
    """Only a gradient about as small as eps shows where eps is."""
    grad = rng.signs(16) * rng.magnitudes(power, power + 2, 16)
    return {"param": np.zeros(16), "grad": grad, "lr": 1.0, "beta1": 0.9, "beta2": 0.999, "eps": eps} | cold(
        16
    )


@family()
def tiny_moments(rng: Random) -> Inputs:
    """A floor on v, or an eps that is scaled by the correction."""
    return state(rng, 16, 1e-10) | settings(rng) | {"param": np.zeros(16), "lr": 1.0, "eps": 1e-10}


@family(("beta1",), ("beta2",), ("beta1", "beta2"))
def zero_beta(rng: Random, *names: str) -> Inputs:
    """`beta or 0.9`, and log(0)."""
    return state(rng, 8) | settings(rng) | dict.fromkeys(names, 0.0)


@family((0.999, 0.99999, 1), (0.99999, 0.999, 3))
def betas_near_one(rng: Random, beta1: float, beta2: float, t: int) -> Inputs:
    """A guard added to the correction, whose divisor is tiny here."""
    return state(rng, 8) | cold(8) | {"t": t, "lr": 1.0, "beta1": beta1, "beta2": beta2, "eps": 1e-3}


@family((20_000, 0.9999), (100_000, 0.99999), (1_000_000, 0.999995))
def late_step(rng: Random, t: int, beta: float) -> Inputs:
    """A cap on t, or a correction that is dropped once it seems to be over."""
    return state(rng, 8) | settings(rng) | {"t": t, "lr": 1.0, "beta1": beta, "beta2": beta}


@family(1, 2)
def zero_gradients(rng: Random, every: int) -> Inputs:
    """Momentum still moves a weight whose gradient is zero."""
    grad = rng.uniform(0.5, 1, 8) * (np.arange(8) % every)
    return state(rng, 8) | settings(rng) | {"grad": grad}


@family(("m",), ("v",), ("v", "grad"))
def some_zero(rng: Random, *names: str) -> Inputs:
    """One zero moment taken for a fresh start, and an update that is skipped where v is zero."""
    return state(rng, 4) | settings(rng) | {"eps": 1e-3} | dict.fromkeys(names, np.zeros(4))


@family()
def small_moves(rng: Random) -> Inputs:
    """An update that is skipped for being small."""
    return state(rng, 12, 1e-3) | settings(rng) | {"v": np.ones(12), "lr": 0.5, "param": np.zeros(12)}


@family((1e4, 1e4), (1e4, 1.0), (1.0, 1e4))
def large_values(rng: Random, gradients: float, moments: float) -> Inputs:
    """Clipping of gradients, moments or weights."""
    limits = {"param": rng.signs(8) * rng.choice([1e4, 100.0]), "grad": state(rng, 8, gradients)["grad"]}
    return state(rng, 8, moments) | settings(rng) | limits


@family()
def large_update(rng: Random) -> Inputs:
    """Clipping of the update: much momentum over very little variance."""
    calm = state(rng, 8, 1e-3)
    return state(rng, 8, 100) | settings(rng) | {"grad": calm["grad"], "v": calm["v"]}


@family(6, (2, 3))
def integers(rng: Random, *shape: int) -> Inputs:
    """Results that are truncated to the type of the input."""
    whole = {
        name: rng.integers(1, 9, shape) * (rng.integers(0, 1, shape) * 2 - 1)
        for name in ("param", "grad", "m")
    }
    return settings(rng) | whole | {"v": rng.integers(0, 9, shape)}


@family((5, 1), (4, 4), (1, 3, 2))
def nested(rng: Random, *shape: int) -> Inputs:
    """Flattening, squeezing and transposing."""
    return state(rng, shape) | settings(rng)


@family(1.0, 1e-8)
def defaults(rng: Random, scale: float) -> Inputs:
    """The betas and eps are left out."""
    return state(rng, 8, scale) | {"t": 3, "lr": 1.0}


@family(twice=True)
def called_twice(rng: Random) -> Inputs:
    """State that is kept between calls."""
    return state(rng, 5) | settings(rng)


@family(10_000, (100, 100), (2000, 5), (10, 30, 33))
def medium(rng: Random, *shape: int) -> Inputs:
    return state(rng, shape) | settings(rng)


@family((1.0, 100_000), (1e-6, 100_000), (1.0, 1000, 100), (0.01, 20, 50, 100))
def full_size(rng: Random, scale: float, *shape: int) -> Inputs:
    """A wrong last element or block, and the limits."""
    return state(rng, shape, scale) | settings(rng)
