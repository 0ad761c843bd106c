"""Comparing plain values, and writing them for people and for JSON."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from judge.functions.spec import Output

LONGEST_DECIMAL_BITS = 10_000  # Python refuses to write much longer ints in decimal
SHOWN = 120  # characters of a value in a message


class Difference(NamedTuple):
    error: float  # as a multiple of the tolerance; infinite unless both are numbers
    path: tuple[Any, ...] = ()
    got: Any = None
    want: Any = None
    problem: str = ""  # what is wrong, unless the two values say it

    def describe(self, name: str) -> tuple[str, str]:
        place = name + "".join(f"[{shortened(key)}]" for key in self.path)
        return (
            f"{place} {self.problem or 'is off'}",
            f"  got {shortened(self.got)}  expected {shortened(self.want)}",
        )


def worst_difference(output: Output, got: Any, want: Any) -> Difference:
    """The first that cannot be measured, or else the largest."""
    worst = Difference(0.0)
    for difference in _differences(output, got, want, ()):
        if difference.error > worst.error:
            worst = difference
        if math.isinf(worst.error):
            break
    return worst


def _differences(output: Output, got: Any, want: Any, path: tuple[Any, ...]) -> Iterator[Difference]:
    def unlike(problem: str) -> Difference:
        return Difference(math.inf, path, got, want, problem)

    if _kind(got) != _kind(want):
        yield unlike(f"is {_kind(got)}, but should be {_kind(want)}")
    elif output.numpy_array and isinstance(want, np.ndarray) and not isinstance(got, np.ndarray):
        yield unlike(f"is a {type(got).__name__}, but must be a NumPy array")
    elif isinstance(want, dict):
        ours, theirs = ({_as_key(key): key for key in each} for each in (got, want))
        yield from (unlike(f"lacks the key {shortened(theirs[key])}") for key in theirs if key not in ours)
        yield from (
            unlike(f"has the key {shortened(ours[key])}, but should not") for key in ours if key not in theirs
        )
        for key, own in theirs.items():
            yield from _differences(output, got[ours[key]], want[own], (*path, own))
    elif isinstance(want, list | tuple | np.ndarray):
        if len(got) != len(want):
            yield unlike(f"has length {len(got):,}, but should have length {len(want):,}")
        if (
            isinstance(got, np.ndarray)
            and isinstance(want, np.ndarray)
            and got.ndim == want.ndim
            and got.shape != want.shape
        ):
            yield unlike(f"has shape {got.shape}, but should have shape {want.shape}")
        for index in _suspects(output, got, want):
            yield from _differences(output, _item(got, index), _item(want, index), (*path, index))
    elif got != want:
        yield Difference(
            _error(output, got, want) if _kind(want) == "a number" else math.inf, path, got, want
        )


def _as_key(key: Any) -> Any:
    """Python takes True for 1, and no NaN for another. Bytes are never plain, so they can stand for these."""
    if isinstance(key, tuple):
        return tuple(map(_as_key, key))
    return repr(key).encode() if isinstance(key, bool) or key != key else key


def _suspects(output: Output, got: Any, want: Any) -> range | list[int]:
    """The places in two sequences to look at. For rows of floats, NumPy finds the worst at once."""
    if len(want) < 16 or not all(map(_is_row_of_floats, (got, want))):
        return range(len(want))
    got, want = np.asarray(got), np.asarray(want)
    with np.errstate(all="ignore"):
        errors = np.abs(got - want) / np.maximum(output.floor, np.abs(want))
    are_same = (got == want) | (np.isnan(got) & np.isnan(want))
    return [int(np.argmax(np.where(are_same, 0, errors)))]  # a NaN counts as the largest


def _is_row_of_floats(row: Any) -> bool:
    if isinstance(row, np.ndarray):
        return row.ndim == 1 and row.dtype.kind == "f"
    return set(map(type, row)) == {float}


def _item(sequence: Any, index: int) -> Any:
    item = sequence[index]
    return item.item() if isinstance(item, np.generic) else item


def _error(output: Output, got: float, want: float) -> float:
    """For two numbers that are not equal. A wanted int does not widen the tolerance, however large it is."""
    not_finite = [x for x in (got, want) if isinstance(x, float) and not math.isfinite(x)]
    if not_finite:
        return 0.0 if len(not_finite) == 2 and all(map(math.isnan, not_finite)) else math.inf
    if isinstance(got, float) and isinstance(want, float):
        return abs(got - want) / (output.tolerance * max(output.floor, abs(want)))
    if isinstance(got, int) and isinstance(want, int):
        return math.inf
    allowed = output.tolerance * (output.floor if isinstance(want, int) else max(output.floor, abs(want)))
    error = abs(Fraction(got) - Fraction(want)) / Fraction(allowed)
    return float(error) if error < 1e300 else math.inf


def _kind(value: Any) -> str:
    if value is None:
        return "None"
    kinds = {bool: "a bool", str: "a string", int: "a number", float: "a number", dict: "a dict"}
    return kinds.get(type(value), "a sequence")


def pieces(value: Any) -> Iterator[str]:
    """Text that judge.functions.notation reads back as exactly this value."""
    if isinstance(value, np.ndarray):
        yield "np.array("
        yield from pieces(value.tolist())
        yield ")"
    elif isinstance(value, list | tuple | dict):
        opening, closing = "[]" if isinstance(value, list) else "()" if isinstance(value, tuple) else "{}"
        yield opening
        for n, item in enumerate(value):
            yield ", " * bool(n)
            yield from pieces(item)
            if isinstance(value, dict):
                yield ": "
                yield from pieces(value[item])
        yield "," * (isinstance(value, tuple) and len(value) == 1) + closing
    elif isinstance(value, str):
        yield '"' + repr("'\"" + value)[4:-1].replace("\\'", "'").replace('"', '\\"') + '"'
    else:
        yield (
            hex(value)
            if isinstance(value, int) and value.bit_length() > LONGEST_DECIMAL_BITS
            else repr(value)
        )


def shortened(value: Any, most: int = SHOWN) -> str:
    text = ""
    for piece in pieces(value):
        if len(text := text + piece[: most + 1]) > most:
            return text[:most] + "..."
    return text


def for_json(value: Any) -> Any:
    """JSON has only lists, string keys and finite numbers. What it lacks becomes Python's text for it."""
    if isinstance(value, list | tuple | np.ndarray):
        return [for_json(_item(value, index)) for index in range(len(value))]
    if isinstance(value, dict):
        return {
            key if isinstance(key, str) else "".join(pieces(key)): for_json(item)
            for key, item in value.items()
        }
    is_huge = isinstance(value, int) and value.bit_length() > LONGEST_DECIMAL_BITS
    return (
        "".join(pieces(value))
        if is_huge or (isinstance(value, float) and not math.isfinite(value))
        else value
    )
