"""Tries a solution on fresh small cases, beyond the suite."""

import itertools
import secrets
import time
from collections.abc import Callable

from judge.errors import InputError
from judge.functions.cases.build import draw_case, recipes
from judge.functions.cases.case import SMALL, Case
from judge.functions.cases.oracle import Oracle
from judge.functions.sharing import Called
from judge.functions.solution import FunctionSolution
from judge.judging.engine import Engine
from judge.judging.parallel import side_by_side

CASES_IN_A_ROUND = 100
MOST_UNUSABLE = 20  # draws in a row


def stress(
    engine: Engine,
    solution: FunctionSolution,
    seconds: float,
    seed: int | None,
    on_progress: Callable[[int, float], None],
) -> tuple[int, Called | None]:
    """How many cases passed, and the first that did not. `on_progress` gets that count and the time spent."""
    problem, started = solution.problem, time.monotonic()
    small = {case.name for case in problem.suite().cases if case.elements <= SMALL}
    key = secrets.randbits(32) if seed is None else seed
    failures: dict[int, Called] = {}

    def goes_on(_: object) -> bool:
        return not failures and time.monotonic() < started + seconds

    def play(number: int) -> int:
        cases = problem.consult(_draw, small, f"stress/{key}/{number}", seconds / 2)
        passed = 0
        for called in solution.attempts(
            c for c in cases if c is cases[0] or time.monotonic() < started + seconds
        ):
            if not called.passed:
                failures[number] = called
                break
            passed += 1
        return passed

    total = 0
    for passed in side_by_side(play, itertools.takewhile(goes_on, itertools.count()), engine.runner.width):
        on_progress(total := total + passed, time.monotonic() - started)
    return total, failures[min(failures)] if failures else None


def _draw(oracle: Oracle, names: set[str], key: str, seconds: float) -> list[Case]:
    """A draw on which the problem's own code fails is not a usable input."""
    usable = [recipe for recipe in recipes(oracle) if recipe.name in names]
    if not usable:
        raise InputError(f"{oracle.problem.name} generates no cases of up to {SMALL:,} elements to try")
    cases: list[Case] = []
    deadline = time.monotonic() + seconds
    for n, recipe in enumerate(itertools.cycle(usable)):
        try:
            cases.append(draw_case(oracle, recipe, f"{key}/{n}"))
        except InputError:
            if not cases and n >= MOST_UNUSABLE:
                raise
        if cases and (n >= max(CASES_IN_A_ROUND, len(usable)) or time.monotonic() > deadline):
            break
    return cases
