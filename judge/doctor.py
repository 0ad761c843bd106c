"""Really tries each limit and guard on this machine, against files and listeners made for the purpose."""

import os
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from judge.api import Judge
from judge.errors import CompileError, JudgeError
from judge.judging.result import Verdict
from judge.judging.verdict import crash, over_limit
from judge.languages.base import Language
from judge.languages.registry import LANGUAGES, language_named
from judge.sandbox.jobs import Limits
from judge.sandbox.runner import Runner
from judge.sandbox.syscalls import missing_guard
from judge.text import excerpt

PROBLEM = {
    "testcases/probe/problem.toml": """format = 1
title = "Probe"
function = "probe"
arguments = [{ name = "x" }]
outputs = [{ name = "y" }]
limits = { time_ms = 400, memory_mb = 96 }
""",
    "testcases/probe/cases/only.txt": "x = 1",
    "solutions/probe/reference.py": "def probe(x): return x",
}
PROGRAM_LIMITS = Limits(time_ms=5000, memory_mb=128)
REFUSED = "PermissionError"
REPORT_IT = (
    "Verdicts cannot be trusted here. Use an ordinary Linux kernel with /proc mounted, not an emulated one."
)


class Check(NamedTuple):
    name: str
    advice: str | None  # None if it holds
    optional: bool = False


def examine() -> Iterator[Check]:
    with tempfile.TemporaryDirectory() as root:
        for name, text in PROBLEM.items():
            (path := Path(root, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        with Judge(root, sandbox=not missing_guard()) as judge:
            yield from _examine(judge)


def _examine(judge: Judge) -> Iterator[Check]:
    for name, body, verdict in (
        ("a correct solution is accepted", "import numpy.random", Verdict.AC),
        ("threads work", "t = threading.Thread(); t.start(); t.join()", Verdict.AC),
        ("time limit, working", "while time.process_time() < 2: pass", Verdict.TLE),
        ("time limit, sleeping", "time.sleep(2)", Verdict.TLE),
        ("memory limit", "b'x' * (100 << 20)", Verdict.MLE),
        ("output limit", "for _ in range(20): print('x' * (1 << 20))", Verdict.OLE),
    ):
        got, reason = _try(judge, body)
        yield Check(name, None if got is verdict else f"It got {got}, not {verdict} ({reason}). {REPORT_IT}")

    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        (secret := Path(folder, "secret")).write_text("secret")
        listener.bind(address := f"\0judge-doctor-{os.getpid()}")
        listener.listen()
        for name, body in (
            ("cannot read a file", f"open({str(secret)!r})"),
            ("cannot write a file", f"open({str(secret.with_name('new'))!r}, 'w')"),
            ("cannot change a file's mode", f"os.chmod({str(secret)!r}, 0o600)"),
            ("cannot open a socket", f"socket.socket(socket.AF_UNIX).connect({address!r})"),
            ("cannot start a process", "os.fork() or os._exit(0)"),
            ("cannot signal a process", f"os.kill({os.getpid()}, 0)"),
            ("cannot change its limits", "resource.prlimit(0, resource.RLIMIT_CORE, (0, 0))"),
        ):
            cause = f"The cause: {missing_guard() or 'unknown'}. Until then, judge only files that you trust."
            yield Check(name, None if REFUSED in _try(judge, body)[1] else cause)

    for language in map(language_named, LANGUAGES):
        advice = language.missing_tools() or _try_program(language, judge.engine.runner)
        yield Check(f"{language.title} compiles and runs", advice, optional=True)


def _try_program(language: Language, runner: Runner) -> str | None:
    files = {f"Main{LANGUAGES[language.name].suffixes[0]}": language.program_starter.encode()}
    try:
        with language.build_program(files, None, PROGRAM_LIMITS, runner) as job:
            run = runner.run(job, PROGRAM_LIMITS)
    except (CompileError, JudgeError) as error:
        return str(error).replace("\n", "\n    ")
    failure = over_limit(run.usage, PROGRAM_LIMITS) or crash(run, job.stack_mb)
    return f"The smallest program failed: {failure.reason}. {excerpt(run.printed)}" if failure else None


def _try(judge: Judge, body: str) -> tuple[Verdict, str]:
    result = judge.submit_source(
        f"import os, resource, socket, threading, time\ndef probe(x):\n    {body}\n    return x\n"
    )
    return result.verdict, result.reason
