"""`judge submit`: one file shown in full, or many as a batch."""

import contextlib
import os
from dataclasses import dataclass
from typing import Any

import click

from judge.api import Judge
from judge.cli import Exit, shared
from judge.errors import InputError
from judge.intake.sources import is_batch
from judge.judging.problem import Problem
from judge.judging.result import CaseResult
from judge.judging.submission import Submission
from judge.report import terminal
from judge.report.pages import result_page
from judge.report.targets import Target, is_page

out_option = click.option(
    "--out", metavar="FILE", help="Write each result to a JSON Lines file as it finishes."
)
resume_option = click.option("--resume", is_flag=True, help="Skip those whose results are in the --out file.")
cluster_option = click.option("--cluster", metavar="ADDRESS", help="Judge on a Dask cluster.")


@dataclass(frozen=True)
class Options:
    paths: tuple[str, ...]
    problem: str | None
    all_cases: bool
    jobs: int | None
    as_json: bool
    explain: bool | None
    html: str | None
    out: str | None
    resume: bool
    csv: str | None
    cluster: str | None
    time_limit: float | None
    no_sandbox: bool


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@shared.problem_option
@click.option("--all", "all_cases", is_flag=True, help="Go on after the first failing case.")
@shared.jobs_option
@shared.json_option
@click.option(
    "--explain/--no-explain",
    default=None,
    help="Name the mistake and shrink the input. Default: for one file.",
)
@click.option("--html", metavar="FILE", help="Write a report on one submission.")
@out_option
@resume_option
@click.option("--csv", metavar="FILE", help="Write a gradebook.")
@cluster_option
@shared.time_limit_option
@shared.sandbox_option
def submit(**given: Any) -> Exit:
    """Judge files, folders or JSON Lines."""
    options = Options(**given)
    if options.out and options.csv and os.path.realpath(options.out) == os.path.realpath(options.csv):
        raise InputError("--out and --csv must be different files")
    if not any(map(os.path.exists, options.paths)):
        raise InputError(f"Cannot read {options.paths[0]}: No such file or directory")
    with shared.open_judge(options.no_sandbox, options.jobs, options.time_limit) as judge:
        if options.problem:
            judge.catalog.get(options.problem)
        for_a_batch = options.out or options.resume or options.csv or options.cluster or options.paths[1:]
        if not (for_a_batch or is_batch(options.paths[0], judge.catalog.takes_programs(options.problem))):
            with Target(options.html, is_page) if options.html else contextlib.nullcontext() as page:
                return _submit_one(judge, options, page)
        if options.html:
            raise InputError("--html reports on one file, without --out, --csv or --cluster")
        from judge.cli.batch import submit_batch

        return submit_batch(judge, options)


def _submit_one(judge: Judge, options: Options, page: Target | None) -> Exit:
    submission = Submission.from_path(options.paths[0], options.problem)
    ticked: list[CaseResult] = []

    def tick(problem: Problem[Any], case: CaseResult) -> None:
        click.echo(
            ("" if ticked else terminal.heading(problem.name, submission.file)) + terminal.tick(case),
            nl=False,
        )
        ticked.append(case)

    explain = bool(options.html or not options.as_json) if options.explain is None else options.explain
    result = judge.judge(
        submission, all_cases=options.all_cases, explain=explain, on_case=None if options.as_json else tick
    )
    run = shared.run_command(judge, submission.file, options.problem) if result.verdict != "AC" else []
    if options.as_json:
        click.echo(result.to_json())
    else:
        click.echo("" if ticked else terminal.heading(result.problem, result.file).rstrip())
        click.echo("\n" + terminal.result_text(result, shared.limits_of(judge, result), run))
    if page:
        page.write(result_page(judge, submission, result, run))
    return shared.status_of([result.verdict])
