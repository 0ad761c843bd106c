"""Times the judge beside problemtools and BAPCtools, on contest packages that it writes."""

import random
import sys
import tempfile
import uuid
from pathlib import Path

from compare import JUDGE, in_turns, report, seconds

WORKERS = "2"
# Both peers would look for PyPy. They get the compiler options that the judge uses.
LANGUAGES = f"""python3:
  name: Python 3
  priority: 900
  files: "*.py"
  compile: {sys.executable} -m py_compile {{files}}
  run: {sys.executable} "{{mainfile}}"
cpp:
  name: C++
  priority: 1000
  files: "*.cpp"
  compile: g++ -O2 -std=gnu++23 -static -o {{binary}} {{files}}
  run: "{{binary}}"
"""
PYTHON = "input()\nvalues = sorted(map(int, input().split()))\nprint(values[len(values) // 2])\n"
CPP = """#include <bits/stdc++.h>
int main() {
    int n;
    std::cin >> n;
    std::vector<int> values(n);
    for (int& value : values) std::cin >> value;
    std::sort(values.begin(), values.end());
    std::cout << values[n / 2] << "\\n";
}
"""
QUICK = {
    "accepted/sorts.py": PYTHON,
    "accepted/sorts.cpp": CPP,
    "accepted/selects.cpp": CPP.replace(
        "sort(values.begin(),", "nth_element(values.begin(), values.begin() + n / 2,"
    ),
    "wrong_answer/unsorted.py": PYTHON.replace("sorted", "list"),
}
SLOW = {
    "accepted/counts.py": f"for _ in range(1_000_000): pass\n{PYTHON}",
    "time_limit_exceeded/endless.py": "while True: pass\n",
}


def write_package(folder: Path, cases: int, solutions: dict[str, str]) -> Path:
    """The problem is to find a median."""
    files = {
        "problem.yaml": f"name: Median\nuuid: {uuid.uuid4()}\n",
        "problem_statement/problem.en.tex": "\\problemname{Median}\n",
        "input_validators/counts.py": "n = int(input())\nexit(42 if len(input().split()) == n else 43)\n",
        "../languages.yaml": LANGUAGES,
        **{f"submissions/{name}": code for name, code in solutions.items()},
    }
    for n in range(cases):
        values = random.Random(n).sample(range(10**6), 2 * n + 3)
        name = f"data/{'secret' if n else 'sample'}/{n:02}"
        files[f"{name}.in"] = f"{len(values)}\n{' '.join(map(str, values))}\n"
        files[f"{name}.ans"] = f"{sorted(values)[len(values) // 2]}\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def verifying(title: str, package: Path, goal: float) -> None:
    def judge() -> float:
        with tempfile.TemporaryDirectory() as data:  # so that it too derives the time limit each time
            return seconds([JUDGE, "--root", ".", "verify", "--jobs", WORKERS], package, XDG_DATA_HOME=data)

    peer = ["verifyproblem", str(package), "-j", WORKERS, "-p", "submissions"]
    times = in_turns({"problemtools": lambda: seconds(peer, package), "judge verify": judge})
    print(title)
    report(
        times, [("problemtools / judge verify", times["problemtools"] / times["judge verify"], ">=", goal)]
    )


def submitting(package: Path) -> None:
    # BAPCtools reads only the current version of the format.
    config = package / "problem.yaml"
    config.write_text(f"problem_format_version: 2025-09\n{config.read_text()}limits:\n  time_limit: 1\n")
    (package / "problem_statement").rename(package / "statement")
    commands = {
        "BAPCtools": ["bt", "run", "-G", "-B", "-j", WORKERS],
        "judge submit": [JUDGE, "--root", ".", "submit", "--jobs", WORKERS, "submissions/accepted/sorts.py"],
    }
    times = in_turns({name: lambda c=command: seconds(c, package) for name, command in commands.items()})
    print("one Python program on 40 small cases")
    report(times, [("BAPCtools / judge submit", times["BAPCtools"] / times["judge submit"], ">=", 3)])


def main() -> None:
    """The peers must have been installed, as `compare.main` does."""
    with tempfile.TemporaryDirectory() as scratch:
        verifying(
            "four quick solutions on 33 small cases", write_package(Path(scratch, "quick"), 33, QUICK), 2
        )
        verifying("two slow solutions on 33 small cases", write_package(Path(scratch, "slow"), 33, SLOW), 1)
        submitting(write_package(Path(scratch, "single"), 40, {"accepted/sorts.py": PYTHON}))


if __name__ == "__main__":
    main()
