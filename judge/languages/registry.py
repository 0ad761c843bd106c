"""The languages on offer. Each loads on first use, to keep start-up short."""

import os
from importlib import import_module
from typing import NamedTuple

from judge.errors import SubmissionError
from judge.languages.base import Language
from judge.text import listing


class Listing(NamedTuple):
    module: str  # its LANGUAGE is the language
    suffixes: tuple[str, ...]
    aliases: tuple[str, ...] = ()
    functions: bool = True  # it can solve function problems as well as contest problems


LANGUAGES = {
    "python": Listing("python.language", (".py", ".py3"), ("python3", "python 3", "py")),
    "cpp": Listing("cpp", (".cpp", ".cc", ".cxx", ".c++", ".C"), ("c++",)),
    "java": Listing("java", (".java",)),
    "csharp": Listing("csharp", (".cs",), ("c#", "cs")),
    "c": Listing("c", (".c",), functions=False),
}
SUFFIXES = {suffix: name for name, language in LANGUAGES.items() for suffix in language.suffixes}
FOR_FUNCTIONS = tuple(name for name, language in LANGUAGES.items() if language.functions)


def name_for_file(file: str) -> str | None:
    suffix = os.path.splitext(file)[1]
    return SUFFIXES.get(suffix) or SUFFIXES.get(suffix.lower())


def usual_name(given: str) -> str:
    """An unknown name stays as it is."""
    folded = given.strip().lower()
    return next((name for name, each in LANGUAGES.items() if folded in (name, *each.aliases)), given)


def language_named(given: str) -> Language:
    if (name := usual_name(given)) not in LANGUAGES:
        raise SubmissionError(f"Unknown language {given[:100]!r}. Choose {listing(LANGUAGES, 'or')}.")
    language: Language = import_module(f"judge.languages.{LANGUAGES[name].module}").LANGUAGE
    return language
