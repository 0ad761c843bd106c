"""What the judge tells the process that calls a Python solution. It travels as a dict."""

import marshal
from types import CodeType
from typing import NamedTuple


class Call(NamedTuple):
    file: str
    source: bytes
    origins: tuple[str, ...]  # where each line came from, if it was picked out of something larger
    code: bytes | None  # marshalled by an earlier run, if one has compiled it
    function: str
    outputs: tuple[str, ...]
    as_lists: bool
    forbidden: tuple[str, ...]
    arguments: tuple[str, ...]  # their names
    plain: tuple[str, ...]  # the outputs that are plain values
    driver: bytes | None  # the source of what calls the solution, if the judge does not
    unbuffered: bool = False  # keep the last prints of a run that crashes

    def compiled(self) -> CodeType:
        if self.code is None:
            return compile(self.source, self.file, "exec", dont_inherit=True)
        return marshal.loads(self.code)  # type: ignore[no-any-return]

    def line_name(self, number: int) -> str:
        return self.origins[number - 1] if 0 < number <= len(self.origins) else f"line {number}"
