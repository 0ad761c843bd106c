"""Generated files on disk."""

import hashlib
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import edited, wait_for, write

from judge import Judge


def load(cli):
    with Judge(cli.root) as judge:
        return judge.problems["adam_steps"].suite()


def inputs(suite):
    return {case.name: case.input_hash() for case in suite.cases}


def contents(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in folder.iterdir()}


@pytest.fixture
def folder(own_cli):
    return own_cli.root / "testcases/adam_steps"


def test_numpy_opens_a_case_without_pickle(root):
    record = np.load(root / "testcases/adam_steps/generated/sample-1.npy", allow_pickle=False)
    assert record["gradients"].tolist() == [[2.0]]
    assert record["expected.0"] == pytest.approx([0.9])


def test_a_seed_stays_in_force(own_cli):
    zero = load(own_cli)
    own_cli("generate", "adam_steps", "--seed", 7)
    seven = load(own_cli)
    assert (seven.seed, seven.hash == zero.hash) == (7, False)
    assert "seed 7" in own_cli("generate", "adam_steps").stdout
    own_cli("generate", "adam_steps", "--seed", 0)
    assert load(own_cli).hash == zero.hash


def flip_last_byte(path):
    data = path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


DAMAGE = {
    "missing file": lambda generated: (generated / "spike-1.npy").unlink(),
    "missing folder": shutil.rmtree,
    "one bit": lambda generated: flip_last_byte(generated / "full-size-1.npy"),
    "swapped": lambda generated: shutil.copy(generated / "spike-1.npy", generated / "spike-2.npy"),
    "not a manifest": lambda generated: write(generated / "manifest.json", "[1]"),
    "edited manifest": lambda generated: write(
        generated / "manifest.json", edited((generated / "manifest.json").read_text(), "true", "false")
    ),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_is_repaired_with_the_seed_in_force(own_cli, folder, damage):
    write(folder / "seed.txt", "5")
    load(own_cli)
    before = contents(folder / "generated")
    damage(folder / "generated")
    assert load(own_cli).seed == 5
    assert contents(folder / "generated") == before


def test_only_the_judges_own_files_are_replaced(own_cli, folder, tmp_path):
    (folder / "generated").rename(tmp_path / "elsewhere")
    (folder / "generated").symlink_to(tmp_path / "elsewhere")
    backup = write(folder / "generated.old/notes.txt", "mine")
    for seed in 4, 5:
        own_cli("generate", "adam_steps", "--seed", seed)
    assert (load(own_cli).seed, (folder / "generated").is_symlink(), backup.exists()) == (5, True, True)
    stray = write(folder / "generated/notes.txt", "mine")
    assert "did not write" in own_cli("generate", "adam_steps", status=2).stderr
    assert stray.exists()


def test_a_changed_reference_changes_the_answers(own_cli):
    reference = own_cli.root / "solutions/adam_steps/reference.py"
    write(reference, edited(reference.read_text(), "w -=", "w +="))
    assert "disagrees with the reference" in own_cli("submit", reference, status=2).stderr


def test_adding_a_family_changes_no_other_case(own_cli, folder):
    before = inputs(load(own_cli))
    added = "@family()\ndef added(rng):\n    return run(rng, 2, 2)\n\n\n@family(1, 3)"
    write(folder / "generator.py", edited((folder / "generator.py").read_text(), "@family(1, 3)", added))
    after = inputs(load(own_cli))
    assert after.pop("added-1")
    assert after == before


def test_concurrent_regeneration_leaves_one_whole_suite(own_cli, folder):
    written = contents(folder / "cases")
    writers = [own_cli.start("generate", "adam_steps", "--seed", seed) for seed in (1, 2, 3)]
    seen = {}
    while any(writer.poll() is None for writer in writers):
        suite = load(own_cli)
        assert seen.setdefault(suite.seed, inputs(suite)) == inputs(suite)
        time.sleep(0.05)
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    assert load(own_cli).seed in (1, 2, 3)
    assert contents(folder / "cases") == written


def test_a_killed_regeneration_leaves_the_old_suite(own_cli, folder):
    before = contents(folder / "generated")
    # Holds the writer up after a few files, so that the kill surely lands among them.
    stall = """
import pathlib, sys, time, judge.cli
original = pathlib.Path.write_bytes
pathlib.Path.write_bytes = lambda path, data: time.sleep(20) if "spike" in path.name else original(path, data)
judge.cli.main()
"""
    writer = subprocess.Popen(
        [sys.executable, "-c", stall, "generate", "adam_steps", "--seed", "9"], env=own_cli.env
    )
    wait_for(lambda: any(folder.glob("generated.judge-new/*.npy")))
    writer.kill()
    writer.wait()
    assert contents(folder / "generated") == before
    assert load(own_cli).seed == 0
    own_cli("generate", "adam_steps")
    assert not (folder / "generated.judge-new").exists()
