"""Many submissions: the command and the API."""

import csv
import gc
import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from helpers import edited, steps, write

from judge import InputError, Judge, Submission

MIXED = {
    "right": (steps(), "AC"),
    "wrong": (edited(steps(), "+ eps", "+ 2 * eps"), "WA"),
    "crash": (steps("gradients[0]"), "RE"),
    "torch": (steps(top="import torch"), "RV"),
    "broken": ("def adam_steps(", "CE"),
}
WRONG = steps("return weights")


def jsonl(path, codes, encoding="utf-8"):
    lines = (
        json.dumps({"id": name, "problem": "adam_steps", "code": code}) + "\r\n"
        for name, code in codes.items()
    )
    return write(path, "".join(lines).encode(encoding))


def verdicts(results):
    assert len({result["file"] for result in results}) == len(results)
    return {result["file"]: result["verdict"] for result in results}


@pytest.mark.parametrize(("jobs", "encoding"), [(1, "utf-8-sig"), (5, "utf-16")])
def test_verdicts_are_those_of_judging_each_alone(cli, judge, jobs, encoding):
    jsonl(cli.cwd / "all.jsonl", {name: code for name, (code, _) in MIXED.items()}, encoding)
    results = cli.json("submit", "all.jsonl", "--jobs", jobs, status=1)
    assert verdicts(results) == {name: verdict for name, (_, verdict) in MIXED.items()}
    for result in results:
        alone = judge.submit_source(MIXED[result["file"]][0])
        assert [(c["name"], c["verdict"]) for c in result["cases"]] == [
            (c.name, c.verdict) for c in alone.cases
        ]


def test_a_bad_line_gets_its_own_result(cli):
    bad = [
        "not json",
        "[1]",
        "[" * 100_000,
        '{"id": "no code"}',
        '{"id": 7, "code": "x", "problem": "sgd"}',
        '{"id": "rust", "code": "x", "language": "rust"}',
        '{"id": "\\ud800\\u0000/..", "code": "\\ud800"}',
        '{"code": "' + "x" * (9 << 20) + '"}',
    ]
    write(cli.cwd / "a.jsonl", "\n\n".join([*bad, json.dumps({"id": "last", "code": steps()})]))
    found = verdicts(cli.json("submit", "a.jsonl", "gone.py", "--csv", "a.csv", status=1))
    assert found.pop("last") == "AC"
    assert list(found.values()) == ["CE"] * (len(bad) + 1)
    assert {"a.jsonl:1", "no code", "7", "gone.py"} <= found.keys()


def test_a_class_folder(cli, root):
    for name, content in {
        "ada/my.py": steps(),
        "bo/my.py": WRONG,
        "cy/notes.txt": "",
        "ada/._my.py": "\0",
    }.items():
        write(cli.cwd / "class" / name, content)
    (cli.cwd / "class/cy/my.py").symlink_to(root / "solutions/adam_steps/reference.py")
    done = cli("submit", "class", "--csv", "grades.csv", status=1)
    assert done.stdout.split()[-15:] == [
        "problem",
        "AC",
        "WA",
        "CE",
        "total",
        "adam_steps",
        "1",
        "1",
        "0",
        "2",
        "(unknown)",
        "0",
        "0",
        "1",
        "1",
    ]
    assert "to a file outside" in done.stdout
    assert "cy/notes.txt" in done.stderr
    assert "cy/notes.txt" in (cli.cwd / "grades.csv").read_text()
    (cli.cwd / "empty").mkdir()
    assert "no submissions" in cli("submit", "empty", status=2).stderr


def test_no_cell_of_a_gradebook_is_a_formula(cli):
    names = ["=1+1", "+x", "-x", "@x", " =x", "\t=x", "\r=x", "a;=x", 'Zoë, "Z"']
    jsonl(cli.cwd / "a.jsonl", dict.fromkeys(names, WRONG))
    cli("submit", "a.jsonl", "--csv", "grades.csv", status=1)
    for delimiter in ";,":
        with open(cli.cwd / "grades.csv", encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file, delimiter=delimiter))
        assert len(rows) == 1 + len(names)
        assert not [cell for row in rows for cell in row if cell.strip().startswith(("=", "+", "-", "@"))]
    assert [names[-1], "adam_steps", "python", "WA", "0"] in [row[:5] for row in rows]


def test_a_false_start_keeps_the_gradebook(cli):
    grades = cli.cwd / "grades.csv"
    cli("submit", write(cli.cwd / "my.py", WRONG), "--csv", grades, status=1)
    last_week = grades.read_text()
    (cli.cwd / "empty").mkdir()
    for words in ["clas"], ["empty"], [write(cli.cwd / "my.py", WRONG), "--out", grades]:
        cli("submit", *words, "--csv", grades, status=2)
    assert [path.read_text() for path in cli.cwd.glob("grades*")] == [last_week]


def test_memory_and_descriptors_stay_flat(root):
    def held():
        gc.collect()
        return tracemalloc.get_traced_memory()[0], psutil.Process().num_fds()

    with Judge(root) as judge:
        judge.submit_source(steps())
        tracemalloc.start()
        try:
            batch = (Submission.from_source(f"{WRONG}#{n:>10000}") for n in range(250))
            early, late = [held() for n, _ in enumerate(judge.submit_many(batch)) if n in (40, 240)]
        finally:
            tracemalloc.stop()
    assert late[0] - early[0] < 200_000  # keeping each source would add 2 MB, and each result 0.3
    assert late[1] - early[1] <= 5 * judge.engine.runner.width  # what the runs in flight hold


def test_the_api_from_threads(root, judge):
    work = [*MIXED.values()] * 3
    with Judge(root, jobs=3) as shared, ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda each: shared.submit_source(each[0]).verdict, work)) == [
            v for _, v in work
        ]
    with pytest.raises(InputError, match="No such file"):
        judge.submit("gone.py")
