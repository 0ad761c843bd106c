"""What several commands have in common."""

import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator

import click

from judge.api import Judge
from judge.cli import Exit
from judge.judging.result import Result, Verdict
from judge.sandbox.jobs import Limits
from judge.sandbox.syscalls import missing_guard

problem_option = click.option(
    "--problem", metavar="P", help="The problem, if the file does not make it clear."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each result.")
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), metavar="N", help="Runs at once. Default: all cores."
)
sandbox_option = click.option(
    "--no-sandbox", is_flag=True, help="Run without confinement. Only for files that you trust."
)
time_limit_option = click.option(
    "--time-limit", type=float, metavar="SECONDS", help="For each case, in place of the problem's own."
)


def status_of(verdicts: Iterable[Verdict]) -> Exit:
    statuses = {Verdict.AC: Exit.ACCEPTED, Verdict.JE: Exit.JUDGE_FAILED}
    return max((statuses.get(verdict, Exit.REJECTED) for verdict in verdicts), default=Exit.ACCEPTED)


def given_root() -> str | None:
    root: str | None = click.get_current_context().obj
    return root


@contextlib.contextmanager
def open_judge(
    no_sandbox: bool = False, jobs: int | None = None, time_limit: float | None = None
) -> Iterator[Judge]:
    with Judge(given_root(), jobs=jobs, sandbox=not no_sandbox, time_limit=time_limit) as judge:
        if reason := "--no-sandbox was given" if no_sandbox else missing_guard():
            click.echo(f"Judging under the limits, but without confinement: {reason}.", err=True)
        yield judge


def limits_of(judge: Judge, result: Result) -> Limits | None:
    return judge.problems[result.problem].limits() if result.problem and result.cases else None


def own_command() -> list[str]:
    """How this user starts the judge on this problem set, for commands that they can paste."""
    script = sys.argv[0]
    if not os.access(script, os.X_OK):
        words = [sys.executable, "-m", "judge"]
    elif os.path.realpath(shutil.which("judge") or "") == os.path.realpath(script):
        words = ["judge"]
    else:
        words = [script]
    return words + (["--root", root] if (root := given_root()) else [])


def run_command(judge: Judge, file: str, problem: str | None) -> list[str]:
    words = [*own_command(), "run", os.path.join(".", file) if file.startswith("-") else file]
    words += ["--problem", problem] if problem else []
    words += ["--time-limit", f"{judge.time_limit:g}"] if judge.time_limit else []
    return words + ["--no-sandbox"] * (not judge.sandbox)


@contextlib.contextmanager
def progress_bar(total: Callable[[], float]) -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal, and nothing elsewhere. Call what it yields with the amount done and a label."""
    if not sys.stderr.isatty():
        yield lambda done, label: None
        return
    from rich import console, progress

    columns = progress.BarColumn(), progress.TextColumn("{task.description}"), progress.TimeRemainingColumn()
    screen = console.Console(stderr=True, soft_wrap=True)
    with progress.Progress(
        *columns, console=screen, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("", total=total())
        yield lambda done, label: bar.update(task, completed=done, description=label)
