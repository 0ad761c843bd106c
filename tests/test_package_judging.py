"""Verdicts and scores on contest packages."""

import json
import subprocess
import sys

import pytest
from helpers import Command, write
from packages import CURRENT, GROUPED, PLAIN, RIGHT, SLOW, cases, judged, package, validator, wrong_on

from judge import InputError, Judge, Submission


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    config = "limits: {memory: 128, output: 1, code: 2}"
    with Judge(package(tmp_path_factory.mktemp("plain"), config, time_limit="0.5"), jobs=1) as judge:
        yield judge


@pytest.mark.parametrize(
    ("source", "verdict", "said"),
    [
        (RIGHT, "AC", "3 cases"),
        (wrong_on(3), "WA", 'on secret/b: line 1, token 1: got "no", expected "6"'),
        (RIGHT + "raise SystemExit(3)", "RE", "status 3"),
        ("1 / 0", "RE", 'File "solution.py", line 1'),
        (SLOW, "TLE", "limit is 500 ms"),
        ("x = b'1' * (200 << 20)", "MLE", "limit is 128 MB"),
        ("x = bytes(1 << 40)", "MLE", "far more"),
        ("for _ in range(99): print('1' * 99_999)", "OLE", "more than 1 MB"),
        ("print 2", "CE", "SyntaxError"),
        (RIGHT + "#" * 3000, "CE", "2 KiB"),
        ("open('notes', 'w')", "RE", "PermissionError"),
    ],
    ids=range(11),
)
def test_verdicts(plain, source, verdict, said):
    result = plain.submit_source(source)
    assert (result.verdict, result.score, result.max_score) == (verdict, verdict == "AC", 1)
    assert said in result.message


def test_a_program_cannot_read_the_answers(plain):
    result = plain.submit_source(f"print(open('{plain.root}/data/sample/1.ans').read())")
    assert "PermissionError" in result.message


@pytest.mark.parametrize(
    "source",
    [
        "if __name__ == '__main__': print(open(0).read(), __import__('__main__').__file__ == __file__)",
        "print(open('/dev/stdin').read())",
        "import sys, os; print(ascii(sys.stdin.buffer.read()), os.read(0, 9), len(sys.argv))",
        "out = open(1, 'w'); out.write('never closed')\ndef cycle(): pass",
        "import sys, io; sys.stdout = io.TextIOWrapper(sys.stdout.buffer); print('replaced')",
        "import atexit, threading, time\natexit.register(print, 'last')\n"
        "threading.Thread(target=lambda: (time.sleep(0.02), print('thread'))).start()",
        "class A:\n    def __del__(self): print('freed')\na = A()",
        "def f(n):\n    try: return f(n + 1)\n    except RecursionError: return n >= 998\nprint(f(0))",
        "from sys import *; setrecursionlimit(12)\ndef f(n): n and f(n - 1)\n"
        "f(9); print(getrecursionlimit())",
        "import sys; sys.setrecursionlimit(10**6)\ndef f(n): return n and 1 + f(n - 1)\nprint(f(10**5))",
        "import numpy as np; print(np.linalg.det(np.eye(3) * np.random.default_rng().integers(1, 2)))",
        "print('é'); exit()",
        "print(1); exit('why')",
        "import sys; print(1); sys.stdout.close(); sys.exit(256)",
        "import os; print('lost'); os._exit(0)",
        "import sys; print(sys.stdin.mode, sys.stdout.mode, sys.stdout.buffer.mode)",
        "import mmap; print(mmap.mmap(0, 0, access=mmap.ACCESS_READ).readline())",
        "from resource import *; setrlimit(RLIMIT_STACK, (getrlimit(RLIMIT_STACK)[1],) * 2); print(1)",
    ],
    ids=range(18),
)
def test_python_programs_end_as_under_python(plain, tmp_path, source):
    path = write(tmp_path / "solution.py", source)
    with write(tmp_path / "input", "5\n").open() as stdin:
        real = subprocess.run(
            [sys.executable, "-I", path], stdin=stdin, capture_output=True, encoding="utf-8"
        )
    trial = plain.run(Submission.from_path(path), text="5")
    assert (trial.comparisons[0].got, trial.result.verdict) == (
        real.stdout,
        "RE" if real.returncode else "AC",
    )


def test_flags_are_inherited_and_a_case_may_have_its_own(tmp_path):
    files = {
        "data/secret/test_group.yaml": "output_validator_args: [float_absolute_tolerance, '{{slack}}']",
        "data/secret/b.yaml": "output_validator_args: []\nhint: Be exact.",
    }
    source = "n = int(input()); print(2 * n + (n > 1) / 4 if n > 1 else 2)"
    [result] = judged(package(tmp_path, CURRENT + "constants: {slack: .5}", files), source)
    assert [case.verdict for case in result.cases] == ["AC", "AC", "WA"]
    assert result.message.endswith("Hint: Be exact.")


