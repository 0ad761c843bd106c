"""problem.toml: the one declaration from which checks, drivers and statements derive."""

import keyword
import math
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from judge.errors import InputError
from judge.languages.base import Parameter, Signature
from judge.languages.registry import FOR_FUNCTIONS
from judge.text import listing, read_text

FORMAT = 1
MAX_ELEMENTS = 2_000_000  # over all arguments of one case
PYTHON = ("python",)

Positive = Annotated[int, Meta(gt=0)]
Size = Annotated[int, Meta(ge=0)]


class Table(msgspec.Struct, forbid_unknown_fields=True, frozen=True, kw_only=True):
    pass


class Dimension(Table, frozen=True):
    """The length of one axis or, with `max_axes`, a whole shape of that many elements."""

    max: Positive
    min: Size = 1
    max_axes: Positive = 1
    max_inner_lists: Positive | None = None


class Value(Table, frozen=True, kw_only=True):
    name: str
    type: Literal["float", "int", "value"] = "float"
    shape: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_identifier(self.name)
        if self.type == "value" and self.shape:
            raise ValueError(f"{self.name} is a value, so it cannot have a shape")


class Argument(Value, frozen=True, kw_only=True):
    min: int | float = -math.inf
    max: int | float = math.inf
    above: int | float = -math.inf
    below: int | float = math.inf
    default: int | float | bool | str | None = None
    optional: bool = False  # it has a default; without one, that is None, which TOML cannot write
    always_passed: bool = False
    # Legal values nearer to zero than this make unfair tests.
    smallest_fair: float = 1e-100

    def __post_init__(self) -> None:
        super().__post_init__()
        if max(self.min, self.above) > min(self.max, self.below):
            raise ValueError(f"no value is in the range of {self.name}")
        if self.type == "value" and any(map(math.isfinite, (self.min, self.max, self.above, self.below))):
            raise ValueError(f"{self.name} is a value, so its range belongs in constraints.py")
        if self.type != "value" and isinstance(self.default, bool | str):
            raise ValueError(f'the default of {self.name} is not a number. Give it type = "value".')
        if self.optional and self.default is None and self.type != "value":
            raise ValueError(f'{self.name} needs a default, or type = "value" so that it can be None')

    @property
    def has_default(self) -> bool:
        return self.optional or self.default is not None

    @property
    def fits_32_bits(self) -> bool:
        least, most = max(self.min, self.above + 1), min(self.max, self.below - 1)
        return self.type == "int" and least >= -(2**31) and most < 2**31


class Output(Value, frozen=True, kw_only=True):
    tolerance: Annotated[float, Meta(gt=0)] = 1e-6
    floor: Annotated[float, Meta(gt=0)] = 1.0
    numpy_array: bool = False


class Points(Table, frozen=True):
    """A group of cases, which earns its points if all of them pass."""

    name: str
    points: Annotated[float, Meta(ge=0, le=1e9)]
    cases: Annotated[tuple[str, ...], Meta(min_length=1)]


class LimitsTable(Table, frozen=True):
    time_ms: Positive = 500
    memory_mb: Annotated[int, Meta(ge=48)] = 128  # Python and NumPy alone take half of that


class Rules(Table, frozen=True):
    vectorised: bool = False
    forbidden_imports: tuple[str, ...] = ()


class Spec(Table, frozen=True, kw_only=True):
    format: int
    title: str
    function: str
    tags: tuple[str, ...] = ()
    languages: tuple[str, ...]
    arrays_as: Literal["lists", "numpy"] = "lists"
    keeps_ints: bool = False  # a float argument that a case gives as whole numbers arrives as ints
    fair_forms: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    groups: tuple[Points, ...] = ()
    limits: LimitsTable = LimitsTable()
    rules: Rules = Rules()
    dimensions: dict[str, Dimension] = {}
    arguments: Annotated[tuple[Argument, ...], Meta(min_length=1)]
    outputs: Annotated[tuple[Output, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        _check_identifier(self.function)
        for values in self.arguments, self.outputs, self.groups:
            if len({value.name for value in values}) < len(values):
                raise ValueError("two arguments, outputs or groups have the same name")
        for value in (*self.arguments, *self.outputs):
            for name in value.shape:
                if name not in self.dimensions:
                    raise ValueError(f"the shape of {value.name} names {name}, which is not in [dimensions]")
                if self.dimensions[name].max_axes > 1 and (len(value.shape) > 1 or self.languages != PYTHON):
                    raise ValueError(
                        f'{name} has max_axes: it must be a whole shape, with languages = ["python"]'
                    )
        optional = [argument.has_default for argument in self.arguments]
        if optional != sorted(optional) or any(a.shape and a.has_default for a in self.arguments):
            raise ValueError("arrays may have no default, and arguments with one must come last")
        if "python" not in self.languages:
            raise ValueError("languages must include python, the language of the reference")
        if unknown := set(self.languages) - set(FOR_FUNCTIONS):
            raise ValueError(f"languages has {min(unknown)!r}. Choose from {listing(FOR_FUNCTIONS)}.")

    @property
    def plain_outputs(self) -> list[int]:
        return [position for position, output in enumerate(self.outputs) if output.type == "value"]

    def signature(self, driver: bytes | None = None) -> Signature:
        arguments = tuple(
            Parameter(
                a.name, a.type, len(a.shape), repr(a.default) if a.has_default else None, a.fits_32_bits
            )
            for a in self.arguments
        )
        outputs = tuple(
            Parameter(o.name, o.type, len(o.shape), numpy_array=o.numpy_array) for o in self.outputs
        )
        return Signature(
            self.function, arguments, outputs, self.arrays_as == "lists", self.rules.forbidden_imports, driver
        )


def _check_identifier(name: str) -> None:
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        raise ValueError(f"{name!r} cannot be a name in a program")


def _fill_in(table: dict[str, Any], has_driver: bool) -> None:
    """The defaults that hang on other keys. A table of the wrong form is left for msgspec to name."""
    arguments, outputs, dimensions = (
        table.get("arguments"),
        table.get("outputs"),
        table.setdefault("dimensions", {}),
    )
    if not (isinstance(arguments, list) and isinstance(outputs, list) and isinstance(dimensions, dict)):
        return
    values = [value for value in arguments + outputs if isinstance(value, dict)]
    shaped = [value for value in values if isinstance(value.get("shape"), list)]
    for value in shaped:  # a fixed length is a dimension that is named by its number
        dimensions |= {str(n): {"min": n, "max": n} for n in value["shape"] if type(n) is int}
        value["shape"] = [str(name) if type(name) is int else name for name in value["shape"]]
    for name, dimension in dimensions.items():
        if isinstance(dimension, dict) and not any(
            name in value["shape"] for value in shaped if value in arguments
        ):
            dimensions[name] = {"min": 0, "max": MAX_ELEMENTS} | dimension
    needs_python = has_driver or any(value.get("type") == "value" for value in values)
    if (
        table.setdefault("languages", PYTHON if needs_python else FOR_FUNCTIONS) not in (PYTHON, [*PYTHON])
        and needs_python
    ):
        raise ValueError('plain values and driver.py are for Python alone: set languages = ["python"]')


def read_spec(path: Path) -> Spec:
    try:
        table = tomllib.loads(read_text(path))
        # Checked first: a later format may have keys that would only confuse.
        if table.get("format") != FORMAT:
            raise ValueError(
                f"this judge reads `format = {FORMAT}`, but found {table.get('format', 'none')!r}"
            )
        _fill_in(table, has_driver=path.with_name("driver.py").exists())
        return msgspec.convert(table, Spec)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None
