"""Translate the expressions of an endpoint function into data. Nothing here is evaluated."""

import ast
from collections.abc import Collection
from typing import Any

from domains.model import Binding, Cell, Each, Fields, Items, Joined, Position, Shape, WholeRow
from domains.tools.rest import REPEATED_PLACEHOLDER
from vakra_common.errors import shorten

# Variables are replaced by these names, which no Python source can spell.
ALL_ROWS = "<rows>"
ROW = "<row>"
_POSITION = "<position>"

Variables = dict[str, ast.expr]


class Unsupported(Exception):
    """Code that has no equivalent as data."""

    def __init__(self, node: ast.AST) -> None:
        code = shorten(ast.unparse(node).partition("\n")[0], 80)
        super().__init__(f"the importer cannot read `{code}` as data.")


def literal(node: ast.expr) -> Any:
    """The value of a JSON literal."""
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items):
            return [literal(item) for item in items]
        case ast.Dict():
            return {key: literal(value) for key, value in _entries(node)}
    raise Unsupported(node)


def text(node: ast.expr | None) -> str:
    match node:
        case ast.Constant(value=str(value)):
            return value
    raise Unsupported(node or ast.Constant(None))


def read_sql(node: ast.expr) -> str:
    match node:
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return read_sql(left) + read_sql(right)
        case ast.Call(  # ",".join(["?"] * len(items))
            func=ast.Attribute(value=ast.Constant(value="," | ", "), attr="join"),
            args=[ast.BinOp(left=ast.List(elts=[ast.Constant(value="?")]), op=ast.Mult())],
        ):
            return REPEATED_PLACEHOLDER
    return text(node)


def read_bindings(node: ast.expr, parameters: Collection[str], known: Variables) -> list[Binding]:
    """What a sequence of values binds, in order."""

    def of_sequence(node: ast.expr) -> list[Binding]:
        match _resolve(node, known):
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return [binding for item in items for binding in of_item(item)]
            case ast.Call(func=ast.Name(id="tuple" | "list"), args=[inner]):
                return of_sequence(inner)
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return of_sequence(left) + of_sequence(right)
            case ast.ListComp(
                elt=ast.Call(func=ast.Name(id="int"), args=[ast.Name(id=used)]),
                generators=[ast.comprehension(target=ast.Name(id=item), iter=source, ifs=[])],
            ) if used == item:
                return [Binding(parameter=split_parameter(source), split="integer")]
            case other:
                return [Binding(parameter=split_parameter(other), split="string")]

    def split_parameter(node: ast.expr) -> str:
        match node:
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id=name), attr="split"),
                args=[ast.Constant(value=",")],
            ) if name in parameters:
                return name
        raise Unsupported(node)

    def of_item(node: ast.expr) -> list[Binding]:
        match _resolve(node, known):
            case ast.Starred(value=inner):
                return of_sequence(inner)
            case ast.Name(id=name) if name in parameters:
                return [Binding(parameter=name)]
            case other:
                return [Binding(template=template(other))]

    def template(node: ast.expr) -> str:
        match node:
            case ast.Name(id=name) if name in parameters and name not in known:
                return f"{{{name}}}"
            case ast.BinOp(left=left, op=ast.Add(), right=right) if _has_text(node):
                return template(left) + template(right)
            case ast.JoinedStr(values=parts):
                return "".join(map(template, parts))
            case ast.FormattedValue(value=value, conversion=-1, format_spec=None):
                return template(value)
        return text(node).replace("{", "{{").replace("}", "}}")

    return of_sequence(node)


def read_shape(node: ast.expr, known: Variables) -> Shape:
    match node := _resolve(node, known):
        case ast.Name(id=name) if name == ALL_ROWS:
            return Each(WholeRow())
        case ast.Name(id=name) if name == ROW:
            return WholeRow()
        case ast.Name(id=name) if name == _POSITION:
            return Position()
        case ast.Call(func=ast.Name(id="dict"), args=[row]) if _is(row, ROW, known):
            return WholeRow(named=True)
        case ast.Dict():
            return Fields({key: read_shape(value, known) for key, value in _entries(node)})
        case ast.List(elts=items):
            return Items(tuple(read_shape(item, known) for item in items))
        case ast.ListComp(elt=item, generators=[loop]):
            return _each(item, loop, known)
        case ast.BinOp(left=left, op=ast.Add(), right=right) if _is(left, _POSITION, known):
            return Position(_integer(right))
        case ast.BinOp(op=ast.Add()) if _has_text(node):
            return Joined(tuple(_joined_parts(node, known)))
    return _cell(node, known)


def _each(item: ast.expr, loop: ast.comprehension, known: Variables) -> Each:
    match loop.target, loop.iter:
        case ast.Name(id=row), rows:
            inside: Variables = {row: ast.Name(ROW)}
        case (
            ast.Tuple(elts=[ast.Name(id=position), ast.Name(id=row)]),
            ast.Call(func=ast.Name(id="enumerate"), args=[ast.Name() as rows], keywords=[]),
        ):
            inside = {row: ast.Name(ROW), position: ast.Name(_POSITION)}
        case _:
            raise Unsupported(loop.iter)
    start = stop = None
    match rows:
        case ast.Subscript(value=whole, slice=ast.Slice(lower=lower, upper=upper, step=None)):
            rows = whole
            start, stop = (None if end is None else _integer(end) for end in (lower, upper))
    if not _is(rows, ALL_ROWS, known) or len(loop.ifs) > 1:
        raise Unsupported(loop)
    known = known | inside
    skip_null = _not_null(loop.ifs[0], known).column if loop.ifs else None
    return Each(read_shape(item, known), start, stop, skip_null)


def _cell(node: ast.expr, known: Variables) -> Cell:
    match _resolve(node, known):
        case ast.Subscript(value=row, slice=column) if _is(row, ROW, known):
            return Cell(_integer(column))
        case ast.Subscript(value=ast.Subscript(value=rows, slice=index), slice=column) if _is(
            rows, ALL_ROWS, known
        ):
            return Cell(_integer(column), _integer(index))
        case ast.IfExp(test=test, body=body, orelse=ast.Constant() as fallback):
            if (cell := _cell(body, known)) == _not_null(test, known):
                return Cell(cell.column, cell.row, literal(fallback))
    raise Unsupported(node)


def _not_null(test: ast.expr, known: Variables) -> Cell:
    match test:
        case ast.Compare(left=cell, ops=[ast.IsNot()], comparators=[ast.Constant(value=None)]):
            return _cell(cell, known)
    raise Unsupported(test)


def _joined_parts(node: ast.expr, known: Variables) -> list[Cell | str]:
    match node:
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _joined_parts(left, known) + _joined_parts(right, known)
        case ast.Constant():
            return [text(node)]
    return [_cell(node, known)]


def _has_text(node: ast.expr) -> bool:
    """Without a string among its terms, a `+` may be arithmetic."""
    match node:
        case ast.BinOp(left=left, right=right):
            return _has_text(left) or _has_text(right)
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _entries(node: ast.Dict) -> list[tuple[str, ast.expr]]:
    return [(text(key), value) for key, value in zip(node.keys, node.values, strict=True)]


def _integer(node: ast.expr) -> int:
    if not isinstance(value := literal(node), int):
        raise Unsupported(node)
    return value


def _resolve(node: ast.expr, known: Variables) -> ast.expr:
    return known.get(node.id, node) if isinstance(node, ast.Name) else node


def _is(node: ast.expr, name: str, known: Variables) -> bool:
    resolved = _resolve(node, known)
    return isinstance(resolved, ast.Name) and resolved.id == name
