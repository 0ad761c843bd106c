"""Simpler stand-ins for a plain value, for shrinking."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

MOST_DROPPED_ONE_BY_ONE = 24


def simpler(value: Any) -> Iterator[Any]:
    """The boldest first. Each keeps the type of every part that it keeps."""
    if isinstance(value, dict):
        yield from map(dict, _shorter(list(value.items())))
        for key, item in value.items():
            yield from (value | {key: other} for other in simpler(item))
    elif isinstance(value, np.ndarray):
        for axis, length in enumerate(value.shape):
            yield from (value.take(kept, axis) for kept in _shorter(list(range(length))) if kept)
        if value.dtype.kind == "f":
            yield from (
                value.round(n) for n in (0, 1) if not np.array_equal(value.round(n), value, equal_nan=True)
            )
    elif isinstance(value, list | tuple):
        yield from _shorter(value)
        for index, item in enumerate(value):
            yield from (type(value)([*value[:index], other, *value[index + 1 :]]) for other in simpler(item))
    elif isinstance(value, str):
        # A short word is likely to be a name, such as that of a mode, and a part of it would mean nothing.
        yield from () if len(value) <= 20 and value.isidentifier() else _shorter(value)
    elif type(value) is int:
        yield from (
            other
            for other in (0, 1, value >> value.bit_length() // 2 + 1, value // 2)
            if abs(other) < abs(value)
        )
    elif type(value) is float and math.isfinite(value):
        for other in 0.0, 1.0, float(f"{value:.1g}"), float(f"{value:.3g}"):
            if other == value:
                return
            yield other


def _shorter(items: Any) -> Iterator[Any]:
    """Without a half, then without a quarter, and so on down to single items."""
    run = max(1, len(items) // 2)
    while run and len(items) <= run * MOST_DROPPED_ONE_BY_ONE:
        yield from (items[:start] + items[start + run :] for start in range(0, len(items), run))
        run //= 2
