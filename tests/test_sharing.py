"""Cases share a process, and every limit still holds for each of them."""

import re
import subprocess

import pytest
from helpers import WORK, step, write

from judge import Judge

ONE_CASE = "np.size(param) == 100"  # varied-3
# Does by hand what the judge's own code does when the function returns.
FORGE = """
import os, sys, time
def forge(*outputs):
    judge = sys._getframe(2).f_globals
    judge["answer"](*judge["encode"](outputs, "abc"))
    os.write(6, b".")
"""
TABLE = {
    "30 ms on every call": ("AC", step("work(30)", top=WORK)),
    "300 ms at top level": ("AC", step(top=WORK + "work(300)")),
    "leaks 16 MB a call": ("AC", step("kept.append(np.ones(16 << 17))", top="kept = []")),
    "reserves 500 MB a call": ("AC", step("kept.append(np.empty(500 << 17))", top="kept = []")),
    "prints 1 MB a call": ("AC", step("print('x' * (1 << 20))")),
    "leaves 20 threads a call": (
        "AC",
        step(
            "for _ in range(20): threading.Thread(target=time.sleep, args=[5]).start()",
            top="import threading, time",
        ),
    ),
    "fills a table over earlier calls": (
        "TLE",
        step(
            "for _ in range(40 - len(table) if np.size(param) > 1000 else 1):\n    work(20); table.append(1)",
            top=WORK + "table = []",
        ),
    ),
    "answers early, then works on": (
        "TLE",
        step(after=f"if {ONE_CASE}: forge(w, m, v); work(900)", top=WORK + FORGE),
    ),
    "answers the last case early, then sleeps": (
        "TLE",
        step(after="if np.size(param) == 100_000: forge(w, m, v); time.sleep(0.9)", top=FORGE),
    ),
    "answers early, then dies": ("RE", step(after=f"if {ONE_CASE}: forge(w, m, v); os.abort()", top=FORGE)),
    "forges the end of a call": (
        "TLE",
        step(f"if {ONE_CASE}: os.write(6, b'.'); work(900)", top=WORK + FORGE),
    ),
    "writes to its answer half way": (
        "TLE",
        step("if np.shape(param) == (5,): work(450); os.write(4, b'.'); work(450)", top=WORK + FORGE),
    ),
    "gives None the first time": (
        "WA",
        step("if np.shape(param) == (5,) and first: return first.clear()", top="first = [1]"),
    ),
    "dies half way": ("RE", step(f"if {ONE_CASE}: os._exit(0)", top="import os")),
}


@pytest.mark.parametrize(("verdict", "code"), TABLE.values(), ids=TABLE)
def test_verdict(judge, verdict, code):
    result = judge.submit_source(code)
    assert (result.verdict, result.calls) == (verdict, ()), result.message


@pytest.mark.parametrize("how", ["work(200)", "time.sleep(0.2)"])
def test_a_slow_case_has_its_time_to_itself(judge, how):
    result = judge.submit_source(step(f"if {ONE_CASE}: {how}", top=WORK))
    assert result.verdict == "AC"
    assert [case.name for case in result.cases if case.time_ms > 140] == ["varied-3"]


def test_a_large_allocation_fails_its_own_case(judge):
    result = judge.submit_source(step(f"if {ONE_CASE}: np.ones(160 << 17)"), all_cases=True)
    assert [(case.name, case.verdict) for case in result.cases if case.verdict != "AC"] == [
        ("varied-3", "MLE")
    ]


def test_a_thread_left_running_costs_no_other_case_its_verdict(judge):
    code = step(
        f"if {ONE_CASE}: threading.Thread(target=work, args=[900]).start()", top=WORK + "import threading"
    )
    assert judge.submit_source(code).verdict == "AC"


@pytest.mark.parametrize(
    "remembers",
    ["t = kept.setdefault('t', t)", "m = kept.get(np.shape(m), m); kept[np.shape(m)] = grad"],
    ids=["t", "moments"],
)
def test_kept_state_is_a_wrong_answer_that_can_be_repeated(cli, remembers):
    write(cli.cwd / "my.py", step(remembers, top="kept = {}"))
    shown = cli("submit", "my.py", status=1).stdout
    assert "it keeps state" in shown
    assert shown.splitlines()[-1].startswith("WA")
    [command] = re.findall(r"\n  (judge run .*)", shown)
    again = subprocess.run(command, shell=True, cwd=cli.cwd, env=cli.env, capture_output=True, text=True)
    assert (again.returncode, "it keeps state" in again.stdout) == (1, True), again.stdout + again.stderr


@pytest.mark.parametrize(
    ("verdict", "each_call"),
    [
        ("WA", "kept.append(np.ones(70 << 17)); t += len(kept) - 1"),
        ("WA", "work(300); kept.append(1); t += len(kept) - 1"),
        ("TLE", "work(700 * len(kept)); kept.append(1)"),
    ],
)
def test_two_calls_meet_in_one_process_however_costly(judge, verdict, each_call):
    result = judge.submit_source(step(f"if np.shape(param) == (5,): {each_call}", top=WORK + "kept = []"))
    assert (result.verdict, result.calls) == (verdict, ("called-twice-1",) * 2), result.message


def test_which_cases_share_does_not_depend_on_jobs(root, judge):
    code = step("calls.append(1)\nif len(calls) == 7: return", top="calls = []")
    with Judge(root, jobs=4) as wide:
        results = [each.submit_source(code, all_cases=True) for each in (judge, wide)]
    narrow, wide = ([case.verdict for case in result.cases] for result in results)
    assert narrow == wide
    assert narrow.count("WA") > 3
