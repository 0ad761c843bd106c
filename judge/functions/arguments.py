"""Checks values against a problem's declared types, shapes and ranges."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from judge.errors import InputError
from judge.functions.spec import MAX_ELEMENTS, Argument, Dimension, Spec, Value
from judge.languages.python.values import NotPlain, Plain, pack
from judge.text import listing

Array = NDArray[Any]  # float64 or int64; a single number has no axes
# Arrays and Plain values, in the order of the signature. Optional ones at the end may be missing.
Arguments = dict[str, Any]
Sizes = dict[str, tuple[int, ...]]  # the axes that each named dimension stands for


def bind(spec: Spec, values: Mapping[str, object]) -> Arguments:
    """The values as a call's arguments, or an InputError that names the one at fault."""
    names = [argument.name for argument in spec.arguments]
    if unknown := [name for name in values if name not in names]:
        raise InputError(f"{spec.function} has no argument {unknown[0]!r}. It takes {listing(names)}.")
    if missing := [a.name for a in spec.arguments if a.name not in values and not a.has_default]:
        raise InputError(f"The input lacks {listing(missing)}")
    last = max(i for i, a in enumerate(spec.arguments) if a.name in values or a.always_passed or i == 0)
    passed = spec.arguments[: last + 1]
    arguments = {a.name: convert(a, values.get(a.name, a.default)) for a in passed}
    if sum(array.size for array in arguments.values()) > MAX_ELEMENTS:
        raise InputError(f"The input has over {MAX_ELEMENTS:,} numbers, which is the judge's limit")

    sizes: Sizes = {}
    owners: dict[str, str] = {}
    # `[]` does not say how long its rows would be, so empty arrays learn that from the others.
    for argument in sorted(
        (a for a in passed if a.type != "value"), key=lambda a: arguments[a.name].size == 0
    ):
        array = arguments[argument.name] = fit(spec, argument, arguments[argument.name], sizes, owners)
        _check_range(argument, array)
    return arguments


def as_passed(spec: Spec, arguments: Arguments, with_defaults: bool = False) -> Arguments:
    passed = {}
    for argument in spec.arguments[: None if with_defaults else len(arguments)]:
        given = (
            arguments[argument.name] if argument.name in arguments else convert(argument, argument.default)
        )
        as_floats = argument.type == "float" and not spec.keeps_ints
        passed[argument.name] = given.astype(np.float64, copy=False) if as_floats else given
    return passed


def convert(value: Value, given: object) -> Any:
    """An array or a Plain, as `value` is declared."""
    if value.type != "value":
        return _to_array(value, given)
    try:
        return given if isinstance(given, Plain) else Plain(pack(given))
    except NotPlain as error:
        raise InputError(f"{value.name}{error.path} {error}") from None


def _to_array(value: Value, given: object) -> Array:
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError(f"{value.name} is ragged: its rows differ in length") from None
    if array.dtype.kind == "u" and array.max(initial=0) < 2**63:
        array = array.astype(np.int64)
    if array.dtype.kind not in "fi":
        raise InputError(f"{value.name} must hold real numbers that fit in 64 bits")
    if not np.isfinite(array).all():
        raise InputError(f"{value.name} holds NaN or infinity")
    if value.type == "int":
        if array.dtype.kind == "f" and ((array % 1 != 0) | (np.abs(array) > 2**53)).any():
            raise InputError(f"{value.name} must be a whole number, in plain digits if it is very large")
        return array.astype(np.int64)
    # A list of ints is stored and pinned as one. `as_passed` decides how it arrives.
    return array.astype(np.int64 if array.dtype.kind == "i" and array.ndim else np.float64)


