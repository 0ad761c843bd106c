"""A problem's statement, with the parts that come from problem.toml filled in."""

import re

from msgspec.structs import replace

from judge.errors import InputError
from judge.functions import outlines
from judge.functions.arguments import describe_dimension, describe_range
from judge.functions.problem import FunctionProblem
from judge.functions.spec import Output, Spec
from judge.functions.verdict import import_rule
from judge.languages.registry import language_named
from judge.sandbox.jobs import MB, Limits
from judge.text import listing, read_text

OPENING = r"<!--\s*(signature|constraints|judging)\s*-->"
BLOCK = re.compile(
    rf"{OPENING}((?:(?!{OPENING}).)*?)(<!--\s*end\s*-->|(?={OPENING})|\Z)", re.DOTALL | re.IGNORECASE
)


def statement(problem: FunctionProblem, markers: bool = False) -> str:
    """Markdown. With `markers`, as statement.md should hold it."""
    writers = {"signature": _signature, "constraints": _constraints, "judging": _judging}

    def fill(match: re.Match[str]) -> str:
        if not match[4]:
            raise InputError(f"{problem.folder / 'statement.md'}: <!-- {match[1]} --> lacks its <!-- end -->")
        text = "\n".join(writers[match[1].lower()](problem))
        return f"<!-- {match[1]} -->\n{text}\n<!-- end -->" if markers else text

    return BLOCK.sub(fill, read_text(problem.folder / "statement.md"))


def has_stray_marker(problem: FunctionProblem) -> bool:
    """An end with no start is most likely a misspelt block, which would keep its old text."""
    return bool(re.search(r"<!--\s*end\s*-->", BLOCK.sub("", read_text(problem.folder / "statement.md"))))


def update_statement(problem: FunctionProblem) -> None:
    (problem.folder / "statement.md").write_text(statement(problem, markers=True), encoding="utf-8")


def _signature(problem: FunctionProblem) -> list[str]:
    languages = [language_named(name) for name in problem.languages]
    lines = []
    for language in languages:
        lines += [f"{language.title}:", ""] if len(languages) > 1 else []
        lines += [f"```{language.name}", problem.declaration(language), "```", ""]
    return lines[:-1]


def _constraints(problem: FunctionProblem) -> list[str]:
    spec, lines = problem.spec, []
    for shape in dict.fromkeys(argument.shape for argument in spec.arguments if argument.shape):
        lines.append(
            "- " + _size([argument.name for argument in spec.arguments if argument.shape == shape], shape)
        )
    for name, dimension in spec.dimensions.items():
        if any(name in argument.shape for argument in spec.arguments) and not name.isdigit():
            lines.append(f"- `{name}` is {describe_dimension(dimension)}.")
    for argument in (argument for argument in spec.arguments if argument.type != "value"):
        remarks = [", an integer"] * (argument.type == "int") + [", for every element"] * bool(argument.shape)
        lines.append(f"- `{describe_range(argument)}`{''.join(remarks)}")
    return lines + [f"- {rule}" for rule in outlines.rules(problem.folder / "constraints.py")]


def _judging(problem: FunctionProblem) -> list[str]:
    spec = problem.spec
    limits = Limits(spec.limits.time_ms, spec.limits.memory_mb)
    optional = [f"`{a.name}`" for a in spec.arguments if a.has_default and not a.always_passed]
    lines = [
        f"Each case has **{limits.time_ms:,} ms and {limits.memory_mb:,} MB**, "
        f"and may print up to {limits.output_bytes // MB} MB. Sleeping and top-level code count as time.",
        not problem.driver and "Arguments are passed by position, so you may rename them.",
        any(argument.shape for argument in spec.arguments)
        and f"In Python, arrays arrive as {'lists' if spec.arrays_as == 'lists' else 'NumPy arrays'}"
        + (", and one of whole numbers may arrive as ints." if spec.keeps_ints else "."),
        optional
        and not problem.driver
        and f"A case may leave out {listing(optional)}, so keep the defaults.",
        "The function may be called again in the same process, with fresh arguments. "
        "Each call has the full time.",
        f"{'In Python: ' if len(spec.languages) > 1 else ''}{import_rule(spec)}",
        "A solution reads no input, and uses no files, sockets or other processes. "
        "Threads are fine, but `multiprocessing` and `asyncio` are not.",
        spec.rules.vectorised
        and "NumPy must do the elementwise arithmetic. A Python loop may convert or check values, no more.",
        *_comparison(problem),
        spec.groups and _points(spec),
    ]
    return [f"- {line}" for line in lines if line]


def _comparison(problem: FunctionProblem) -> list[str]:
    outputs = problem.spec.outputs
    shapes = dict.fromkeys(output.shape for output in outputs if output.shape)
    lines = [_size([output.name for output in outputs if output.shape == shape], shape) for shape in shapes]
    if any(output.type != "value" for output in outputs):
        lines.append("Shapes must match exactly, and every value must be finite.")
    if not problem.has_checker:
        return [*lines, *dict.fromkeys(_tolerance(output, outputs) for output in outputs)]
    lines += [f"`{output.name}` must be of an integer type." for output in outputs if output.type == "int"]
    return [
        *lines,
        f"Any right answer is accepted. {outlines.docstring(problem.folder / 'checker.py')}".strip(),
    ]


def _size(names: list[str], shape: tuple[str, ...]) -> str:
    return f"The size of {listing(f'`{name}`' for name in names)} is `{' × '.join(shape)}`."


def _tolerance(output: Output, outputs: tuple[Output, ...]) -> str:
    if output.type == "int":
        return f"`{output.name}` must be exact, and of an integer type."
    rule = f"`|got - want| ≤ {output.tolerance:g} × max({output.floor:g}, |want|)`"
    if output.type == "float":
        return f"`{output.name}` must satisfy {rule}."
    alike = (f"`{other.name}`" for other in outputs if replace(other, name=output.name) == output)
    sequences = (
        "An array must be a NumPy array" if output.numpy_array else "A list, a tuple and an array count alike"
    )
    return (
        f"In {listing(alike)}, strings, bools, ints and `None` must be exact, "
        f"and floats must satisfy {rule}. "
        f"NaN and infinities match only themselves. {sequences}, and a dict may be in any order."
    )


def _points(spec: Spec) -> str:
    groups = listing(f"{group.name} ({group.points:g})" for group in spec.groups)
    return f"A group of cases earns its points if all of them pass: {groups}."