def test_arguments_files_and_included_code(tmp_path):
    files = {
        "data/secret/a.yaml": "args: [007, 1.50]",
        "data/secret/a.files/extra.txt": "given",
        "data/secret/a.ans": "007 1.50 given",
        "include/default/unused.py": "",
        "include/python3/tools.py": "TIMES = {{times}}",
    }
    source = """if True:
        import sys, tools
        open("scratch", "x").write("fresh for each case")
        print(*sys.argv[1:], open("extra.txt").read() if sys.argv[1:] else tools.TIMES * int(input()))"""
    config = CURRENT + "allow_file_writing: yes\nconstants: {times: 2}\nlanguages: [python3, rust]"
    with Judge(package(tmp_path, config, files)) as judge:
        assert judge.submit_source(source).verdict == "AC"
        with pytest.raises(InputError, match="Python only"):
            judge.submit_source("int main() {}", language="cpp")


def test_an_included_driver_is_the_program(tmp_path):
    files = {"include/python3/main.py": "import solution\nprint(solution.twice(int(input())))"}
    assert judged(package(tmp_path, "", files), "twice = lambda n: 2 * n")[0].verdict == "AC"


@pytest.mark.parametrize(
    ("body", "verdict", "said"),
    [
        ("want = got if flags == ['any', 'thing'] else want", "AC", ""),
        ("say('judgemessage.txt', 'Not even.')", "WA", "on sample/1: Not even."),
        ("sys.exit(0)", "JE", "status 0"),
        ("1 / 0", "JE", "ZeroDivisionError"),
        (SLOW, "JE", "limit is 300 ms"),
        ("open(sys.argv[2], 'a')", "JE", "PermissionError"),
        ("open(sys.argv[2].replace('sample/1', 'secret/a'))", "JE", "PermissionError"),
        ("def", "JE", "does not build"),
    ],
    ids=range(8),
)
def test_output_validators(tmp_path, body, verdict, said):
    config = "validation: custom\nvalidator_flags: any thing\nlimits: {validation_time: 0.3}"
    files = {"output_validators/check.py": validator(body), "output_validators/README": ""}
    [result] = judged(package(tmp_path, config, files), "print('odd')")
    assert result.verdict == verdict
    assert said in result.message


def test_a_legacy_group_chooses_its_validator(tmp_path):
    files = {
        "output_validators/exact.py": validator(""),
        "output_validators/lax.py": validator("want = got if flags in ([], ['any']) else None"),
        "data/sample/testdata.yaml": "output_validator_flags: lax",
        "data/secret/g1/testdata.yaml": "output_validator_flags: {name: lax, flags: any}",
    }
    [result] = judged(package(tmp_path, "validation: custom", files, GROUPED), "print(0)")
    assert [case.verdict for case in result.cases] == ["AC", "AC", "AC", "WA"]


def test_run(tmp_path):
    cli = Command(package(tmp_path), tmp_path)
    typed = cli("run", write(tmp_path / "a.py", RIGHT), "--input", "21").stdout
    assert ("42" in typed, "Accepted" in typed) == (True, False)
    [result] = cli.json("run", write(tmp_path / "a.py", wrong_on(3)), "--case", "secret/b", status=1)
    assert (result["verdict"], result["output"], result["expected"]) == ("WA", "no\n", "6\n")


def scores(result):
    return result.verdict, result.score, [group.score for group in result.groups]


def test_the_default_grader(tmp_path):
    files = {
        "data/testdata.yaml": "on_reject: continue\nrange: 0 100\ngrader_flags: ignore_sample",
        "data/secret/testdata.yaml": "grader_flags: first_error accept_if_any_accepted",
        "data/secret/g1/testdata.yaml": "on_reject: break\naccept_score: 30\ngrader_flags: sum min",
        "data/secret/g2/testdata.yaml": "accept_score: 70\nreject_score: 10\ngrader_flags: avg",
    }
    sources = RIGHT, wrong_on(1), wrong_on(2, 4), wrong_on(5), wrong_on(2, 4, 5, then="1 / 0")
    results = judged(package(tmp_path, "type: scoring", files, GROUPED), *sources)
    assert list(map(scores, results)) == [
        ("AC", 100, [30, 70]),
        ("AC", 100, [30, 70]),
        ("WA", 40, [0, 40]),
        ("AC", 70, [30, 40]),
        ("RE", 10, [0, 10]),
    ]
    assert [(group.name, group.max_score) for group in results[0].groups] == [
        ("secret/g1", 30),
        ("secret/g2", 70),
    ]
    assert "secret/g1/b" not in [case.name for case in results[2].cases]


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        (
            "test_group.yaml",
            "max_score: 30",
            "max_score: 70\nscore_aggregation: sum\nrequire_pass: secret/g1",
        ),
        (
            "testdata.yaml",
            "scoring: {score: 30}",
            "scoring: {score: 70, aggregation: sum, require_pass: [secret/g1]}",
        ),
    ],
    ids=["final", "draft"],
)
def test_the_scores_of_2025(tmp_path, name, first, second):
    files = {f"data/secret/g1/{name}": first, f"data/secret/g2/{name}": second}
    folder = package(tmp_path, CURRENT + "type: [scoring]", files, GROUPED)
    assert list(map(scores, judged(folder, RIGHT, wrong_on(1), wrong_on(4), wrong_on(3)))) == [
        ("AC", 100, [30, 70]),
        ("WA", 100, [30, 70]),
        ("WA", 65, [30, 35]),
        ("WA", 0, [0, 0]),
    ]


