"""Small contest packages for the tests. The problem is to print twice the number that is read."""

import textwrap

from helpers import write

from judge import Judge

RIGHT = "print(2 * int(input()))\n"
SLOW = "import time\nwhile time.process_time() < 5: pass\n"
CURRENT = "problem_format_version: 2025-09\n"


def wrong_on(*numbers, then="print('no')"):
    return f"n = int(input())\nif n in {numbers}:\n{textwrap.indent(then, '    ')}\nelse:\n    print(2 * n)\n"


def cases(**numbers):
    """`secret__a=2` is the case secret/a, whose input is 2."""
    files = {}
    for key, number in numbers.items():
        name = f"data/{key.replace('__', '/')}"
        files |= {f"{name}.in": f"{number}\n", f"{name}.ans": f"{2 * number}\n"}
    return files


PLAIN = cases(sample__1=1, secret__a=2, secret__b=3)
GROUPED = cases(sample__1=1, secret__g1__a=2, secret__g1__b=3, secret__g2__a=4, secret__g2__b=5)


def package(folder, config="", files=None, data=PLAIN, time_limit="2"):
    """A file given as None is left out."""
    everything = {"problem.yaml": config, ".timelimit": time_limit, **data, **(files or {})}
    for name, content in everything.items():
        if content is not None:
            write(folder / "twice" / name, content)
    return folder / "twice"


def validator(body):
    """An output validator in Python, with `got`, `want`, `flags` and `say(file, text)`."""
    return (
        "import sys\n"
        "got, want, flags = sys.stdin.read().strip(), open(sys.argv[2]).read().strip(), sys.argv[4:]\n"
        "def say(name, text): open(sys.argv[3] + name, 'w').write(str(text))\n"
        f"{textwrap.dedent(body)}\n"
        "sys.exit(42 if got == want else 43)\n"
    )


def judged(folder, *sources):
    with Judge(folder, jobs=2) as judge:
        return [judge.submit_source(source) for source in sources]
