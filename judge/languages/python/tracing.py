"""Runs a Python solution under memory-profiler, and reads the kernel's peak after each line as well."""

import collections
import json
import os
import resource
import signal
import sys
import types
from typing import Any

from judge.languages.python.call import load, next_call, read_arguments
from judge.languages.python.failures import describe
from judge.languages.python.payload import Call
from judge.languages.python.startup import PACKAGE_FOLDERS
from judge.sandbox.child import answer


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


# This import happens in the run's own process, just before it is confined. A real run has no such cost.
_before = _peak_mb()
sys.path += PACKAGE_FOLDERS
import memory_profiler  # noqa: E402

del sys.path[-len(PACKAGE_FOLDERS) :]
memory_profiler.memory_usage(os.getpid(), max_iterations=1, interval=0)
OVERHEAD_MB = _peak_mb() - _before


class Profiler(memory_profiler.LineProfiler):  # type: ignore[misc]
    def __init__(self, code: types.CodeType) -> None:
        super().__init__(backend="psutil")
        # Registered by hand, because its own way needs the source as a file that it can open.
        self.measures: dict[int, tuple[float, float, int]] = {}  # kept, in use, hits
        self.code_map[code] = self.measures
        for inner in code.co_consts:
            if isinstance(inner, types.CodeType):
                self.code_map.add(inner, toplevel_code=code)
        self.rises: dict[int, float] = collections.defaultdict(float)
        self.peak_mb = _peak_mb()

    def trace_memory_usage(self, frame: types.FrameType, event: str, argument: object) -> Any:
        if frame.f_code not in self.code_map:
            return None
        before, self.peak_mb = self.peak_mb, _peak_mb()
        if self.prevlines:  # otherwise the judge was building the arguments
            self.rises[self.prevlines[-1]] += self.peak_mb - before
        entering = event == "call" and not self.prevlines
        super().trace_memory_usage(frame, event, argument)
        if entering:  # it measures each line from the one before, so give the first a line -1
            self.measures.pop(-1, None)
            self.prevlines[-1] = -1
        return self.trace_memory_usage


def main(payload: tuple[dict[str, Any], int]) -> None:
    call, seconds = Call(**payload[0]), payload[1]
    profiler = Profiler(code := call.compiled())

    def report(ending: str, out_of_memory: bool = False) -> None:
        profiler.disable()
        rows = [
            (line, hits, memory - OVERHEAD_MB, kept, profiler.rises[line])
            for line, (kept, memory, hits) in sorted(profiler.measures.items())
            if line > 0
        ]
        answer(json.dumps([rows, _peak_mb() - OVERHEAD_MB, ending, out_of_memory]).encode())
        os._exit(0)

    signal.signal(signal.SIGALRM, lambda *_: report(f"Tracing stopped after {seconds} s."))
    signal.alarm(seconds)
    try:
        with profiler:
            function = load(call, code)
            next_call()
            function(*read_arguments(call))
    except BaseException as error:
        report(describe(error, call), isinstance(error, MemoryError))
    report("")
