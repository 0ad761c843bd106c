"""Which folder is the problem set. Never the current one unasked: generators are trusted code."""

import os

PACKAGE = os.path.dirname(os.path.abspath(__file__))
BUNDLED = os.path.join(PACKAGE, "bundled")


def find_root(given: str | os.PathLike[str] | None) -> str:
    if chosen := given or os.environ.get("JUDGE_ROOT"):
        return os.path.abspath(chosen)
    return BUNDLED if os.path.isdir(BUNDLED) else os.path.dirname(PACKAGE)
