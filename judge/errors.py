"""The ways a request ends before any case is judged."""


class InputError(Exception):
    """Something the user gave is wrong: a command, an input or a problem's files. Exit status 2."""


class JudgeError(Exception):
    """The judge itself failed. Exit status 3."""


class SubmissionError(InputError):
    """One submission cannot be taken. In a batch it gets a result of its own, and the rest go on."""


class CompileError(Exception):
    """A submission does not compile, or lacks what the judge would call. It gets CE."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or message.strip().partition("\n")[0]  # the cause, on one line

    @property
    def report(self) -> str:
        separator = "\n" if str(self).startswith(" ") else " "  # a traceback keeps its indentation
        return f"Compile error:{separator}{self}"


class NoCode(CompileError):
    """A model's reply has no code at all."""
