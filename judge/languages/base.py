"""What every language provides."""

import abc
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple

from judge.errors import CompileError
from judge.sandbox.jobs import Job, Limits
from judge.sandbox.runner import Runner


class Source(NamedTuple):
    file: str  # the name that messages show
    data: bytes
    origins: tuple[str, ...] = ()  # where each line came from, if it was picked out of something larger


class Parameter(NamedTuple):
    """An argument or an output."""

    name: str
    type: Literal["float", "int", "value"]
    rank: int
    default: str | None = None  # as Python writes it
    fits_32_bits: bool = False  # an int whose whole range does
    numpy_array: bool = False  # an output that may not be a list


class Signature(NamedTuple):
    function: str
    arguments: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    as_lists: bool = True
    forbidden_imports: tuple[str, ...] = ()
    driver: bytes | None = None  # Python source that gets the arguments, and calls the solution


class Language(abc.ABC):
    """Building raises CompileError for the source's faults, and JudgeError for the machine's."""

    name: str
    title: str
    has_defaults = False  # a call may leave arguments out
    program_starter: str  # the smallest program that reads standard input
    out_of_memory: str | None = None  # what its runtime prints as a program dies for lack of memory

    @abc.abstractmethod
    def missing_tools(self) -> str | None:
        """What to install, if this machine cannot judge the language."""

    @abc.abstractmethod
    def declaration(self, signature: Signature) -> str: ...

    @abc.abstractmethod
    def starter(self, signature: Signature) -> str: ...

    @abc.abstractmethod
    def defined(self, source: Source, functions: Sequence[str], runner: Runner) -> list[str]:
        """Which of these functions the source seems to define, even if it does not compile."""

    @abc.abstractmethod
    def build_function(
        self, source: Source, signature: Signature, limits: Limits, runner: Runner
    ) -> AbstractContextManager[Job]:
        """A job that takes calls as judge.languages.wire describes, under these limits."""

    @abc.abstractmethod
    def build_program(
        self, files: Mapping[str, bytes], entry: str | None, limits: Limits, runner: Runner
    ) -> AbstractContextManager[Job]:
        """A job that reads standard input. `files` are by relative path; `entry` may say where it starts."""

    def with_arguments(self, job: Job, arguments: Sequence[str]) -> Job:
        """A program's job, with these on its command line."""
        return job._replace(target=(*job.target, *arguments))

    def instrumented(self, job: Job, instrument: str) -> Job | None:
        """A function's job, run so that it reports on its own workings. None if the language cannot."""
        return None

    def clues(self, job: Job, details: str, runner: Runner) -> list[str]:
        """What the build can add about a run that failed. `details` are those of its reply, if any."""
        return []

    def check_syntax(self, source: Source, runner: Runner) -> None:
        """Raise CompileError for a fault that shows before the problem is known."""
        return


def no_function(*declarations: str) -> CompileError:
    offered = "".join(f"\n  {declaration}" for declaration in declarations)
    reason = "the file does not define a function that the judge can call"
    return CompileError(f"{reason}:{offered}", reason)