def fit(spec: Spec, value: Value, array: Array, sizes: Sizes, owners: dict[str, str]) -> Array:
    """Match an array to its declared shape, and record the sizes that it settles."""
    if array.size == 0 and array.ndim < len(value.shape):
        rest = [sizes.get(name, (spec.dimensions[name].min,))[0] for name in value.shape[array.ndim :]]
        array = array.reshape(*array.shape, *rest)
    most = sum(spec.dimensions[name].max_axes for name in value.shape)
    if not len(value.shape) <= array.ndim <= most:
        wanted = _depth(most) if most == len(value.shape) else f"a list nested at most {most} deep"
        raise InputError(f"{value.name} must be {wanted}, not {_depth(array.ndim)}")
    for name, axes in zip(value.shape, _split(value, array), strict=True):
        owner = owners.setdefault(name, value.name)
        settled = (int(name),) if name.isdigit() else sizes.setdefault(name, axes)
        if settled != axes and (name.isdigit() or owner == value.name):
            raise InputError(
                f"{value.name} has size {_show(array.shape)}, but must have {' × '.join(value.shape)}"
            )
        if settled != axes:
            raise InputError(
                f"{value.name} does not match {owner}: {name} is {_show(axes)} in one "
                f"and {_show(sizes[name])} in the other"
            )
        _check_size(value.name, name, spec.dimensions[name], axes)
    return array


def sizes_of(spec: Spec, arguments: Arguments) -> Sizes:
    shaped = (argument for argument in spec.arguments if argument.shape)
    return {n: axes for a in shaped for n, axes in zip(a.shape, _split(a, arguments[a.name]), strict=True)}


def _split(value: Value, array: Array) -> list[tuple[int, ...]]:
    return [array.shape] if len(value.shape) == 1 else [(length,) for length in array.shape]


def _check_size(owner: str, name: str, dimension: Dimension, axes: tuple[int, ...]) -> None:
    if not dimension.min <= math.prod(axes) <= dimension.max:
        raise InputError(
            f"{owner} has {name} = {_show(axes)}, but it must be {describe_dimension(dimension)}"
        )
    inner_lists = sum(math.prod(axes[:depth]) for depth in range(1, len(axes)))
    if dimension.max_inner_lists and inner_lists > dimension.max_inner_lists:
        raise InputError(
            f"{owner} has {inner_lists:,} inner lists; the most is {dimension.max_inner_lists:,}"
        )


def _check_range(a: Argument, array: Array) -> None:
    legal = (array >= a.min) & (array <= a.max) & (array > a.above) & (array < a.below)
    if not legal.all():
        index = np.unravel_index(np.argmin(legal), array.shape)
        raise InputError(
            f"{element(a.name, index)} = {array[index]} breaks the constraint {describe_range(a)}"
        )


def element(name: str, index: tuple[Any, ...]) -> str:
    return name + "".join(f"[{position}]" for position in index)


def describe_range(argument: Argument) -> str:
    low = [
        f"{_bound(x)} {sign} " for x, sign in ((argument.min, "≤"), (argument.above, "<")) if x > -math.inf
    ]
    high = [
        f" {sign} {_bound(x)}" for x, sign in ((argument.max, "≤"), (argument.below, "<")) if x < math.inf
    ]
    return "".join([*low, argument.name, *high]) if low or high else f"{argument.name} is any finite number"


def describe_dimension(dimension: Dimension) -> str:
    text = f"{dimension.min:,} to {dimension.max:,}"
    if dimension.max_axes > 1:
        text += f" elements, flat or nested up to {dimension.max_axes} deep"
    if dimension.max_inner_lists:
        text += f", in at most {dimension.max_inner_lists:,} inner lists"
    return text


def _bound(number: float) -> str:
    return f"{int(number):,}" if number % 1 == 0 and abs(number) < 1e19 else repr(number)


def _depth(axes: int) -> str:
    return "a single number" if axes == 0 else "a flat list" if axes == 1 else f"a list nested {axes} deep"


def _show(axes: tuple[int, ...]) -> str:
    return " × ".join(f"{length:,}" for length in axes)
