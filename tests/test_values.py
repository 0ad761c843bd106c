"""Problems with plain values, a checker or a driver."""

import json
import math
import shlex

import numpy as np
import pytest
from helpers import Command, problem_set, write
from hypothesis import given
from hypothesis import strategies as st

from judge import InputError, Judge, Random
from judge.functions.literals import Literal
from judge.functions.plain import pieces
from judge.languages.python.values import Plain, pack
from judge.languages.wire import read_reply

ECHO = {
    "problem.toml": """function = "echo"
arguments = [{ name = "x", type = "value" }, { name = "mode", type = "value", default = "same" }]
outputs = [{ name = "tree", type = "value" }]""",
    "cases/sample-1.txt": r"""x = {"left": [1, 2.5, 0.25, None], 7: (True, "a # −\n Output: 'b'"),
  "big": 100000000000000000000000, "odd": [nan, -inf], "keys": {nan: 1, True: 2},
  "rows": np.array([[1.0, 2.0]])}""",
    "cases/none.txt": "x = null, mode = 'other'\nOutput: None",
    "reference.py": "def echo(x, mode='same'): return x",
}
SIGN = {
    "problem.toml": """function = "unit"
arrays_as = "numpy"
fair_forms = ["first_positive.py"]
limits = { time_ms = 100 }
arguments = [{ name = "x", shape = [3], min = -9, max = 9 }]
outputs = [{ name = "direction", shape = [3] }]""",
    "generator.py": "from judge import family\n@family(1, 2, 3)\n"
    "def any(rng, _): return {'x': rng.signs(3) * rng.uniform(1, 9, 3)}",
    "reference.py": "def unit(x): return x / (x @ x) ** 0.5",
    "accepted/first_positive.py": "def unit(x): return x / (x @ x) ** 0.5 * (1 if x[0] > 0 else -1)",
}
CHECKER = '''
def check(arguments, got, expected):
    """Either sign will do."""
    assert set(arguments) == {"x"}
    if min(abs(got - expected).max(), abs(got + expected).max()) > 1e-6:
        return "direction is not along x"
'''
COUNTER = {
    "problem.toml": """function = "Counter"
arguments = [{ name = "amounts", type = "int", shape = ["n"] }, { name = "start", type = "int", default = 5 }]
outputs = [{ name = "totals", type = "int", shape = ["k"] }]
dimensions = { n = { max = 9 }, k = {} }""",
    "driver.py": "def drive(solution, amounts, start):\n"
    "    counter = solution(start)\n    return [counter.add(amount) for amount in amounts]",
    "constraints.py": "def check(amounts, start): return None if all(amounts) else 'no amount is zero'",
    "cases/sample-1.txt": "amounts = [4, 2, 3]\nOutput: [9, 11, 14]",
    "reference.py": "class Counter:\n    def __init__(self, start: int = 0): self._total = start\n"
    "    def add(self, amount):\n        self._total += amount\n        return self._total",
}


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    root = problem_set(
        tmp_path_factory.mktemp("set"), echo=ECHO, unit=SIGN | {"checker.py": CHECKER}, count=COUNTER
    )
    with Judge(root, jobs=1) as judge:
        yield judge


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("x = dict(reversed(x.items()))", None),
        ("x['left'][1] += 1e-7; x['left'][0] = 1.0", None),
        ("x[7] = list(x[7]); x['rows'] = [(np.float32(1), np.int8(2))]", None),
        ("x['left'][2] += 1e-5", 'tree["left"][2] is off\n  got 0.25001  expected 0.25'),
        ("x['left'][3] = 0", 'tree["left"][3] is a number, but should be None'),
        ("x['left'].pop()", 'tree["left"] has length 3, but should have length 4'),
        ("x[7] = 1, x[7][1]", "tree[7][0] is a number, but should be a bool"),
        ("x['7'] = x.pop(7)", "tree lacks the key 7"),
        ("x['keys'] = {True: 2, float('nan'): 1}", None),
        ("x['keys'] = {1: 2, float('nan'): 1}", 'tree["keys"] lacks the key True'),
        ("x['more'] = 1", 'tree has the key "more"'),
        ("x['big'] += 1", 'tree["big"] is off'),
        ("x['big'] = float(x['big'])", 'tree["big"] is off'),
        ("x['big'] = 10**5000", 'tree["big"] is off'),
        ("x['odd'][0] = 0.0", 'tree["odd"][0] is off'),
        ("x['odd'][1] *= -1", 'tree["odd"][1] is off'),
        ("x['rows'][0, 1] = np.nan", 'tree["rows"][0][1] is off'),
        ("x['left'] = {1}", 'tree["left"] is an object of type set'),
        ("x['left'].append(x)", "nested over 100 deep"),
        ("x['left'] = np.empty((10**9, 0))", "far too large"),
        ("x['left'] = 'x' * 17_000_000", "far too large"),
    ],
)
def test_comparing(judge, change, message):
    result = judge.submit_source(
        f"import numpy as np\ndef echo(x, mode=0):\n    if x: {change}\n    return x"
    )
    assert result.verdict == ("WA" if message else "AC"), result.message
    assert (message or "") in result.message


