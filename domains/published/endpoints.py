"""Read a FastAPI module of the benchmark as endpoint rows. It is parsed, never imported or run."""

import ast
import warnings
from pathlib import Path
from typing import Any

from domains.model import Binding, Endpoint, Fields, Parameter
from domains.published import syntax
from domains.published.syntax import Unsupported, Variables
from vakra_common.errors import InputError
from vakra_common.files import read_text

Function = ast.FunctionDef | ast.AsyncFunctionDef
Query = tuple[str, list[Binding]]

_TYPES: dict[str, Any] = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_FETCHED = {"fetchone": syntax.ROW, "fetchall": syntax.ALL_ROWS}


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
    except (Unsupported, RecursionError) as error:
        cause = error if isinstance(error, Unsupported) else "its code is nested too deeply."
        fields |= {"sql": "", "shape": Fields({}), "empty": {}, "problem": str(cause)}
    return Endpoint(**fields)


def _parameters(signature: ast.arguments) -> list[Parameter]:
    defaults = [*[None] * (len(signature.args) - len(signature.defaults)), *signature.defaults]
    return [_parameter(*pair) for pair in zip(signature.args, defaults, strict=True)]


def _parameter(argument: ast.arg, default: ast.expr | None) -> Parameter:
    annotation = argument.annotation
    if not isinstance(annotation, ast.Name) or annotation.id not in _TYPES:
        raise Unsupported(argument)
    description = ""
    if isinstance(default, ast.Call) and ast.unparse(default.func) == "Query":
        description = _text_keywords(default).get("description", "")
        given = [*default.args, *(k.value for k in default.keywords if k.arg == "default")]
        default = given[0] if given else None
    if isinstance(default, ast.Constant) and default.value is ...:
        default = None
    if not isinstance(default, ast.Constant | ast.UnaryOp | None):
        raise Unsupported(default)
    return Parameter(
        name=argument.arg,
        type=_TYPES[annotation.id],
        description=description,
        required=default is None,
        default=None if default is None else syntax.literal(default),
    )


def _behaviour(function: Function, parameters: set[str]) -> dict[str, Any]:
    """Follow the one plan that endpoints have: execute, fetch, return early if empty, return."""
    known: Variables = {}
    query: Query | None = None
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
                empty = syntax.literal(result)
            case ast.Return(value=ast.Dict() as result) if query and empty is not None:
                shape = syntax.read_shape(result, known)
                return {"sql": query[0], "bindings": query[1], "shape": shape, "empty": empty}
            case _ if query is None:
                query = _query(statement, parameters, known)
            case _:
                raise Unsupported(statement)
    raise Unsupported(function.body[-1])


def _query(statement: ast.stmt, parameters: set[str], known: Variables) -> Query:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="execute"), args=[sql, *values])):
            bindings = [b for v in values for b in syntax.read_bindings(v, parameters, known)]
            return syntax.read_sql(sql), bindings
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
    raise Unsupported(statement)
