"""The machine's own limits and settings are never held against a solution, and open nothing to it."""

import ctypes
import multiprocessing
import resource
import shutil
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from helpers import JUDGE, require, step, steps, write

from judge import Judge
from judge.sandbox import kernel


def under(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


@pytest.mark.parametrize(
    ("kind", "most", "code", "verdict"),
    [
        (resource.RLIMIT_FSIZE, 2000 << 10, step(), "JE"),
        (resource.RLIMIT_FSIZE, 2000 << 10, steps("print('x' * (3 << 20))"), "JE"),
        (resource.RLIMIT_AS, 900 << 20, steps("np.zeros(1000 << 17)"), "JE"),
        (resource.RLIMIT_AS, 900 << 20, steps("1 / 0"), "RE"),
        (resource.RLIMIT_AS, 900 << 20, steps(), "AC"),
        (resource.RLIMIT_AS, 900 << 20, steps("ctypes.string_at(0)", top="import ctypes"), "RE"),
        (resource.RLIMIT_FSIZE, 2000 << 10, steps("np.empty(1 << 34)"), "MLE"),
        (resource.RLIMIT_FSIZE, 2000 << 10, steps("os._exit(3)", top="import os"), "RE"),
    ],
    ids=["input", "prints", "reserves", "raises", "fits", "crashes", "another limit", "exits"],
)
def test_a_limit_below_what_a_run_may_use(cli, kind, most, code, verdict):
    write(cli.cwd / "my.py", code)
    [result] = cli.json("submit", "my.py", status=None, preexec_fn=under(kind, most))
    assert result["verdict"] == verdict, result["message"]
    assert ("ulimit" in result["message"]) == (verdict == "JE")


def test_runs_do_not_compete_for_threads(root):
    script = f"import judge\nwith judge.Judge({str(root)!r}, jobs=8) as j: print(j.engine.runner.width)"
    command = [Path(JUDGE).with_name("python"), "-c", script]
    assert subprocess.check_output(command, preexec_fn=under(resource.RLIMIT_NPROC, 1100)) == b"2\n"


def test_a_folder_of_libraries_opens_only_its_libraries(cli, tmp_path):
    loaded = [Path(each.path) for each in psutil.Process().memory_maps() if "/libm.so" in each.path]
    require(loaded, "a shared libm")
    secret = write(tmp_path / "home/secret", "secret")
    shutil.copy(loaded[0], secret.with_name("libm.so.6"))
    write(
        cli.cwd / "my.py", steps(f"open({str(secret.with_name('libm.so.6'))!r}, 'rb')\nopen({str(secret)!r})")
    )
    [result] = cli.json("submit", "my.py", status=1, env={"LD_LIBRARY_PATH": str(secret.parent)})
    assert result["reason"].startswith("PermissionError")
    assert result["reason"].endswith("secret'")


def test_page_tables_count_as_memory(judge):
    touch = """
kept = mmap.mmap(-1, 90_000 << 21, mmap.MAP_PRIVATE, mmap.PROT_READ)
kept[:: 1 << 21]"""
    result = judge.submit_source(steps(touch, top="import mmap"))
    assert result.verdict == "MLE", result.message


def test_a_stale_errno_is_not_taken_for_a_fault():
    ctypes.set_errno(38)
    assert kernel.landlock_version() > 0


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_closing_does_not_wait_for_a_forked_pool(root):
    with Judge(root) as judge:
        judge.submit_source(steps("return weights"))
        fork = multiprocessing.get_context("fork").Process(target=time.sleep, args=[30])
        fork.start()
    assert fork.is_alive()
    fork.kill()
    fork.join()


def test_standard_output_is_closed_or_unread(cli):
    write(cli.cwd / "my.py", steps())
    closed = subprocess.run(
        f"{JUDGE} submit my.py >&-", shell=True, cwd=cli.cwd, env=cli.env, capture_output=True
    )
    assert (closed.returncode, closed.stderr) == (0, b"")
    process = cli.start("submit", *["my.py"] * 9, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)
