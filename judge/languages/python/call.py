"""Loads a Python solution, calls its function on one input after another, and writes back the answers."""

import functools
import importlib
import math
import os
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from judge.languages.python import failures, imports, recursion, startup
from judge.languages.python.payload import Call
from judge.languages.python.returned import encode
from judge.languages.python.values import PLAIN, Unpacker
from judge.sandbox.child import answer
from judge.sandbox.jobs import ARGUMENTS_FD, DONE_FD, NEXT_FD, read_message

MODULE = "solution"
PINNED_EVERY, MOST_PINS = 16_384, 64
PINS: list[object] = []


def main(payload: dict[str, Any]) -> None:
    call = Call(**payload)
    with failures.reported(call, arguments := list[object]()):
        function = load(call, call.compiled())
        while next_call():
            arguments.clear()  # first, so that two inputs never take up memory together
            arguments += read_arguments(call)
            answer(*encode(function(*arguments), call.outputs, call.plain))
        os._exit(0)  # quicker than freeing every float


def load(call: Call, code: types.CodeType, **extra_globals: object) -> Callable[..., object]:
    if call.unbuffered:
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    sys.argv = [call.file]
    module = sys.modules[MODULE] = types.ModuleType(MODULE)
    vars(module).update(extra_globals, __file__=call.file)
    recursion.enforce_limit(code)
    imports.guard(call, MODULE)
    exec(code, vars(module))
    solution = _find(vars(module), call.function)
    return _driven(call, call.driver, solution) if call.driver else solution


def _driven(call: Call, source: bytes, solution: object) -> Callable[..., object]:
    driver = sys.modules["driver.py"] = types.ModuleType("driver.py")
    exec(compile(source, "<driver.py>", "exec", dont_inherit=True), vars(driver))
    return lambda *arguments: driver.drive(solution, **dict(zip(call.arguments, arguments, strict=False)))


def next_call() -> bool:
    """Say that the loading or the last answer is whole, and wait for new arguments. False at the end."""
    failures.flush()
    os.write(DONE_FD, b".")
    return bool(os.read(NEXT_FD, 1))


def read_arguments(call: Call) -> list[object]:
    """Read the format that judge.languages.wire writes."""
    data = read_message(ARGUMENTS_FD)
    words, arguments, at = memoryview(data).cast("q"), list[object](), 0
    while at < len(words):
        kind, size, rank = words[at : at + 3]
        shape, at = words[at + 3 : at + 3 + rank].tolist(), at + 3 + rank + size
        if kind == PLAIN:
            arguments.append(Unpacker(data[8 * (at - size) : 8 * (at - size) + shape[0]]).whole())
            continue
        array = np.ndarray(shape, "i8" if kind else "f8", data, 8 * (at - size))
        arguments.append(array.tolist() if call.as_lists or not rank else array.copy())
        if call.as_lists and size > PINNED_EVERY and len(PINS) < MOST_PINS:
            _pin(arguments[-1], shape)
    return arguments


def _pin(lists: Any, shape: list[int]) -> None:
    """Python unmaps a block of floats when its last goes, and the next input would fault it in again."""
    for place in range(0, math.prod(shape), PINNED_EVERY):
        PINS.append(functools.reduce(list.__getitem__, np.unravel_index(place, shape), lists))


def _find(names: dict[str, Any], function: str) -> Callable[..., object]:
    found = names.get(function)
    if not callable(found):
        classes = (c for c in (names.get("Solution"), *names.values()) if isinstance(c, type))
        owner = next((c for c in classes if callable(getattr(c, function, None))), None)
        if owner is None:
            failures.refuse("missing", f"{function} is not a function once the file has been imported")
        found = getattr(owner(), function)
    return found  # type: ignore[no-any-return]


def warm_up() -> list[str]:
    importlib.import_module("judge.languages.python.arithmetic")  # many solutions are run under it first
    for values in [0.5, 2.0], [[1, 2]]:  # NumPy works out its loops and casts on first use
        array = np.asarray(values, dtype=np.float64)
        encode((np.sqrt(array * 0.5 + array**2) / (1 - np.zeros_like(array)), values), ("a", "b"))
    return startup.warm_up()