def test_a_value_is_shrunk_and_typed_back(judge, tmp_path):
    cli = Command(judge.root, tmp_path)
    write(tmp_path / "my.py", "def echo(x, mode=0): return x and {str(key): each for key, each in x.items()}")
    [result] = cli.json("submit", "my.py", "--explain", status=1)
    assert (result["typed_input"], result["counterexample"]) == ("x = {7: ()}", {"x": {"7": []}})
    assert shlex.quote(result["typed_input"]) in cli("submit", "my.py", status=1).stdout
    assert 'got       {"7": ()}' in cli("run", "my.py", "--input", "x = {7: ()}", status=1).stdout
    [odd] = cli.json("run", "my.py", "--input", "x = {'a': NaN}")
    assert odd["output"] == {"tree": {"a": "nan"}}
    assert (
        "with any text in quotes, in x" in cli("run", "my.py", "--input", "x = [open('f')]", status=2).stderr
    )


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ("-u", None),
        ("list(u)", None),
        ("u * 2", "not along x"),
        ("u[:2]", "has size 2, but must have 3"),
        ("u * np.nan", "NaN"),
    ],
)
def test_a_checker_sees_only_what_is_declared(judge, returned, message):
    result = judge.submit_source(
        f"import numpy as np\ndef unit(x):\n    u = x / np.hypot.reduce(x)\n    return {returned}"
    )
    assert result.verdict == ("WA" if message else "AC")
    assert (message or "") in result.message


@pytest.mark.parametrize("fault", ["1 / 0", "time.sleep(30)", "return True"])
def test_a_failing_checker_is_the_judges_fault(tmp_path, fault):
    checker = f"import time\ndef check(arguments, got, expected):\n    if not got.any(): {fault}"
    with Judge(problem_set(tmp_path, unit=SIGN | {"checker.py": checker})) as judge:
        result = judge.submit_source("def unit(x): return x * 0")
        assert (result.verdict, result.score, "checker.py" in result.message) == ("JE", None, True)
        assert judge.submit_source(SIGN["reference.py"]).verdict == "AC"


def test_several_right_answers_need_a_checker(judge, tmp_path):
    report = Command(problem_set(tmp_path, unit=SIGN), tmp_path)("verify", status=1).stdout
    assert "disagree grossly" in report
    assert "checker.py" in report
    assert judge.verify("unit").faults == []


def test_draws_that_are_often_unfair_fail_verify(tmp_path):
    loose = {"accepted/first_positive.py": "def unit(x): return x / (x @ x) ** 0.5 + 1e-8 * (x[0] > 0)"}
    assert (
        "thrown away"
        in Command(problem_set(tmp_path, unit=SIGN | loose), tmp_path)("verify", status=1).stdout
    )


def test_a_driver(judge):
    assert judge.submit_source(COUNTER["reference.py"]).verdict == "AC"
    forgetful = judge.submit_source(COUNTER["reference.py"].replace("+=", "= 5 +"), explain=True)
    assert (forgetful.verdict, forgetful.counterexample["amounts"]) == ("WA", [1, 1])
    assert "no attribute 'add'" in judge.submit_source("class Counter(int): pass").message
    starter = judge.starter("count")[1]
    assert "def __init__(self, start=0):" in starter
    assert "_total" not in starter
    assert judge.submit_source(starter).reason == "NotImplementedError"


def test_a_driver_is_confined(tmp_path):
    secret = write(tmp_path / "secret", "x")
    peeking = {"driver.py": COUNTER["driver.py"] + f" + [len(open({str(secret)!r}).read())][1:]"}
    with Judge(problem_set(tmp_path / "set", count=COUNTER | peeking)) as judge:
        assert "PermissionError" in judge.submit_source(COUNTER["reference.py"]).message


