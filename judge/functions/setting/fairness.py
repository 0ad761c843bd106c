"""Looks for what silent redraws would hide: a problem with several right answers, or a loose family."""

import itertools
import math

from judge.errors import InputError
from judge.functions.cases.build import drawn_values, recipes
from judge.functions.cases.oracle import SEVERAL_ANSWERS, Oracle
from judge.functions.compare import check
from judge.judging.result import Verdict

DRAWS = 100
MOST_UNFAIR = 0.2  # of the draws
GROSS = 0.01  # of a value's size; no rounding explains that


def fairness_fault(oracle: Oracle, seed: int, small: set[str]) -> str | None:
    """Tries the suite's own first draws, and more of its `small` families."""
    problem, own = oracle.problem, recipes(oracle)
    more = ((recipe, f"verify/{n}") for n in range(DRAWS) for recipe in own if recipe.name in small)
    draws = [*((recipe, str(seed)) for recipe in own), *itertools.islice(more, DRAWS)]
    tolerance = max(output.tolerance for output in problem.spec.outputs)
    unfair = []
    for recipe, key in draws:
        try:
            case = oracle.case(recipe.name, drawn_values(oracle, recipe, key, 0))
        except InputError as error:
            return f"{problem.folder / 'generator.py'}, case {recipe.name}, fails under another seed: {error}"
        if not (reason := oracle.unfairness(case)):
            continue
        unfair.append(f"{recipe.name}: {reason.splitlines()[0].rstrip('.')}")
        for path in problem.fair_forms:
            decision = check(problem, case, oracle.answers(path, case.arguments))
            if decision.verdict is not Verdict.AC and (decision.error or math.inf) * tolerance > GROSS:
                found = f"{decision.reason}\n{decision.details}".strip()
                return (
                    f"{path} and the reference disagree grossly on a draw of {recipe.name}: "
                    f"{found}\n{SEVERAL_ANSWERS}"
                )
    if len(unfair) > MOST_UNFAIR * len(draws):
        return (
            f"{len(unfair)} of {len(draws)} draws were thrown away as unfair, such as {unfair[0]}.\n"
            f"Keep the families away from such inputs. {SEVERAL_ANSWERS}"
        )
    return None
