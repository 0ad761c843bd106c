"""What a problem's own code tells solvers, read from its source without running it."""

import ast
import re
import textwrap
from pathlib import Path

from judge.errors import InputError
from judge.text import read_text


def skeleton(reference: Path, name: str, body: str = "...") -> str:
    """The function or class of that name, with its public methods. Each has only this body."""
    found = _definition(_parse(reference), name)
    if not isinstance(found, ast.ClassDef):
        return _stub(found, body) if found else f"def {name}(*arguments): {body}"
    methods = [node for node in found.body if isinstance(node, ast.FunctionDef)]
    stubs = (_stub(method, body) for method in methods if not re.match("_[^_]", method.name))
    return f"class {name}:\n" + textwrap.indent(("\n" if body == "..." else "\n\n").join(stubs), "    ")


def rules(path: Path) -> list[str]:
    """What a `check` asks for: its docstring, or else its complaints, or else the file's docstring."""
    if not path.exists() or not (check := _definition(tree := _parse(path), "check")):
        return []
    returned = (node.value for node in ast.walk(check) if isinstance(node, ast.Return) and node.value)
    complaints = [text for value in returned for text in _plain_strings(value)]
    text = ast.get_docstring(check) or "\n\n".join(complaints) or ast.get_docstring(tree) or ""
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph.strip()]


def says_all(path: Path) -> bool:
    """Whether `rules` can leave nothing out. A complaint that is put together as it runs cannot be shown."""
    if not (check := _definition(tree := _parse(path), "check")):
        return True
    returned = [node.value for node in ast.walk(check) if isinstance(node, ast.Return) and node.value]
    if ast.get_docstring(check) or not any(map(_plain_strings, returned)):
        return bool(ast.get_docstring(check) or ast.get_docstring(tree))
    return all(isinstance(leaf, ast.Constant) for value in returned for leaf in _branches(value))


def docstring(path: Path) -> str:
    tree = _parse(path)
    return " ".join(
        (ast.get_docstring(_definition(tree, "check") or tree) or ast.get_docstring(tree) or "").split()
    )


def _branches(node: ast.expr) -> list[ast.expr]:
    return _branches(node.body) + _branches(node.orelse) if isinstance(node, ast.IfExp) else [node]


def _plain_strings(node: ast.expr) -> list[str]:
    constants = (leaf.value for leaf in _branches(node) if isinstance(leaf, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def _stub(function: ast.FunctionDef, body: str) -> str:
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    decorators = "".join(f"@{each.id}\n" for each in function.decorator_list if isinstance(each, ast.Name))
    gap = " " if body == "..." else "\n    "
    return f"{decorators}def {function.name}({ast.unparse(function.args)}):{gap}{body}"


def _definition(tree: ast.Module, name: str) -> ast.FunctionDef | ast.ClassDef | None:
    found = [
        node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name
    ]
    return found[-1] if found else None


def _parse(path: Path) -> ast.Module:
    try:
        return ast.parse(read_text(path))
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
