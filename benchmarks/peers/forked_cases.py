"""The suite as pytest tests, for --forked. It reads the same binary files as the judge."""

import os
from pathlib import Path

import pytest
from bare_loop import check, load

FUNCTION, OUTPUTS, PATHS = load(Path(os.environ["PROBLEM_FOLDER"]), os.environ["SOLUTION"])


@pytest.mark.timeout(0.5)
@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_case(path):
    check(FUNCTION, OUTPUTS, path)
