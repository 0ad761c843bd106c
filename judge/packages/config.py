"""problem.yaml, in the versions `legacy` and `2025-09` and in the drafts between them."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from judge.errors import InputError
from judge.packages.files import MAX_FILE_BYTES, Files, Positive, convert, is_true, words
from judge.text import decode, listing

LEGACY = ("legacy", "legacy-icpc")
CURRENT = ("2025-09", "2025-09-draft", "2023-07", "2023-07-draft", "draft")
IDLE_KEYS = "uuid version author credits source source_url license rights_owner embargo_until keywords"
UNSUPPORTED = ("interactive", "multi-pass", "submit-answer")
KINDS = ("pass-fail", "scoring", "default", "custom", "score", *UNSUPPORTED)
OUTPUT_VALIDATORS = ("output_validator", "output_validators")
GROUP_KEYS = ("accept_score", "reject_score", "range")

Size = Annotated[int, Meta(gt=0, le=1 << 20)]


class Multipliers(Struct, forbid_unknown_fields=True):
    ac_to_time_limit: Positive = Positive(2)
    time_limit_to_tle: Positive = Positive(1.5)


class PackageLimits(Struct, forbid_unknown_fields=True):
    """Times are in seconds, `code` in KiB and other sizes in MiB."""

    time_limit: Positive | None = None
    time_resolution: Positive = Positive(1)
    time_multipliers: Multipliers | None = None
    time_multiplier: Positive | None = None
    time_safety_margin: Positive | None = None
    memory: Size = 2048
    output: Size | None = None
    code: Size | None = None
    compilation_time: Positive = Positive(60)
    compilation_memory: Size = 2048
    validation_time: Positive = Positive(60)
    validation_memory: Size = 2048
    validation_output: Size = 8
    # No verdict depends on these. The last two are BAPCtools'.
    validation_passes: Any = None
    generator_time: Any = None
    visualizer_time: Any = None


class _Keys(Struct):
    problem_format_version: str = "legacy"
    type: str | list[str] = "pass-fail"
    name: str | dict[str, str] = ""
    limits: PackageLimits = field(default_factory=PackageLimits)
    validation: str | dict[str, str] = ""
    validator_flags: str | list[str] = ""
    grading: dict[str, str | None] = {}
    scoring: dict[str, str | None] = {}
    languages: str | list[str] = "all"
    allow_file_writing: str = "false"
    allow_writing_files: str = "false"
    constants: dict[str, str | dict[str, str]] = {}


class Config:
    """Raises InputError for a package that the judge does not support."""

    def __init__(self, files: Files) -> None:
        path = files.root / "problem.yaml"
        values = files.mapping(path)
        if (version := values.get("problem_format_version", "legacy")) not in (*LEGACY, *CURRENT):
            raise files.refusal(f"version {version} of the package format, only legacy and 2025-09")
        files.check_keys(path, values, _Keys.__struct_fields__, IDLE_KEYS)
        keys = convert(values, _Keys, path)
        kinds = _kinds(files, keys, path)
        files.constants = _constants(keys)

        self.legacy, self.scoring = version in LEGACY, "scoring" in kinds
        self.names = {"en": keys.name} if isinstance(keys.name, str) else keys.name
        self.languages = () if "all" in words(keys.languages) else words(keys.languages)
        self.may_write_files = is_true(keys.allow_file_writing) or is_true(keys.allow_writing_files)

        self.limits = limits = keys.limits
        self.time_limit_s = limits.time_limit or _contest_time_limit(files)
        lower, upper = (5, 2) if self.legacy else (2, 1.5)
        self.margins = limits.time_multipliers or Multipliers(
            Positive(limits.time_multiplier or lower), Positive(limits.time_safety_margin or upper)
        )

        self.output_validators = _output_validators(files, self.legacy, kinds)  # none for the default one
        self.validator_scores = "score" in kinds or bool(self.output_validators and not self.legacy)
        self.validator_flags = words(keys.validator_flags)

        grading = keys.grading or keys.scoring
        if (objective := grading.get("objective")) not in ("min", "max", None):
            raise InputError(f"{path}: the objective must be min or max, not {objective!r}")
        self.minimise = objective == "min"
        # The oldest packages give these here, for every group.
        self.group_defaults = {key: grading[key] for key in GROUP_KEYS if key in grading}
        if on_reject := {"first_error": "break", "grade": "continue"}.get(grading.get("on_reject") or ""):
            self.group_defaults["on_reject"] = on_reject


def _kinds(files: Files, keys: _Keys, path: Path) -> set[str]:
    """The words of `type` and `validation`, which the versions divide in different ways."""
    if isinstance(keys.validation, str):
        validation = words(keys.validation)
    else:
        draft_names = {"multipass": "multi-pass", "scoring": "score"}
        validation = tuple(draft_names.get(key, key) for key, on in keys.validation.items() if is_true(on))
    kinds = {*words(keys.type), *validation}
    if unsupported := [kind for kind in UNSUPPORTED if kind in kinds]:
        raise files.refusal(f"{listing(unsupported)} problems")
    if unknown := sorted(kinds.difference(KINDS)):
        raise InputError(f"{path}: {unknown[0]!r} is no type of problem or of validation")
    for one, other in ("pass-fail", "scoring"), ("default", "custom"):
        if {one, other} <= kinds:
            raise InputError(f"{path}: a problem cannot be both {one} and {other}")
    if files.entries(files.root / "static_validator"):
        raise files.refusal("static validators")
    return kinds


def _constants(keys: _Keys) -> dict[str, str]:
    constants: dict[str, str] = {}
    for name, given in keys.constants.items():
        variants = {"value": given} if isinstance(given, str) else given
        constants |= {f"{name}.{variant}": text for variant, text in variants.items()}
        if "value" in variants:
            constants[name] = variants["value"]
    return constants


def _output_validators(files: Files, legacy: bool, kinds: set[str]) -> list[Path]:
    if legacy and "custom" not in kinds:
        return []
    folder = files.first(*OUTPUT_VALIDATORS)
    programs = files.entries(folder)
    if not programs and "custom" in kinds:
        raise InputError(f"{files.root} asks for custom validation, but has no output validator")
    # Since 2025-09 the folder is the program. In the drafts it may hold the program's folder.
    is_program = folder.name == "output_validator" and not all(map(Path.is_dir, programs))
    return [folder] if is_program else programs


def _contest_time_limit(files: Files) -> float | None:
    """DOMjudge and BAPCtools keep the limit in files of their own."""
    for name in ".timelimit", "domjudge-problem.ini":
        if not os.path.lexists(path := files.root / name):
            continue
        text = decode(files.read(path, MAX_FILE_BYTES))
        if name.endswith(".ini"):
            text = "".join(re.findall(r"(?m)^\s*timelimit\s*=([^#;\n]*)", text)[-1:])
        if seconds := text.strip().strip("'\""):
            return convert({"time_limit": seconds}, PackageLimits, path).time_limit
    return None
