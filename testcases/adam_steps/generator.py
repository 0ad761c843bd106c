"""The cases of adam_steps. Each family says which mistakes it is there to catch."""

from typing import Any

import numpy as np

from judge import Random, family

Inputs = dict[str, Any]

USUAL = {"beta1": 0.9, "beta2": 0.999, "epsilon": 1e-8}


def run(rng: Random, steps: int, n: int, scale: float = 1.0) -> Inputs:
    """No setting is a usual one, so none can be hard-coded. No gradient is near zero, which is unfair."""
    return {
        "gradients": rng.signs((steps, n)) * rng.uniform(0.1, 1, (steps, n)) * scale,
        "weights": rng.uniform(-1, 1, n),
        "learning_rate": rng.uniform(0.1, 1),
        "beta1": rng.uniform(0.5, 0.85),
        "beta2": rng.uniform(0.9, 0.99),
        "epsilon": rng.magnitudes(-7, -3),
    }


@family(1, 3)
def no_steps(rng: Random, n: int) -> Inputs:
    return run(rng, 0, n)


@family((1, 4), (2, 3), (7, 5), (30, 10))
def varied(rng: Random, steps: int, n: int) -> Inputs:
    """Hard-coded values, a missing or partial correction, t off by one, and Adam's relatives."""
    return run(rng, steps, n)


@family()
def usual(rng: Random) -> Inputs:
    return run(rng, 20, 5) | USUAL | {"learning_rate": 0.001}


@family((-4, 1e-3), (-9, 1e-8), (-13, 1e-12))
def tiny_gradients(rng: Random, power: int, epsilon: float) -> Inputs:
    """Only a gradient about as small as epsilon shows where epsilon is."""
    gradients = rng.signs((3, 6)) * rng.magnitudes(power, power + 2, (3, 6))
    return USUAL | {"gradients": gradients, "weights": np.zeros(6), "learning_rate": 1.0, "epsilon": epsilon}


@family(("beta1",), ("beta2",), ("beta1", "beta2"))
def zero_beta(rng: Random, *names: str) -> Inputs:
    """`beta or 0.9`, and log(0)."""
    return run(rng, 4, 5) | dict.fromkeys(names, 0.0)


@family((0.999, 0.99999, 1), (0.99999, 0.999, 3))
def betas_near_one(rng: Random, beta1: float, beta2: float, steps: int) -> Inputs:
    """A guard added to the correction, whose divisor is tiny here."""
    settings = {"learning_rate": 1.0, "beta1": beta1, "beta2": beta2, "epsilon": 1e-3}
    return run(rng, steps, 8) | settings | {"weights": np.zeros(8)}


@family(np.s_[:2], np.s_[2:4], np.s_[-2:], np.s_[::2])
def zero_rows(rng: Random, rows: slice) -> Inputs:
    """A step with no gradient still counts, and momentum still moves the weights."""
    inputs = run(rng, 6, 3)
    inputs["gradients"][rows] = 0
    return inputs


@family()
def zero_entries(rng: Random) -> Inputs:
    """The same for single weights. The first one never has a gradient at all."""
    inputs = run(rng, 6, 8)
    inputs["gradients"] *= rng.integers(0, 1, (6, 8)) * (np.arange(8) > 0)
    return inputs


@family()
def zero_variance(rng: Random) -> Inputs:
    """An update that is skipped where v is zero, though m is not."""
    inputs = run(rng, 2, 3) | {"beta2": 0.0, "epsilon": 1e-3}
    inputs["gradients"][1] = 0
    return inputs


@family()
def small_moves(rng: Random) -> Inputs:
    """A run that stops early because it seems to have converged."""
    inputs = run(rng, 8, 3) | {"epsilon": 1e-3}
    inputs["gradients"][:4] *= 1e-13
    return inputs


@family(np.s_[:1], np.s_[-1:], np.s_[:])
def spike(rng: Random, rows: slice) -> Inputs:
    """Clipping of gradients, and AMSGrad's memory of the largest."""
    inputs = run(rng, 12, 4, 0.01)
    inputs["gradients"][rows] = run(rng, 12, 4, 100)["gradients"][rows]
    return inputs


@family()
def large_update(rng: Random) -> Inputs:
    """Clipping of the update: the variance forgets a spike long before the momentum does."""
    inputs = run(rng, 8, 4, 0.1) | {"beta1": 0.95, "beta2": 0.2}
    inputs["gradients"][0] = rng.signs(4) * 100
    return inputs


@family()
def weights_at_limit(rng: Random) -> Inputs:
    """The weights are pushed out of the range that they start in."""
    inputs = run(rng, 5, 4) | {"weights": np.array([100.0, -100.0, 100.0, -100.0])}
    return inputs | {"gradients": np.abs(inputs["gradients"]) * [-1, 1, -1, 1]}


@family()
def integers(rng: Random) -> Inputs:
    """Results that are truncated to the type of the input."""
    return run(rng, 4, 5) | {"gradients": rng.integers(-9, 9, (4, 5)), "weights": rng.integers(-9, 9, 5)}


@family((4, 4), (5, 1))
def shapes(rng: Random, steps: int, n: int) -> Inputs:
    """Transposing and squeezing."""
    return run(rng, steps, n)


@family(twice=True)
def called_twice(rng: Random) -> Inputs:
    """State that is kept between calls."""
    return run(rng, 3, 4)


@family()
def long_descent(rng: Random) -> Inputs:
    """The weight ends near zero, where the rounding errors of single precision stand out."""
    return USUAL | {"gradients": np.ones((1000, 1)), "weights": [100.0], "learning_rate": 0.1}


@family((100, 100, 0.95), (1000, 10, 0.999), (500, 20, 0.9999), (101, 99, 0.99))
def medium(rng: Random, steps: int, n: int, beta2: float) -> Inputs:
    """A cap on t, or a correction that is dropped once it seems to be over."""
    return run(rng, steps, n) | {"beta2": beta2}


@family((1.0, 0.9, 0.999), (100.0, 0.6, 0.95), (1e-6, 0.8, 0.9999), (1.0, 0.999, 0.99999))
def full_size(rng: Random, scale: float, beta1: float, beta2: float) -> Inputs:
    """A wrong last weight or step, and the limits."""
    return run(rng, 1000, 100, scale) | {"beta1": beta1, "beta2": beta2}
