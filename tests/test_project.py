"""The docs' examples and the Makefile."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import REPO, step, write

PAGES = [REPO / "README.md", *sorted(REPO.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)


def pattern(shown):
    """`...` stands for anything. Spacing and measured figures may differ."""
    words = re.sub(r"\b\d+ +(ms|MB)\b|\b\d+ +\d+$", "...", shown, flags=re.MULTILINE)
    return ".*".join(r"\s*".join(map(re.escape, part.split())) for part in words.split("..."))


@pytest.mark.full_suites
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text()], ids=lambda p: p.name
)
def test_examples(own_cli, page):
    cli = own_cli
    mistaken = (cli.root / "solutions/adam_step/wrong_answer/eps_under_root.py").read_text()
    for name, code in {
        "my.py": mistaken,
        "class/first/my.py": step(),
        "class/second/my.py": mistaken,
        "mean.py": "x = [*map(int, input().split())]\nprint(sum(x) / len(x))\n",
        "contest/mean/problem.yaml": "validator_flags: float_tolerance 1e-6\nlimits: {time_limit: 1}\n",
        **{f"contest/mean/data/{kind}/1.in": "1 2\n" for kind in ("sample", "secret")},
        **{f"contest/mean/data/{kind}/1.ans": "1.5\n" for kind in ("sample", "secret")},
    }.items():
        write(cli.cwd / name, code)
    for file, language, text in BLOCK.findall(page.read_text()):
        if file:
            write(cli.cwd / file, text)
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], cwd=cli.cwd, env=cli.env, check=True)
        elif language == "console":
            for command, _, shown in (example.partition("\n") for example in re.split(r"(?m)^\$ ", text)[1:]):
                done = subprocess.run(
                    command, shell=True, cwd=cli.cwd, env=cli.env, capture_output=True, text=True
                )
                assert done.returncode in (0, 1), done.stderr
                assert re.fullmatch(pattern(shown), done.stdout.strip(), re.DOTALL), (
                    f"{command}\n{done.stdout}"
                )


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([\w/.]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), file
            if anchor:
                assert f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower().replace(",", "")


def test_every_json_field_is_documented(cli):
    [result] = cli.json("submit", write(cli.cwd / "my.py", step("return")), status=1)
    page = (REPO / "docs/reference.md").read_text()
    assert [field for field in [*result, *result["cases"][0]] if f"`{field}`" not in page] == []


def test_make(own_cli):
    cli = own_cli
    for name in "Makefile", "pyproject.toml":
        shutil.copy(REPO / name, cli.root)
    environment = Path(sys.executable).parent.parent

    def make(*words):
        command = ["make", f"VENV={environment}", f"--old-file={environment}/.ready", *words]
        return subprocess.run(
            command, cwd=cli.root, env=cli.env, capture_output=True, text=True, check=True
        ).stdout

    assert make("testcases", "SEED=4").count("seed 4") == 2
    assert len(re.findall(r"(?m)^AC .*/reference.py", make("judge"))) == 2
    name = "it's $(my) `file`; é.py"
    write(cli.root / name, step())
    assert name in make("submit", f"FILE={name}", "PROBLEM=adam_step")


def test_the_judge_knows_nothing_of_its_two_problems():
    assert [path for path in (REPO / "judge").rglob("*.py") if "adam" in path.read_text().lower()] == []
