"""Tells the judge why a Python solution gave no answer, in the fields that judge.languages.wire reads."""

import contextlib
import errno
import importlib.util
import os
import re
import signal
import sys
import types
from collections.abc import Iterator, Sequence
from typing import NoReturn

from judge.languages.python.payload import Call
from judge.sandbox.child import answer
from judge.sandbox.jobs import JOB_FD, MAX_DESCRIPTORS

STDOUT = sys.stdout
DEEP = 2000  # calls; more than Python allows unless the limit has been raised
# What Python says when a list is used as only an array can be.
LIST_AS_ARRAY = (
    r"operand type.*'list'|not supported between.*'list'|multiply sequence"
    r'|concatenate list \(not "(int|float)|list indices must .* not (tuple|list)'
)


class Unusable(Exception):
    """What the solution returned cannot be an answer."""


@contextlib.contextmanager
def reported(call: Call, arguments: Sequence[object] = ()) -> Iterator[None]:
    """End the run with a reply on whatever goes wrong in the block. `arguments` are the current call's."""
    signal.signal(signal.SIGXCPU, lambda _, frame: refuse("stopped", _whereabouts(frame, call)))
    try:
        yield
    except Unusable as error:
        refuse("unusable", str(error))
    except BaseException as error:
        os.closerange(JOB_FD, MAX_DESCRIPTORS)  # it may have used them all, and describing imports
        number = error.errno if isinstance(error, OSError) else None
        if isinstance(error, MemoryError) or number == errno.ENOMEM:
            kind = "memory"
        elif number in (errno.EFBIG, errno.EAGAIN, errno.EMFILE) or _summary(error).endswith(
            "can't start new thread\n"
        ):
            kind = "exhausted"
        else:
            kind = "raised"
        refuse(kind, _summary(error), describe(error, call), _note(error, call, arguments))


def refuse(kind: str, reason: str, details: str = "", note: str = "") -> NoReturn:
    try:
        line = reason.partition("\n")[0][:1000]
        answer(f"{kind} {note}\n{line}\n{details[:20_000]}".encode(errors="replace"))
        flush()
    finally:
        os._exit(1)


def flush() -> None:
    with contextlib.suppress(OSError, ValueError, RuntimeError):  # closed, full, or in the middle of a write
        STDOUT.flush()


def describe(error: BaseException, call: Call) -> str:
    """A traceback of the user's own lines."""
    import traceback

    lines = _lines(call)
    frames = [(frame.f_code.co_name, number) for frame, number in _own_frames(error, call)][-1000:]
    entries: list[str] = []
    repeats = 0
    for previous, (name, number) in zip([None, *frames], frames, strict=False):
        repeats = repeats + 1 if previous == (name, number) else 0
        if repeats > 1:
            entries.pop()
        if repeats:
            entries.append(f"  [The line above is repeated {repeats:,} more times]\n")
        else:
            text = lines.get(number, "").strip()[:1000]
            entries.append(f'  File "{call.file}", {call.line_name(number)}, in {name}\n    {text}\n')
    return "".join([*entries[-12:], *traceback.format_exception_only(error)])


def _summary(error: BaseException) -> str:
    import traceback

    return next(line for line in traceback.format_exception_only(error) if not line.startswith(" "))


def _note(error: BaseException, call: Call, arguments: Sequence[object]) -> str:
    """A cause that the judge has advice on."""
    frames = _own_frames(error, call)
    if isinstance(error, PermissionError):
        return "refused"
    if isinstance(error, TypeError) and arguments and not frames and not call.driver:
        return "parameters"
    if frames and _would_work_on_an_array(error):
        frame, number = frames[-1]
        on_the_line = (frame.f_locals.get(word) for word in re.findall(r"\w+", _lines(call).get(number, "")))
        if any(value is given for value in on_the_line for given in arguments if isinstance(given, list)):
            return "lists"
    return ""


def _would_work_on_an_array(error: BaseException) -> bool:
    if isinstance(error, AttributeError):
        return isinstance(error.obj, list) and hasattr(sys.modules["numpy"].ndarray, error.name or "")
    return (
        isinstance(error, TypeError)
        and bool(re.search(LIST_AS_ARRAY, str(error)))
        and "'str'" not in str(error)
    )


def _whereabouts(frame: types.FrameType | None, call: Call) -> str:
    depth, line = 0, 0
    while frame and depth <= DEEP:
        if not line and frame.f_code.co_filename == call.file:
            line = frame.f_lineno or frame.f_code.co_firstlineno
        depth, frame = depth + 1, frame.f_back
    if not line:
        return ""
    stack = (
        f", with its stack over {DEEP:,} calls deep: look for recursion that does not end" if frame else ""
    )
    return f"It was on {call.line_name(line)}{stack}."


def _own_frames(error: BaseException, call: Call) -> list[tuple[types.FrameType, int]]:
    import traceback

    frames = traceback.walk_tb(error.__traceback__)
    return [(frame, number or 0) for frame, number in frames if frame.f_code.co_filename == call.file]


def _lines(call: Call) -> dict[int, str]:
    return dict(enumerate(importlib.util.decode_source(call.source).split("\n"), 1))
