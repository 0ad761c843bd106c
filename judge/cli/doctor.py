"""`judge doctor`."""

import click

from judge.cli import Exit
from judge.doctor import examine


@click.command()
def doctor() -> Exit:
    """Try each limit, guard and compiler on this machine."""
    status = Exit.ACCEPTED
    for check in examine():
        mark, colour = (
            ("✓", "green") if not check.advice else ("-", "yellow") if check.optional else ("✗", "red")
        )
        click.echo(
            f"{click.style(mark, fg=colour)} {check.name}" + (f"\n    {check.advice}" if check.advice else "")
        )
        if check.advice and not check.optional:
            status = Exit.JUDGE_FAILED
    return status
