"""Times the judge beside its peers, in turns, on our own suites. `make bench` runs it."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from peers.contest_package import write_package

from judge import Judge, Submission

ROOT = Path(__file__).resolve().parent.parent
PEERS, JUDGE = ROOT / ".venv-peers", str(Path(sys.executable).with_name("judge"))
# pytest 9.2 breaks --forked.
REQUIREMENTS = [
    "bapctools==2026.10.0",
    "problemtools==1.20260907",
    "psutil",
    "pytest==9.1.*",
    "pytest-forked",
    "pytest-timeout",
    f"numpy=={np.__version__}",
]
ENVIRONMENT = os.environ | {"PATH": f"{PEERS}/bin:{os.environ['PATH']}", "OPENBLAS_NUM_THREADS": "1"}
ROUNDS, BATCH = int(os.environ.get("ROUNDS", 7)), 40


def seconds(command: list[str], cwd: Path, status: int = 0, **environment: str) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT | environment, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - started


def in_turns(timers: dict) -> dict[str, float]:
    """Medians, after a round to warm up. Each tool runs once a round, so noise falls on all alike."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(ROUNDS + 1)][1:]
    return {name: statistics.median(each[name] for each in rounds) for name in timers}


def report(times: dict[str, float], targets: list[tuple[str, float, str, float]]) -> None:
    for name, value in times.items():
        print(f"  {name:<44}{value * 1000:9.1f} ms")
    for name, value, sign, goal in targets:
        met = value >= goal if sign == ">=" else value <= goal
        print(f"  {name:<44}{value:9.2f}     target {sign} {goal:g}: {'met' if met else 'MISSED'}")


@contextlib.contextmanager
def warm_pools(folder: Path, solution: Path):
    """Yields a function that times one of the peers in peers/warm_pools.py."""
    command = ["python", "warm_pools.py", folder, solution]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT / "benchmarks/peers", env=ENVIRONMENT, **pipes) as pools:

        def time_one(name: str) -> float:
            print(name, BATCH, file=pools.stdin, flush=True)
            return float(pools.stdout.readline())

        yield time_one


