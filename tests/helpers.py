import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest

REPO = Path(__file__).resolve().parent.parent
JUDGE = str(Path(sys.executable).with_name("judge"))

STEP = """\
import numpy as np
{top}
def adam_step(param, grad, m, v, t, lr=0.001, beta1=0.9, beta2=0.999, eps=1e-8):
{before}
    w, g, m, v = (np.asarray(x, dtype=float) for x in (param, grad, m, v))
    m = beta1 * m + (1 - beta1) * g
    v = beta2 * v + (1 - beta2) * g * g
    m_hat = m / (1 - beta1**t)
    v_hat = v / (1 - beta2**t)
    w = w - lr * m_hat / (np.sqrt(v_hat) + eps)
{after}
    return w, m, v
"""
STEPS = """\
import numpy as np
{top}
def adam_steps(gradients, weights, lr, beta1, beta2, eps):
{before}
    w = np.array(weights, dtype=float)
    m = v = np.zeros_like(w)
    for t, g in enumerate(np.asarray(gradients, dtype=float), 1):
        m = beta1 * m + (1 - beta1) * g
        v = beta2 * v + (1 - beta2) * g * g
        m_hat = m / (1 - beta1**t)
        v_hat = v / (1 - beta2**t)
        w = w - lr * m_hat / (np.sqrt(v_hat) + eps)
{after}
    return w
"""
WORK = """
import time
def work(ms):
    end = time.thread_time() + ms / 1000
    x = 1.5
    while time.thread_time() < end:
        x = x * 0.5 + 2.5 - x / 3 + x * x * 1e-9
"""
SAMPLE = "param == [1.0, 2.0]"  # true on the first case only, for what would be slow on all of them


def step(before="", after="", top="", template=STEP):
    """A correct solution with these lines added."""
    inside = {name: textwrap.indent(text, "    ") for name, text in (("before", before), ("after", after))}
    return template.format(top=top, **inside)


def steps(before="", after="", top=""):
    return step(before, after, top, STEPS)


def edited(text, *pairs):
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def copy_problem_set(target):
    for part in "testcases", "solutions":
        ignore = shutil.ignore_patterns("generated*", "seed.txt*", "__pycache__")
        shutil.copytree(REPO / part, target / part, ignore=ignore)
    return target


def problem_set(root, /, **problems):
    """Each problem is its files by name. The declaration and the statement get their usual parts."""
    blocks = "".join(f"<!-- {name} -->\n<!-- end -->\n" for name in ("signature", "constraints", "judging"))
    for problem, files in problems.items():
        declaration = f'format = 1\ntitle = "{problem}"\n{files["problem.toml"]}\n'
        for name, text in ({"statement.md": blocks} | files | {"problem.toml": declaration}).items():
            is_solution = name.startswith(("reference.", "accepted/", "wrong_answer/"))
            write(root / ("solutions" if is_solution else "testcases") / problem / name, text)
    return root


def require(condition, what):
    if not condition:
        (pytest.fail if os.environ.get("NO_SKIPS") else pytest.skip)(f"needs {what}")


class Command:
    """The real `judge`, on one problem set and in one folder."""

    def __init__(self, root, cwd):
        self.root, self.cwd = root, cwd
        self.env = os.environ | {
            "JUDGE_ROOT": str(root),
            "PATH": f"{Path(JUDGE).parent}:{os.environ['PATH']}",
        }

    def __call__(self, *words, status=0, env=None, **options):
        options.setdefault("input", "")
        done = subprocess.run(
            [JUDGE, *map(str, words)],
            cwd=self.cwd,
            env=self.env | (env or {}),
            capture_output=True,
            text=True,
            **options,
        )
        assert status is None or done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *words, **options):
        return [json.loads(line) for line in self(*words, "--json", **options).stdout.splitlines()]

    def start(self, *words, **options):
        options.setdefault("stdout", subprocess.DEVNULL)
        return subprocess.Popen([JUDGE, *map(str, words)], cwd=self.cwd, env=self.env, **options)


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return value


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
