"""The problem set in examples/, as a learner meets it. `judge verify` covers the setter's side."""

import shutil

import pytest
from helpers import REPO, Command, edited, write

from judge import Judge

EXAMPLES = REPO / "examples"
PROBLEMS = sorted(folder.name for folder in (EXAMPLES / "testcases").iterdir())


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    ignore = shutil.ignore_patterns("generated*", "seed.txt*", "__pycache__")
    return shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("examples") / "set", ignore=ignore)


@pytest.fixture(scope="module")
def judge(root):
    with Judge(root, jobs=1) as judge:
        yield judge


def reference(problem, *pairs):
    return edited((EXAMPLES / "solutions" / problem / "reference.py").read_text(), *pairs)


@pytest.mark.parametrize(
    ("problem", "old", "new", "verdict", "says"),
    [
        ("eigenvectors", "return values, vectors", "return values, -vectors", "AC", ""),
        ("eigenvectors", "return values, vectors", "return values, 0 * vectors", "WA", "not orthonormal"),
        ("kmeans", "return labels", "return 50 - labels", "AC", ""),
        ("kmeans", "return labels", "return 0 * labels", "WA", "different clusters"),
        ("kmeans", "return labels", "return np.arange(len(points))", "WA", "one cluster"),
        ("tokenizer", '"ids": ids', '"ids": tuple(ids)', "AC", ""),
        ("tokenizer", '"ids": ids', '"ids": ids[::-1]', "WA", 'encoded["ids"][0]'),
        ("convolve", "ValueError", "IndexError", "RE", "IndexError"),
        ("convolve", "> len(signal)", ">= len(signal)", "RE", "ValueError"),
        ("convolve", "raise ValueError", "return str", "WA", "raised"),
        ("momentum", "self.velocity", "Momentum.velocity", "WA", "path"),
        ("descend", "gradient(x)", "(gradient(x) + gradient(x)) / 2", "WA", "calls"),
    ],
)
def test_verdicts(judge, problem, old, new, verdict, says):
    result = judge.submit_source(reference(problem, old, new), problem=problem)
    assert result.verdict == verdict
    assert says in result.message


def test_a_mistake_gets_its_hint_and_a_command_that_fails_again(root, tmp_path):
    cli = Command(root, tmp_path)
    write(tmp_path / "my.py", reference("tokenizer", "[a-z]", "[a-zA-Z]", ".lower()", ""))
    [result] = cli.json("submit", "my.py", "--explain", status=1)
    assert "capitals were kept" in result["hint"]
    assert len(result["counterexample"]["text"]) == 1
    cli("run", "my.py", "--input", result["typed_input"], status=1)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_statement_shows_the_sample_and_the_readme_lists_it(problem):
    folder = EXAMPLES / "testcases" / problem
    assert (folder / "cases/sample-1.txt").read_text() in (folder / "statement.md").read_text()
    assert f"(testcases/{problem})" in (EXAMPLES / "README.md").read_text()
