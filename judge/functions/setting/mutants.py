"""Small changes to a reference. One that still passes shows a gap in the suite, or changes nothing."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

OPERATORS: dict[type[ast.AST], list[type[ast.AST]]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.USub: [ast.UAdd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}


class Mutant(NamedTuple):
    line: int
    change: str
    source: str


def mutants(source: str) -> Iterator[Mutant]:
    tree = ast.parse(source)
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        function.returns = None
        for parameter in function.args.args:
            parameter.annotation = None
    parameters = {
        node: [parameter.arg for parameter in function.args.args]
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
    }
    # The wording of an error is not a part of the answer.
    wording = {inner for node in ast.walk(tree) if isinstance(node, ast.Raise) for inner in ast.walk(node)}
    for node in [node for node in ast.walk(tree) if node not in wording]:
        for field, value in _changes(node, parameters.get(node, [])):
            before, original = ast.unparse(node), getattr(node, field)
            setattr(node, field, value)
            after, changed = ast.unparse(node), ast.unparse(tree)
            setattr(node, field, original)
            if before != after:
                yield Mutant(getattr(node, "lineno", 0), f"{before}  →  {after}", changed)


def _changes(node: ast.AST, parameters: list[str]) -> Iterator[tuple[str, object]]:
    """Each field of the node that can be changed, with its new value."""
    match node:
        case (
            ast.BinOp(op=operator)
            | ast.AugAssign(op=operator)
            | ast.UnaryOp(op=operator)
            | ast.BoolOp(op=operator)
        ):
            yield from (("op", other()) for other in OPERATORS.get(type(operator), []))
        case ast.Compare(ops=[first, *rest]):
            yield from (("ops", [other(), *rest]) for other in OPERATORS.get(type(first), []))
        case ast.Constant(value=bool(value)):
            yield "value", not value
        case ast.Constant(value=int(value)):
            yield from (("value", value + step) for step in (1, -1))
        case ast.Constant(value=float(value)):
            yield from (("value", float(f"{other:.12g}")) for other in (value * 0.99, value * 10 or 1))
        case ast.Name(id=name, ctx=ast.Load()) if name in parameters:  # a neighbouring argument in its place
            index = parameters.index(name)
            yield from (("id", other) for other in parameters[max(index - 1, 0) : index + 2])
        case ast.Call(args=[first, second, *rest]):
            yield "args", [second, first, *rest]
        case ast.Tuple(elts=[*rest, first, second], ctx=ast.Load()):
            yield "elts", [*rest, second, first]
