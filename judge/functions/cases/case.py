import functools
import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from judge.functions.arguments import Arguments, Array
from judge.languages.python.values import Plain

SMALL = 1000  # elements; hints and stress tests use only cases up to this size


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    arguments: Arguments
    answers: tuple[Any, ...]  # arrays and Plain values
    twice: bool = False  # call the function twice in one process, and judge both answers

    @functools.cached_property
    def elements(self) -> int:
        return int(max(each.size for each in self.arguments.values()))

    def input_hash(self) -> str:
        digest = hashlib.sha256(b"twice" if self.twice else b"once")
        for name, array in map(as_stored, self.arguments.items()):
            digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
        return digest.hexdigest()


def as_stored(field: tuple[str, Any]) -> tuple[str, Array]:
    """A plain value is stored and pinned as its packed bytes."""
    name, value = field
    return name, np.frombuffer(value.data, np.uint8) if isinstance(value, Plain) else value
