"""SQLite reads "Bob" as text when no column has that name. Spider uses that; typos hide in it."""

from sqlglot import exp

from domains.compiler.scope import Node, Scope

_ARITHMETIC = exp.Add | exp.Sub | exp.Mul | exp.Div
_CLAUSES = exp.Query | exp.Where | exp.Having | exp.Join | exp.Group | exp.Ordered


def read_quoted_strings(text: str, tree: Node, scope: Scope) -> str:
    """Turn the names that are meant as text into literals.

    Returns the SQL with the other unknown names in backticks, so that SQLite must find them.
    """
    unknown = [
        column
        for column in tree.find_all(exp.Column)
        if (start := column.this.meta.get("start")) is not None
        and text[start] == '"'
        and not column.table
        and scope.resolve(column) is column
    ]
    is_text = [_goes_with_a_column(column, unknown) for column in unknown]
    for column, as_text in zip(unknown, is_text, strict=True):
        place = column.this.meta
        if as_text:
            literal = exp.Literal.string(column.name)
            literal.meta.update(place)
            column.replace(literal)
        elif column.name.strip() and not {'"', "`"} & set(column.name):
            text = f"{text[: place['start']]}`{column.name}`{text[place['end'] + 1 :]}"
    return text


def _goes_with_a_column(name: Node, unknown: list[exp.Column]) -> bool:
    """Text is compared or combined with a column. What stands alone is meant to be one."""
    if isinstance(name.parent, _ARITHMETIC):
        return False
    term = name
    while term.parent and not isinstance(term.parent, _CLAUSES):
        term = term.parent
        if isinstance(term, exp.Predicate | exp.AggFunc):
            break
    known = term.find_all(exp.Column, exp.Star)
    return any(all(column is not other for other in unknown) for column in known)
