"""Taking a function and what it depends on out of the code around it."""

import pytest

from judge.intake.notebooks import plain_python
from judge.intake.slicing import definitions, joined, needed
from judge.intake.statements import parse

# Each is cells in which f() gives 1, and in which whatever mentions `junk` must be left out.
DEPENDENCIES = {
    "last definition": ["def f(): junk", "def f(): return 1"],
    "helper mended later": ["def g(): junk", "def f(): return g()", "def g(): return 1"],
    "default from that time": ["A = 1", "def f(a=A): return a", "A = junk"],
    "called before it changed": ["A = 1\ndef g(): return A\nB = g()\nA = 2", "def f(): return B"],
    "built up": ["A = junk\nA = 0\nA += 1\nprint(A, junk)", "def f(): return A"],
    "filled": ["T = {}\nfor i in range(2):\n  T[i] = i\nT.update(a=0)", "def f(): return T[1] + T['a']"],
    "filled by a call": ["T = []\ndef fill(t): t.append(1)\nfill(T)", "def f(): return T[0]"],
    "set by a call": ["def start():\n  global A\n  A = 1\nstart()", "def f(): return A"],
    "only shown": ["T = [1]\ndef show(t): junk(t)\nshow(T)", "def f(): return T[0]"],
    "locals": ["a = b = c = junk", "def f(a=1):\n  b = [c for c in [a]]\n  return b[0]"],
    "closure": ["A = 1; b = junk", "def f():\n  b = 0\n  return (lambda: A + b)()"],
    "class": ["A = 1\nclass B: a = A\nclass C(B): pass\nC.b = 0", "def f(): return C.a + C.b"],
    "decorated": ["def d(g): return lambda: g() + 1", "@d\ndef f(): return 0"],
    "wrapped later": ["def f(): return 0", "def d(g): return lambda: g() + 1\nf = d(f)"],
    "another name": ["def f(): junk\ndef g(): return 1", "f = g"],
    "part of an import": [
        "import junk, math as m; from os import sep, junk",
        "def f(): return m.ceil(len(sep))",
    ],
    "submodules": ["import os.path\nimport xml.dom\nimport xml.sax", "def f(): return xml.dom and 1"],
    "star": ["from junk import *\nfrom math import *", "def f(): return int(sqrt(1))"],
    "optional import": ["try:\n  import absent as m\nexcept ImportError:\n  m = 1", "def f(): return m"],
    "module in use": ["import math\nmath.junk(1)", "def f(): return math.ceil(1)"],
    "setting": ["import decimal as d\nd.getcontext().prec = 28", "def f(): return 1"],
    "future": ["A = 1", "from __future__ import annotations\ndef f(a: B = A): return a"],
    "sweep": ["A = 1\ndef f(): return A", "for A in junk:\n  f()"],
    "plot": ["import junk as plt\nA = 1\ndef f(): return A", "for A in 2, 3:\n  plt.plot(A)"],
    "imported to compare": ["def f(): return 1", "from junk import f"],
    "broken cells": ["junk(", "A = 1", "A = junk +", "def f(): return A", "pip install junk"],
    "magics": ["%junk a'\n!junk \\\n  junk\nx = !junk\njunk?\nA = 3 \\\n  % 2", "def f(): return A"],
    "magic in a string": ['%junk\nA = """\n%b"""', "def f(): return len(A) - 2"],
    "timed": ["%time A = 1", "%%time\ndef f(): return A", "%%bash\nA=junk", "%%timeit\nA = junk"],
    "written to a file": [
        "%%writefile a.py\nA = 1\ndef f(): return A",
        "%%writefile b.py\nA = junk",
        "%%writefile a.txt\nf = junk",
        "from a import f",
    ],
    "indented cell": ["  A = 1\n  def f():\n    return A"],
    "wide characters": ["é = 'é'; A = 1; junk", "def f(): return A"],
}


@pytest.mark.parametrize("cells", DEPENDENCIES.values(), ids=DEPENDENCIES)
def test_what_a_function_depends_on(cells):
    statements = parse(("", 1, plain_python(cell, ["f"])) for cell in cells)
    code, _ = joined(needed(statements, definitions(statements, ["f"])))
    assert "junk" not in code
    exec(code, names := {})
    assert names["f"]() == 1
