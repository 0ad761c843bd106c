"""What is derived from a problem and yet committed: the hashes of seed 0, and parts of the statement."""

from judge.functions.cases.build import draw_case, recipes
from judge.functions.cases.oracle import Oracle
from judge.functions.problem import FunctionProblem
from judge.functions.statement import statement, update_statement
from judge.text import read_text


def input_hashes(oracle: Oracle) -> dict[str, str]:
    return {recipe.name: draw_case(oracle, recipe, "0").input_hash() for recipe in recipes(oracle)}


def pin(problem: FunctionProblem) -> None:
    lines = [f"{value}  {name}\n" for name, value in problem.consult(input_hashes).items()]
    (problem.folder / "hashes.txt").write_text("".join(lines), encoding="utf-8")
    update_statement(problem)


def changed_cases(problem: FunctionProblem) -> list[str]:
    """The generated cases whose inputs are not those that were pinned. Empty if none were."""
    if not (path := problem.folder / "hashes.txt").exists():
        return []
    pinned = {words[-1]: words[0] for words in map(str.split, read_text(path).splitlines()) if words}
    current = problem.consult(input_hashes)
    return [name for name in current | pinned if current.get(name) != pinned.get(name)]


def statement_is_stale(problem: FunctionProblem) -> bool:
    return statement(problem, markers=True) != read_text(problem.folder / "statement.md")
