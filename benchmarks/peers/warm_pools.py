"""The peers of a warm batch, each in a pool with a process for each core.

Usage: warm_pools.py PROBLEM_FOLDER SOLUTION. For each line `evalplus N` or `floor N` that it reads, it judges
the solution N times, and prints the seconds for each.
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from bare_loop import load, read
from evalplus.eval import untrusted_check

FUNCTION, OUTPUTS, PATHS = load(Path(sys.argv[1]), sys.argv[2])
RECORDS = [np.load(path) for path in PATHS]
ARRAYS = [[record[name] for name in record.dtype.names if "." not in name] for record in RECORDS]
INPUTS = [read(path)[0] for path in PATHS]
# EvalPlus compares with ==, which arrays do not answer, so its solution returns lists.
AS_LISTS = f"""
def as_lists(*arguments):
    returned = {FUNCTION.__name__}(*arguments)
    return [each.tolist() for each in returned] if {len(OUTPUTS) > 1} else returned
"""
CODE = Path(sys.argv[2]).read_text() + AS_LISTS
exec(CODE, NAMES := {})
EXPECTED = [NAMES["as_lists"](*arguments) for arguments in INPUTS]


def evalplus(_: int) -> None:
    status, _ = untrusted_check(
        "humaneval", CODE, INPUTS, "as_lists", EXPECTED, 1e-6, [0.1] * len(INPUTS), True
    )
    assert status == "pass"


def floor(_: int) -> None:
    """Building the arguments and calling the reference, and nothing else."""
    for arrays in ARRAYS:
        FUNCTION(*(array.tolist() for array in arrays))


if __name__ == "__main__":
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), get_context("fork")) as pool:
        for name, times in map(str.split, sys.stdin):
            started = time.perf_counter()
            list(pool.map({"evalplus": evalplus, "floor": floor}[name], range(int(times))))
            print((time.perf_counter() - started) / int(times), flush=True)