def cpu_of_all() -> float:
    """Seconds used by this process and by all below it, living or reaped."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def warm_batch(problem: str) -> None:
    folder, solution = ROOT / "testcases" / problem, ROOT / "solutions" / problem / "reference.py"
    with Judge() as judge, warm_pools(folder, solution) as peer:

        def batch(size: int = BATCH) -> float:
            started = time.perf_counter()
            distinct = (
                Submission.from_source(f"{solution.read_text()}\nDISTINCT = {n}\n") for n in range(size)
            )
            assert all(result.verdict == "AC" for result in judge.submit_many(distinct))
            return (time.perf_counter() - started) / size

        times = in_turns(
            {"EvalPlus": lambda: peer("evalplus"), "floor": lambda: peer("floor"), "judge": batch}
        )
        own, whole = time.process_time(), cpu_of_all()
        batch(5 * BATCH)
        share = (time.process_time() - own) / (cpu_of_all() - whole)
    print(f"{problem}, a warm batch, for each submission")
    targets = [
        ("EvalPlus / judge", times["EvalPlus"] / times["judge"], ">=", 2 if problem == "adam_step" else 1)
    ]
    targets += [("judge / floor", times["judge"] / times["floor"], "<=", 1.3)] * (problem == "adam_steps")
    report(times, [*targets, (f"cores that the judge can feed ({share:.1%} of CPU)", 1 / share, ">=", 32)])


def whole_command(problem: str, scratch: Path) -> None:
    folder, solution = ROOT / "testcases" / problem, ROOT / "solutions" / problem / "reference.py"
    write_package(folder, solution, package := scratch / problem.replace("_", ""))
    pytest = ["pytest", "-q", "--forked", "-p", "no:cacheprovider", "-c", os.devnull, "--rootdir", "."]
    peers = ROOT / "benchmarks/peers"
    times = in_turns(
        {
            "BAPCtools": lambda: seconds(["bt", "run", "-G", "-S", "-B", "-j", "1"], package),
            "forked pytest": lambda: seconds(
                [*pytest, "forked_cases.py"], peers, PROBLEM_FOLDER=str(folder), SOLUTION=str(solution)
            ),
            "bare loop": lambda: seconds(["python", "bare_loop.py", str(folder), str(solution)], peers),
            "judge --jobs 1": lambda: seconds([JUDGE, "submit", "--jobs", "1", str(solution)], scratch),
            "judge": lambda: seconds([JUDGE, "submit", str(solution)], scratch),
        }
    )
    print(f"{problem}, the whole command")
    report(
        times,
        [
            ("BAPCtools / judge --jobs 1", times["BAPCtools"] / times["judge --jobs 1"], ">=", 20),
            ("forked pytest / judge", times["forked pytest"] / times["judge"], ">=", 3.5),
        ],
    )


def csharp_compiler(scratch: Path) -> str:
    """The SDK's compiler, called directly with a few references, which is its quickest way."""
    home = Path(shutil.which("dotnet") or "dotnet").resolve().parent
    if not (compilers := sorted(home.glob("sdk/*/Roslyn/bincore/csc.dll"))):
        return "dotnet"
    runtime = sorted(home.glob("shared/Microsoft.NETCore.App/*"))[-1]
    framework = {"name": runtime.parent.name, "version": runtime.name}
    (scratch / "main.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {"framework": framework}}))
    references = " ".join(f"-r:{runtime}/System.{name}.dll" for name in ("Private.CoreLib", "Runtime"))
    return f"dotnet {compilers[-1]} -nologo -optimize {references} -out:main.dll main.cs"


def compiled(scratch: Path) -> None:
    """Against compiling the reference beside an empty main, and starting that program."""
    languages = {
        "cpp": ("int main() {}", "g++ -std=gnu++20 -O2 -o main main.cpp", "./main"),
        "java": ("class Main { public static void main(String[] a) {} }", "javac main.java", "java Main"),
        "cs": ("class Start { static void Main() {} }", csharp_compiler(scratch), "dotnet main.dll"),
    }
    for suffix, (main, compile_, start) in languages.items():
        if not shutil.which(compile_.split()[0]):
            continue
        reference = ROOT / f"solutions/adam_steps/reference.{suffix}"
        (scratch / f"main.{suffix}").write_text(reference.read_text() + main)
        wrong = scratch / f"wrong.{suffix}"
        wrong.write_text(reference.read_text().replace("+ epsilon", "+ 2 * epsilon"))
        commands = {
            "compile": compile_.split(),
            "start": start.split(),
            "judge": [JUDGE, "submit", str(reference)],
        }
        timers = {name: lambda c=command: seconds(c, scratch) for name, command in commands.items()}
        for flag in "--no-explain", "--explain":
            timers[f"wrong, {flag}"] = lambda f=flag, w=wrong: seconds(
                [JUDGE, "submit", f, str(w)], scratch, status=1
            )
        times = in_turns(timers)
        budget = 1.3 * (times["compile"] + times["start"]) + 0.2
        explaining = times["wrong, --explain"] - times["wrong, --no-explain"]
        print(reference.name)
        report(
            times,
            [("judge / budget", times["judge"] / budget, "<=", 1), ("explaining, s", explaining, "<=", 1)],
        )


def install_peers() -> None:
    if (stamp := PEERS / "requirements").exists() and stamp.read_text() == str(REQUIREMENTS):
        return
    subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
    pip = [PEERS / "bin/pip", "install", "--quiet"]
    subprocess.run([*pip, *REQUIREMENTS], check=True)
    subprocess.run([*pip, "--no-deps", "evalplus==0.3.1"], check=True)  # without its model clients
    stamp.write_text(str(REQUIREMENTS))


def main(parts: list[str]) -> None:
    ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)
    install_peers()
    print(f"Medians of {ROUNDS} rounds on {len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as scratch:
        seconds([JUDGE, "generate"], ROOT)
        for problem in "adam_step", "adam_steps":
            if "batch" in parts:
                warm_batch(problem)
            if "command" in parts:
                whole_command(problem, Path(scratch))
        if "compiled" in parts:
            compiled(Path(scratch))
    if "packages" in parts:
        subprocess.run([sys.executable, ROOT / "benchmarks/packages.py"], check=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["batch", "command", "compiled", "packages"])
