"""Contest programs and validators in the compiled languages, and as folders."""

import pytest
from helpers import require, write
from packages import CURRENT, RIGHT, judged, package

from judge import Judge
from judge.languages.registry import language_named

PROGRAMS = {
    "c": {"a.c": '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d", 2 * n); }'},
    "cpp": {
        "main.cc": '#include <cstdio>\n#include "t.h"\n'
        'int main() { int n; scanf("%d", &n); printf("%d", t(n)); }',
        "t.h": "int t(int);",
        "t.cc": "int t(int n) { return 2 * n; }",
    },
    "java": {
        "Twice.java": "public class Twice { public static void main(String[] a) {"
        " System.out.println(2 * new java.util.Scanner(System.in).nextInt()); } }"
    },
    "csharp": {
        "a.cs": "class P { static void Main() {"
        " System.Console.Write(2 * int.Parse(System.Console.ReadLine())); } }"
    },
    "python": {
        "__main__.py": "from token import t\nprint(t(int(input())))",
        "token.py": "t = lambda n: 2 * n",
    },
}


@pytest.mark.parametrize("language", PROGRAMS)
def test_languages(tmp_path, language):
    require(not language_named(language).missing_tools(), language)
    paths = [write(tmp_path / "program" / name, text) for name, text in PROGRAMS[language].items()]
    with Judge(package(tmp_path)) as judge:
        result = judge.submit(paths[0].parent if len(paths) > 1 else paths[0])
    assert (result.verdict, result.language) == ("AC", language), result.message


def test_a_validator_with_scripts_is_built_once(tmp_path):
    require(not language_named("c").missing_tools(), "c")
    files = {
        "output_validator/build": "#!/bin/sh\nset -e\ncc -o accept accept.c\necho $$ > built\nchmod +x run\n",
        "output_validator/accept.c": "int main() { return 43; }",
        "output_validator/run": '#!/bin/sh\ncd "$(dirname "$0")"\n'
        'python3 -c "print(input())" < built > "$3/judgemessage.txt"\n./accept\n',
    }
    first, second = judged(package(tmp_path, CURRENT, files), RIGHT, RIGHT)
    assert (first.verdict, first.reason) == ("WA", second.reason), first.message
    assert first.reason.isdigit()


def test_a_compiled_program_reads_its_included_files(tmp_path):
    require(not language_named("c").missing_tools(), "c")
    source = """#include <stdio.h>
        int main() { int n, k; scanf("%d", &n);
        fscanf(fopen("k.txt", "r"), "%d", &k); printf("%d", k * n); }"""
    with Judge(package(tmp_path, CURRENT, {"include/default/k.txt": "2"})) as judge:
        assert judge.submit_source(source, language="c").verdict == "AC"


JAVA = "class A {{ public static void main(String[] a) {{ {} }} }}"


@pytest.mark.parametrize(
    ("language", "source", "verdict"),
    [
        ("cpp", "#include <vector>\nstd::vector<char> v(1L << 46); int main() {}", "MLE"),
        ("java", JAVA.format("new Thread(() -> System.out.print(new long[1 << 26])).start();"), "MLE"),
        ("java", JAVA.format("System.exit(3);"), "RE"),
        ("csharp", "Console.Write(new long[1 << 26].Length);", "MLE"),
        ("csharp", "var all = new List<long[]>(); while (all.Count < 4000) all.Add(new long[8000]);", "MLE"),
        ("csharp", "throw new Exception();", "RE"),
    ],
    ids=range(6),
)
def test_memory_that_a_runtime_refuses(tmp_path, language, source, verdict):
    require(not language_named(language).missing_tools(), language)
    with Judge(package(tmp_path, "limits: {memory: 128}")) as judge:
        result = judge.submit_source(source, language=language)
    assert result.verdict == verdict, result.message
