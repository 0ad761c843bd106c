"""Hints, shrinking, own inputs, stress tests and profiles."""

import ast
import gc
import re
import subprocess
import weakref

import numpy as np
import pytest
from helpers import REPO, edited, require, step, steps, write

from judge import Judge, Submission
from judge.languages.registry import language_named

KNOWN = sorted(REPO.glob("solutions/*/wrong_answer/*.py"))
INPUT = "param = [0.0], grad = [0.1], m = [0.0], v = [0.0], t = 1, lr = 0.001"


@pytest.mark.parametrize("path", KNOWN, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_each_known_mistake_is_named_and_shrunk(judge, path):
    result = judge.submit(path, explain=True)
    assert result.hint == " ".join(ast.get_docstring(ast.parse(path.read_text())).split())
    assert all(length <= 3 for value in result.counterexample.values() for length in np.shape(value))


@pytest.mark.parametrize(
    ("hint", "code"),
    [
        ("under the square root", edited(step(), "(np.sqrt(v_hat) + eps)", "(eps + v_hat) ** 0.5")),
        ("returns m_new, v_new and param_new", edited(step(), "return w, m, v", "return m, v, w")),
        ("single precision", edited(step(), "dtype=float", "dtype=np.float32")),
        ("single precision", edited(steps(), "dtype=float", "dtype=np.float32")),
        ("rounded to 8 decimals", step(after="w, m, v = w.round(8), m.round(8), v.round(8)")),
        ("rounded to 4 decimals", steps(after="w = w.round(4)")),
        (None, edited(step(), "(np.sqrt(v_hat) + eps)", "np.sqrt(v_hat + eps * eps)")),
        (None, edited(step(), "**t", "**(t + 1 if t == 1 else t)")),  # like t + 1 on the failing case alone
        (None, edited(step(), "(1 - beta1**t)", "1")),
        (None, step(after="w = w * 0")),
        (None, step(after="w = np.array(param, float)")),
        (None, steps("return weights")),
        (None, steps(after="w[-1] += 1")),
        (None, steps(after="w = (w + 1).astype(np.float32)")),
        ("as if t were always 1", edited(steps(), "**t", "**1")),
        ("as if there were no bias", edited(step(), "m_hat / (np.sqrt(v_hat)", "m / (np.sqrt(v)")),
    ],
    ids=range(16),
)
def test_hints(judge, hint, code):
    result = judge.submit_source(code, explain=True)
    assert result.verdict == "WA"
    assert hint in result.hint if hint else result.hint is None


@pytest.mark.parametrize(
    "code",
    [
        edited(steps(), "+ eps", "+ 2 * eps"),
        step("calls.append(1); t += len(calls) - 1", top="calls = []"),
        step(after="w = w.astype(np.asarray(param).dtype)"),
        steps("gradients[0]"),
    ],
    ids=["values", "state", "ints", "crash"],
)
def test_the_printed_command_fails_again(cli, code):
    write(cli.cwd / "it's mine.py", code)
    first = cli("submit", "it's mine.py", status=1).stdout
    [command] = re.findall(r"Smallest input that shows it:\n  (judge run .*)", first)
    again = subprocess.run(
        command, shell=True, cwd=cli.cwd, env=cli.env, capture_output=True, text=True, check=False
    )
    assert again.returncode == 1, again.stdout + again.stderr
    assert again.stdout.splitlines()[-1][:3] == first.splitlines()[-1][:3]


@pytest.mark.parametrize(
    ("code", "sentence", "hint"),
    [
        (step(after="w = w.tolist()"), "The values themselves are right, on every case.", None),
        (step("return param, m, v"), "The values are wrong too, on sample-2.", None),
        (step(after="w = (w + (w.size > 50_000)).tolist()"), "wrong too, on full-size-1.", None),
        (
            edited(step(after="w = list(w)"), "(v_hat) + eps", "(v_hat + eps)"),
            "wrong too",
            "under the square",
        ),
    ],
    ids=range(4),
)
def test_values_are_called_right_only_if_the_whole_suite_agrees(judge, code, sentence, hint):
    result = judge.submit_source(code, explain=True)
    assert sentence in result.message
    assert ("are right" in result.message) == ("are right" in sentence)
    assert hint in result.hint if hint else result.hint is None


DOUBLE = "import time\ndef double(x):\n    {}\n    return [2 * a for a in x]"


def explained_double(root, opening=""):
    """A wrong solution, on a problem whose reference starts with this line."""
    declared = 'arguments = [{ name = "x", shape = ["n"] }]\noutputs = [{ name = "y", shape = ["n"] }]'
    toml = f'format = 1\ntitle = "Double"\nfunction = "double"\n{declared}\ndimensions.n.max = 9'
    write(root / "testcases/double/problem.toml", toml)
    write(root / "testcases/double/cases/sample-1.txt", "x = [1.25, 2.5, 3.75, 4.5, 5.5, 6.5]")
    write(root / "solutions/double/reference.py", DOUBLE.format(opening))
    with Judge(root) as judge:
        return judge.submit_source(DOUBLE.format("x[-1] += 0.5"), explain=True)


@pytest.mark.parametrize(("opening", "x"), [("", 0), ("while not any(x): pass", 1), ("time.sleep(0.12)", 0)])
def test_shrinking_whatever_the_reference_does(tmp_path, opening, x):
    result = explained_double(tmp_path, opening)
    assert (result.hint, result.counterexample) == (None, {"x": [x]})


def test_shrinking_passes_over_an_input_on_which_the_checker_fails(tmp_path):
    checker = "def check(_, got, expected):\n    got[2]\n    return None if got == expected else 'off'"
    write(tmp_path / "testcases/double/checker.py", checker)
    write(tmp_path / "solutions/double/wrong_answer/a.py", '"""Known."""\n' + DOUBLE.format("x[-1] += 0.5"))
    result = explained_double(tmp_path)
    assert (result.hint, result.counterexample) == ("Known.", {"x": [0, 0, 0]})


def test_explaining_keeps_no_problem_alive(root):
    with Judge(root) as judge:
        assert judge.submit_source(edited(step(), "w - lr", "w + lr"), explain=True).hint
        problem = weakref.ref(judge.problems["adam_step"])
    del judge
    gc.collect()
    assert problem() is None


def test_a_failure_that_needs_earlier_tries_is_not_shown_as_an_input(judge):
    code = step("calls.append(1)\nlr *= 2 if t > 1 or len(calls) > 6 else 1", top="calls = []")
    result = judge.submit_source(code, explain=True)
    again = judge.run(Submission.from_source(code), (), result.typed_input, result.twice)
    assert again.result.verdict == result.verdict == "WA"


def test_explaining_is_off_for_json_unless_asked(cli):
    write(cli.cwd / "my.py", edited(step(), "w - lr", "w + lr"))
    assert cli.json("submit", "my.py", status=1)[0]["hint"] is None
    assert "subtract" in cli.json("submit", "my.py", "--explain", status=1)[0]["hint"]


def test_where_only_large_inputs_fail(judge):
    result = judge.submit_source(step(after="w.flat[5000:] += 1"), explain=True)
    assert result.counterexample is None
    assert 5000 < result.fails_from <= 10_000


def test_a_mistake_in_another_language(judge):
    require(not language_named("cpp").missing_tools(), "g++")
    code = (REPO / "solutions/adam_steps/reference.cpp").read_text()
    result = judge.submit_source(
        edited(code, "(v_hat) + epsilon", "(v_hat + epsilon)"), language="cpp", explain=True
    )
    assert "under the square root" in result.hint
    assert np.size(result.counterexample["gradients"]) == 1


def test_run_shows_output_prints_and_expected(cli):
    write(cli.cwd / "my.py", step("print('seen', t)"))
    shown = cli("run", "my.py", "--input", INPUT).stdout
    assert re.search(
        r"seen 1\n(?s:.*)m_new\n  got +\[0.01\]\n  expected +\[0.01\](?s:.*)AC .* of 500 .* of 128", shown
    )
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        write(cli.cwd / "input.txt", f"Input:\r\n{INPUT}\r\n".encode(encoding))
        [result] = cli.json("run", "my.py", "--input-file", "input.txt")
        assert result["output"]["m_new"] == result["expected"]["m_new"] == pytest.approx([0.01])
    assert cli.json("run", "my.py", input=INPUT)[0]["printed"] == "seen 1\n"
    assert cli.json("run", "my.py", "--case", "full-size-1")[0]["cases"][0]["elements"] == 100_000
    assert "sample-1" in cli("run", "my.py", "--case", "nope", status=2).stderr
    assert "0 ≤ v" in cli("run", "my.py", "--input", INPUT.replace("v = [0.0]", "v = [-1]"), status=2).stderr


def test_run_keeps_its_limits_and_the_prints_before_them(cli):
    write(cli.cwd / "my.py", step("print('so far')\nwhile True: pass"))
    [result] = cli.json("run", "my.py", "--input", INPUT, status=1)
    assert (result["verdict"], result["printed"]) == ("TLE", "so far\n")


def test_run_does_not_judge_an_unfair_input(cli):
    write(
        cli.cwd / "my.py", edited(step(), "beta2 * v + (1 - beta2) * g * g", "v + (1 - beta2) * (g * g - v)")
    )
    collapsing = "param = [0], grad = [1e-5], m = [1], v = [1e8], t = 5, lr = 1, beta2 = 0"
    shown = cli("run", "my.py", "--input", collapsing).stdout
    assert "Correct solutions can disagree" in shown
    assert "Wrong" not in shown
    write(cli.cwd / "my.py", step(after="w = w.tolist()"))
    assert "must be a NumPy array" in cli("run", "my.py", "--input", collapsing, status=1).stdout


def test_a_case_of_the_suite_can_be_called_twice(cli, root):
    stateful = root / "solutions/adam_steps/wrong_answer/state_between_calls.py"
    cli("run", stateful, "--case", "sample-1")
    cli("run", stateful, "--case", "sample-1", "--twice", status=1)


def test_stress_finds_what_the_suite_does_not(cli):
    write(cli.cwd / "right.py", steps())
    assert "none failed" in cli("stress", "right.py", "--seconds", 0.3).stdout
    write(cli.cwd / "my.py", steps(after="if 0.5 < lr < 0.51: w += 1"))
    assert "--input" in cli("stress", "my.py", "--seed", 1, "--seconds", 60, status=1).stdout


@pytest.mark.parametrize(
    ("line", "ending"), [("np.ones(200 << 17).sum()", ""), ("np.ones(1 << 30)", "MemoryError")]
)
def test_profile_points_to_the_line(cli, line, ending):
    write(cli.cwd / "my.py", step(f"kept = np.ones(30 << 17)\n{line}"))
    shown = cli("profile", "my.py").stdout
    assert re.search(r"\n +1 +1 +\S+ +(\+0\.\d +)*import numpy", shown), shown
    assert re.search(r"\n +4 +1 +\S+ +\+(29|30|31)\.\d +\+\S+ +kept = ", shown), shown
    assert ending in shown if ending else re.search(r"Line 5 raises it most, by (19|20)\d MB", shown), shown


def test_profile_is_confined(cli):
    write(cli.cwd / "my.py", step(f"open({str(write(cli.cwd / 'secret', 'x'))!r})"))
    assert "PermissionError" in cli("profile", "my.py").stdout