def test_a_scoring_package_needs_no_samples(tmp_path):
    folder = package(tmp_path, CURRENT + "type: scoring", data=cases(secret__a=2, secret__b=3))
    assert scores(*judged(folder, wrong_on(3))) == ("WA", 50, [])


def test_each_of_many_groups_may_require_all_before_it(tmp_path):
    names = [f"secret/g{number:02}" for number in range(20)]
    files = cases(sample__1=99) | {"data/secret/test_group.yaml": "require_pass: sample"}
    for number, name in enumerate(names):
        files |= cases(**{f"{name}/a": number})
        files[f"data/{name}/test_group.yaml"] = f"max_score: 5\nrequire_pass: {names[:number]}"
    results = judged(package(tmp_path, CURRENT + "type: scoring", data=files), wrong_on(18), wrong_on(99))
    assert list(map(scores, results)) == [("WA", 90, [5] * 18 + [0, 0]), ("WA", 0, [0] * 20)]


def test_of_two_files_of_settings_a_version_reads_its_own(tmp_path):
    files = {"data/secret/testdata.yaml": "accept_score: 3", "data/secret/test_group.yaml": "max_score: 50"}
    for version, score in ("", 7), (CURRENT, 50):
        assert judged(package(tmp_path, version + "type: scoring", files), RIGHT)[0].score == score


@pytest.mark.parametrize(
    ("config", "group", "body", "score"),
    [
        ("validation: custom score", "", "say('score.txt', got)", 12),
        ("validation: custom score", "", "say('score.txt', 'nan')", None),
        (CURRENT, "", "say('score_multiplier.txt', 0.5)", 50),
        (CURRENT, "score_aggregation: min", "say('score.txt', got)", 4),
        (CURRENT, "max_score: unbounded", "say('score.txt', got)", 10),
        (CURRENT, "max_score: unbounded", "", None),
        (CURRENT, "", "say('score.txt', 51)", None),
        (CURRENT, "", "say('score.txt', 1); want = want * (got == '2')", None),
        (CURRENT, "score_aggregation: pass-fail", "say('score.txt', 1)", None),
    ],
    ids=range(9),
)
def test_scores_from_a_validator(tmp_path, config, group, body, score):
    files = {"output_validators/check.py": validator(body), "data/secret/test_group.yaml": group}
    [result] = judged(package(tmp_path, f"type: scoring\n{config}", files), RIGHT)
    assert (result.verdict, result.score) == ("AC" if score else "JE", score)


def test_an_untidy_package_is_judged_and_left_as_it_was(tmp_path):
    litter = [
        "data/secret/.a.in.swp",
        "data/secret/a.in~",
        "data/secret/._a.in",
        "data/secret/#a.in#",
        "data/gen.py",
    ]
    files = dict.fromkeys(litter, "?") | {
        "data/secret/a.in": "2",
        "data/secret/a.ans": "4\r\n",
        "data/secret/x.ans": "",
    }
    folder = package(
        tmp_path, b"\xef\xbb\xbfname: {fr: Deux}\r\nlicense: mit\r\nsource_url:\r\nlimits:\r\n", files
    )
    for ending in "in", "ans":
        (folder / f"data/secret/c.{ending}").symlink_to(f"../sample/1.{ending}")
    before = sorted(folder.rglob("*"))
    done = Command(folder, tmp_path)("submit", write(tmp_path / "a.py", RIGHT), "--json")
    assert [case["name"] for case in json.loads(done.stdout)["cases"]] == [
        "sample/1",
        "secret/a",
        "secret/b",
        "secret/c",
    ]
    assert "x.ans" in done.stderr
    assert sorted(folder.rglob("*")) == before


def test_a_page_shows_nothing_of_a_secret_case(tmp_path):
    cli = Command(package(tmp_path, data=cases(sample__1=1, secret__a=43210)), tmp_path)
    for then in "print(n, file=__import__('sys').stderr); print(n)", "raise ValueError(n)":
        source = write(tmp_path / "a.py", f"n = int(input())\nif n > 1: {then}\nelse: print(2)")
        assert "43210" in cli("submit", source, "--html", "page.html", status=1).stdout
        page = (tmp_path / "page.html").read_text()
        assert "secret/a" in page
        assert "43210" not in page
        assert "86420" not in page


def test_another_machine_gets_all_that_decides_a_verdict(tmp_path):
    files = {
        "output_validators/v/check.py": validator(""),
        "data/secret/testdata.yaml": "on_reject: continue",
    }
    with Judge(package(tmp_path, "validation: custom", files, PLAIN, "0.7")) as judge:
        for name, content in judge.problems["twice"].files().items():
            write(tmp_path / "copy" / name, content if isinstance(content, bytes) else content.read_bytes())
        here = judge.submit_source(RIGHT)
    [there] = judged(tmp_path / "copy", RIGHT)
    assert (there.verdict, there.suite, there.revision) == ("AC", here.suite, here.revision)
