"""What `judge evaluate` costs beside `judge submit`, and whether its memory grows with the samples.

python benchmarks/samples.py [SAMPLES_FOR_TIME [SAMPLES_FOR_MEMORY]]
"""

import contextlib
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

JUDGE = str(Path(sys.executable).with_name("judge"))
SOLUTIONS = Path(__file__).parent.parent / "solutions"
REPLY = (
    "<think>Two averages.</think>Here it is:\n\n```python\n{}```\n\nTry it:\n\n```python\nprint({})\n```\n"
)
SHAPES = ("submit", "{}"), ("evaluate", REPLY.partition("Try it")[0]), ("evaluate", REPLY)
ROUNDS = 2


def mixture(problem, count, share_right):
    wrong = sorted(SOLUTIONS.glob(f"{problem}/wrong_answer/*.py"))
    for n in range(count):
        path = SOLUTIONS / problem / "reference.py" if n % 10 < 10 * share_right else wrong[n % len(wrong)]
        yield f"{path.read_text()}# {n}\n"


def write(path, problem, codes):
    with open(path, "w") as file:
        file.writelines(json.dumps({"problem": problem, "code": code}) + "\n" for code in codes)
    return path


def cpu_seconds(*words):
    """Of the command and all its processes, which others' load disturbs less than it does the clock."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert subprocess.run([JUDGE, *words], stdout=subprocess.DEVNULL).returncode in (0, 1)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peak_mb(*words):
    """Of the command and the processes that last, each shared page counted once."""
    peak = 0
    with psutil.Popen([JUDGE, *words], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                lasting = [p for p in (process, *process.children(True)) if time.time() - p.create_time() > 2]
                peak = max(peak, sum(p.memory_full_info().pss for p in lasting))
            time.sleep(0.5)
    return peak / 2**20


def main(for_time=200, for_memory=50_000):
    with tempfile.TemporaryDirectory() as folder:
        print("problem     right  submit  evaluate: code alone, with usage  (ms of CPU for each sample)")
        for problem in "adam_step", "adam_steps":
            for share in 1, 0.6:
                codes = list(mixture(problem, for_time, share))
                commands = [
                    (
                        command,
                        write(f"{folder}/{n}.jsonl", problem, (shape.format(c, problem) for c in codes)),
                    )
                    for n, (command, shape) in enumerate(SHAPES)
                ]
                rounds = [[cpu_seconds(*words) for words in commands] for _ in range(ROUNDS)]
                submit, *others = (min(each) * 1000 / for_time for each in zip(*rounds, strict=True))
                costs = "".join(f"{each:9.1f} {each / submit - 1:+5.0%}" for each in others)
                print(f"{problem:<11} {share:5.0%} {submit:7.1f}{costs}", flush=True)
        for count in filter(None, (for_memory // 10, for_memory)):
            codes = (REPLY.format(f"def adam_steps(*a):\n    return {n}\n", n) for n in range(count))
            samples = write(f"{folder}/many.jsonl", "adam_steps", codes)
            peak = peak_mb("evaluate", samples, "--out", f"{folder}/{count}.jsonl")
            print(f"{count:,} samples: {peak:.0f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
