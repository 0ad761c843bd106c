"""The floor: every case in one process, with no limits. Usage: bare_loop.py PROBLEM_FOLDER SOLUTION"""

import runpy
import sys
import tomllib
from pathlib import Path

import numpy as np


def load(folder: Path, solution: str):
    spec = tomllib.loads((folder / "problem.toml").read_text())
    return runpy.run_path(solution)[spec["function"]], spec["outputs"], sorted(folder.glob("generated/*.npy"))


def read(path: Path) -> tuple[list, list[np.ndarray]]:
    record = np.load(path)
    answers = [name for name in record.dtype.names if name.startswith("expected.")]
    arguments = [record[name].tolist() for name in record.dtype.names if name not in answers]
    return arguments, [record[name] for name in answers]


def check(function, outputs: list[dict], path: Path) -> None:
    arguments, answers = read(path)
    returned = function(*arguments)
    for output, got, want in zip(outputs, returned if len(outputs) > 1 else [returned], answers, strict=True):
        assert np.shape(got) == want.shape
        assert (np.abs(got - want) <= output["tolerance"] * np.maximum(output["floor"], np.abs(want))).all()


if __name__ == "__main__":
    function, outputs, paths = load(Path(sys.argv[1]), sys.argv[2])
    for path in paths:
        check(function, outputs, path)
