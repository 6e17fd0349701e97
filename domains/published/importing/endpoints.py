"""Read a FastAPI module of the benchmark as endpoint rows. It is parsed, never imported or run."""

import ast
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

from domains.model import (
    Binding,
    Cell,
    Each,
    Endpoint,
    Fields,
    Items,
    Joined,
    Parameter,
    Position,
    Shape,
    WholeRow,
)
from domains.tools.rest import REPEATED_PLACEHOLDER
from vakra_common.errors import InputError, shorten
from vakra_common.files import read_text

Function = ast.FunctionDef | ast.AsyncFunctionDef
Variables = dict[str, ast.expr]
BoundSql = tuple[str, list[Binding]]

# Variables are replaced by these names, which no Python source can spell.
_ALL_ROWS = "<rows>"
_ROW = "<row>"
_POSITION = "<position>"

_TYPES: dict[str, Any] = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_FETCHED = {"fetchone": _ROW, "fetchall": _ALL_ROWS}


class _Unsupported(Exception):
    """Code that has no equivalent as data."""

    def __init__(self, node: ast.AST) -> None:
        code = shorten(ast.unparse(node).partition("\n")[0], 80)
        super().__init__(f"the importer cannot read `{code}` as data.")


def read_endpoints(path: Path) -> list[Endpoint]:
    """One for each GET route, in file order. What cannot be read has a `problem`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # some SQL has stray backslashes
            module = ast.parse(read_text(path))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{path} is not valid Python ({error}). Restore that file.") from error
    endpoints: dict[str, Endpoint] = {}
    for function in module.body:
        if isinstance(function, Function) and (route := _route(function)):
            endpoint = _endpoint(function, route, path.stem)
            if endpoints.setdefault(endpoint.name, endpoint) is not endpoint:
                raise InputError(f"{path} has two endpoints named {endpoint.name!r}. Rename one.")
    return list(endpoints.values())


def _route(function: Function) -> dict[str, str] | None:
    for decorator in function.decorator_list:
        match decorator:
            case ast.Call(func=ast.Attribute(attr="get"), args=[ast.Constant(value=str(path))]):
                return {**_text_keywords(decorator), "path": path}
    return None


def _text_keywords(call: ast.Call) -> dict[str, str]:
    return {
        keyword.arg: keyword.value.value
        for keyword in call.keywords
        if keyword.arg
        and isinstance(keyword.value, ast.Constant)
        and isinstance(keyword.value.value, str)
    }


def _endpoint(function: Function, route: dict[str, str], domain: str) -> Endpoint:
    fields: dict[str, Any] = {
        "name": route.get("operation_id", function.name),
        "path": route["path"].removeprefix(f"/v1/{domain}/"),
        "description": route.get("summary", ""),
    }
    try:
        fields["parameters"] = parameters = _parameters(function.args)
        fields |= _behaviour(function, {parameter.name for parameter in parameters})
    except (_Unsupported, RecursionError) as error:
        cause = error if isinstance(error, _Unsupported) else "its code is nested too deeply."
        fields |= {"sql": "", "shape": Fields({}), "empty": {}, "problem": str(cause)}
    return Endpoint(**fields)


def _parameters(signature: ast.arguments) -> list[Parameter]:
    defaults = [*[None] * (len(signature.args) - len(signature.defaults)), *signature.defaults]
    return [_parameter(*pair) for pair in zip(signature.args, defaults, strict=True)]


def _parameter(argument: ast.arg, default: ast.expr | None) -> Parameter:
    annotation = argument.annotation
    if not isinstance(annotation, ast.Name) or annotation.id not in _TYPES:
        raise _Unsupported(argument)
    description = ""
    if isinstance(default, ast.Call) and ast.unparse(default.func) == "Query":
        description = _text_keywords(default).get("description", "")
        given = [*default.args, *(k.value for k in default.keywords if k.arg == "default")]
        default = given[0] if given else None
    if isinstance(default, ast.Constant) and default.value is ...:
        default = None
    if not isinstance(default, ast.Constant | ast.UnaryOp | None):
        raise _Unsupported(default)
    return Parameter(
        name=argument.arg,
        type=_TYPES[annotation.id],
        description=description,
        required=default is None,
        default=None if default is None else _literal(default),
    )


def _behaviour(function: Function, parameters: set[str]) -> dict[str, Any]:
    """Follow the one plan that endpoints have: execute, fetch, return early if empty, return."""
    known: Variables = {}
    query: BoundSql | None = None
    fetched = None
    empty = None
    for statement in function.body:
        match statement:
            case ast.Expr(value=ast.Constant()):
                continue
            case ast.Assign(
                targets=[ast.Name(id=name)], value=ast.Call(func=ast.Attribute(attr=method))
            ) if method in _FETCHED and query and not fetched:
                known[fetched := name] = ast.Name(_FETCHED[method])
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name not in known:
                known[name] = value
            case ast.If(
                test=ast.UnaryOp(op=ast.Not(), operand=ast.Name(id=name)),
                body=[ast.Return(value=ast.Dict() as result)],
                orelse=[],
            ) if name == fetched:
                empty = _literal(result)
            case ast.Return(value=ast.Dict() as result) if query and empty is not None:
                shape = _shape(result, known)
                return {"sql": query[0], "bindings": query[1], "shape": shape, "empty": empty}
            case _ if query is None:
                query = _query(statement, parameters, known)
            case _:
                raise _Unsupported(statement)
    raise _Unsupported(function.body[-1])


def _query(statement: ast.stmt, parameters: set[str], known: Variables) -> BoundSql:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="execute"), args=[sql, *values])):
            bindings = [b for v in values for b in _bindings(v, parameters, known)]
            return _sql(sql), bindings
        case ast.If(test=ast.Name(id=name), body=[first], orelse=[second]) if name in parameters:
            # A choice between two statements becomes one statement that holds the choice.
            (then, then_values), (otherwise, other_values) = (
                _query(branch, parameters, known) for branch in (first, second)
            )
            flag = Binding(parameter=name)
            return (
                f"SELECT * FROM ({then}) WHERE ? UNION ALL SELECT * FROM ({otherwise}) WHERE NOT ?",
                [*then_values, flag, *other_values, flag],
            )
    raise _Unsupported(statement)


def _literal(node: ast.expr) -> Any:
    """The value of a JSON literal."""
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items):
            return [_literal(item) for item in items]
        case ast.Dict():
            return {key: _literal(value) for key, value in _entries(node)}
    raise _Unsupported(node)


def _text(node: ast.expr | None) -> str:
    match node:
        case ast.Constant(value=str(value)):
            return value
    raise _Unsupported(node or ast.Constant(None))


def _sql(node: ast.expr) -> str:
    match node:
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _sql(left) + _sql(right)
        case ast.Call(  # ",".join(["?"] * len(items))
            func=ast.Attribute(value=ast.Constant(value="," | ", "), attr="join"),
            args=[ast.BinOp(left=ast.List(elts=[ast.Constant(value="?")]), op=ast.Mult())],
        ):
            return REPEATED_PLACEHOLDER
    return _text(node)


def _bindings(node: ast.expr, parameters: Collection[str], known: Variables) -> list[Binding]:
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
        raise _Unsupported(node)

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
        return _text(node).replace("{", "{{").replace("}", "}}")

    return of_sequence(node)


def _shape(node: ast.expr, known: Variables) -> Shape:
    match node := _resolve(node, known):
        case ast.Name(id=name) if name == _ALL_ROWS:
            return Each(WholeRow())
        case ast.Name(id=name) if name == _ROW:
            return WholeRow()
        case ast.Name(id=name) if name == _POSITION:
            return Position()
        case ast.Call(func=ast.Name(id="dict"), args=[row]) if _is(row, _ROW, known):
            return WholeRow(named=True)
        case ast.Dict():
            return Fields({key: _shape(value, known) for key, value in _entries(node)})
        case ast.List(elts=items):
            return Items(tuple(_shape(item, known) for item in items))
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
            inside: Variables = {row: ast.Name(_ROW)}
        case (
            ast.Tuple(elts=[ast.Name(id=position), ast.Name(id=row)]),
            ast.Call(func=ast.Name(id="enumerate"), args=[ast.Name() as rows], keywords=[]),
        ):
            inside = {row: ast.Name(_ROW), position: ast.Name(_POSITION)}
        case _:
            raise _Unsupported(loop.iter)
    start = stop = None
    match rows:
        case ast.Subscript(value=whole, slice=ast.Slice(lower=lower, upper=upper, step=None)):
            rows = whole
            start, stop = (None if end is None else _integer(end) for end in (lower, upper))
    if not _is(rows, _ALL_ROWS, known) or len(loop.ifs) > 1:
        raise _Unsupported(loop)
    known = known | inside
    skip_null = _not_null(loop.ifs[0], known).column if loop.ifs else None
    return Each(_shape(item, known), start, stop, skip_null)


def _cell(node: ast.expr, known: Variables) -> Cell:
    match _resolve(node, known):
        case ast.Subscript(value=row, slice=column) if _is(row, _ROW, known):
            return Cell(_integer(column))
        case ast.Subscript(value=ast.Subscript(value=rows, slice=index), slice=column) if _is(
            rows, _ALL_ROWS, known
        ):
            return Cell(_integer(column), _integer(index))
        case ast.IfExp(test=test, body=body, orelse=ast.Constant() as fallback):
            if (cell := _cell(body, known)) == _not_null(test, known):
                return Cell(cell.column, cell.row, _literal(fallback))
    raise _Unsupported(node)


def _not_null(test: ast.expr, known: Variables) -> Cell:
    match test:
        case ast.Compare(left=cell, ops=[ast.IsNot()], comparators=[ast.Constant(value=None)]):
            return _cell(cell, known)
    raise _Unsupported(test)


def _joined_parts(node: ast.expr, known: Variables) -> list[Cell | str]:
    match node:
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _joined_parts(left, known) + _joined_parts(right, known)
        case ast.Constant():
            return [_text(node)]
    return [_cell(node, known)]


def _has_text(node: ast.expr) -> bool:
    """Without a string among its terms, a `+` may be arithmetic."""
    match node:
        case ast.BinOp(left=left, right=right):
            return _has_text(left) or _has_text(right)
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _entries(node: ast.Dict) -> list[tuple[str, ast.expr]]:
    return [(_text(key), value) for key, value in zip(node.keys, node.values, strict=True)]


def _integer(node: ast.expr) -> int:
    if not isinstance(value := _literal(node), int):
        raise _Unsupported(node)
    return value


def _resolve(node: ast.expr, known: Variables) -> ast.expr:
    return known.get(node.id, node) if isinstance(node, ast.Name) else node


def _is(node: ast.expr, name: str, known: Variables) -> bool:
    resolved = _resolve(node, known)
    return isinstance(resolved, ast.Name) and resolved.id == name