def test_statements_say_what_the_problems_code_asks_for(judge):
    count, unit = (judge.problems[name].statement() for name in ("count", "unit"))
    assert "- no amount is zero" in count
    assert "- `k` is" not in count
    assert "Either sign will do." in unit
    assert "The size of `x` is `3`." in unit
    assert "3 to 3" not in unit


def test_values_are_for_python(tmp_path):
    declared = ECHO | {"problem.toml": ECHO["problem.toml"] + '\nlanguages = ["python", "cpp"]'}
    with (
        Judge(problem_set(tmp_path, echo=declared)) as judge,
        pytest.raises(InputError, match="Python alone"),
    ):
        judge.submit_source(ECHO["reference.py"])


def test_normal_numbers():
    drawn = Random("key").normal(3, 2, (200, 500))
    assert (drawn.mean(), drawn.std()) == pytest.approx((3, 2), abs=0.03)
    assert np.mean(abs(drawn - 3) > 4) == pytest.approx(math.erfc(2**0.5), abs=0.003)
    assert isinstance(Random("key").normal(), float)


keys = st.none() | st.booleans() | st.integers() | st.text()
arrays = st.lists(st.floats(), min_size=1).map(np.array) | st.lists(st.booleans(), min_size=1).map(np.array)
values = st.recursive(
    keys | st.floats() | arrays,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner),
    max_leaves=8,
)


@given(values)
def test_a_value_survives_packing_and_typing(value):
    text = "".join(pieces(value))
    assert "".join(pieces(Plain(pack(value)).value)) == text
    assert repr(Literal(text, 0).read()) == repr(value)


@given(st.text())
def test_a_json_string_reads_as_json_does(text):
    assert Literal(json.dumps(text), 0).read() == text


COUNTS = [n.to_bytes(4, "little") for n in (0, 1, 2, 8, 2**32 - 1)]
fragments = st.sampled_from([*(bytes([tag]) for tag in b"NTFifsltdaLb"), *COUNTS]) | st.binary(max_size=8)


@given(st.lists(fragments, max_size=12).map(b"".join))
def test_any_bytes_are_a_value_or_nothing(data):
    reply = read_reply(b"values\nvalue %d\n%b" % (len(data), data), 1, [0])
    assert reply.kind == "nothing" or reply.values[0].data == data


@pytest.mark.parametrize(
    "data",
    [
        (b"l" + COUNTS[1]) * 100_000,
        b"l" + COUNTS[-1] + b"N" * 2_000_000,
        b"af" + COUNTS[2] + COUNTS[-1] + COUNTS[0],
        b"d" + (9999).to_bytes(4, "little") + b"".join(pack(n * (2**61 - 1)) + b"N" for n in range(9999)),
        b"af" + COUNTS[0] + bytes(8),
    ],
    ids=["deep", "long", "empty rows", "one hash", "no axes"],
)
def test_what_would_be_costly_or_is_never_packed_is_not_unpacked(data):
    assert read_reply(b"values\nvalue %d\n%b" % (len(data), data), 1, [0]).kind == "nothing"


def test_an_argument_whose_default_is_none(tmp_path):
    files = {
        "problem.toml": """function = "cut"
arguments = [{ name = "x", shape = [2] }, { name = "end", type = "value", optional = true }]
outputs = [{ name = "y", type = "value", numpy_array = true }]""",
        "cases/a.txt": "x = [1, 2]\nOutput: [1, 2]",
        "reference.py": "import numpy as np\ndef cut(x, end=None): return np.array(x[:end])",
    }
    with Judge(problem_set(tmp_path, cut=files)) as judge:
        assert "def cut(x, end=None)" in judge.starter("cut")[1]
        assert judge.submit_source(files["reference.py"]).verdict == "AC"
        assert judge.submit_source(files["reference.py"].replace("None", "1")).verdict == "WA"
        assert "must be a NumPy array" in judge.submit_source("def cut(x): return x").message


def test_the_order_of_a_set_is_the_same_every_time_and_fails_verify(tmp_path):
    files = {
        "problem.toml": 'function = "unique"\narguments = [{ name = "x", type = "value" }]\n'
        'outputs = [{ name = "y", type = "value" }]',
        "cases/a.txt": "x = 'the quick brown fox jumps'",
        "constraints.py": "def check(x):\n    if not x: return 'not empty'\n    if x == ' ': return f'{x}!'",
        "reference.py": "def unique(x): return list(set(x))",
    }
    cli = Command(problem_set(tmp_path, unique=files), tmp_path)
    report = cli("verify", status=1).stdout
    assert "gave another answer" in report
    assert "rules that the statement lacks" in report
    cli("submit", tmp_path / "solutions/unique/reference.py")
