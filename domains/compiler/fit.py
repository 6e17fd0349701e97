"""Whether a question and its SQL belong together: what surely does not, and what may not."""

import re
from calendar import day_name, month_name
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches

from anyascii import anyascii
from sqlglot import exp

from domains.compiler.flaws import lost_remainder, rows_of
from domains.compiler.literals import Input
from domains.compiler.query import Query
from domains.compiler.schema import Schema
from domains.compiler.scope import Field, aggregates
from domains.compiler.soundness import SqlAnswer
from domains.compiler.words import initials, number_words, singular, spaced
from domains.errors import ToolError
from domains.values import as_text, cell, leaves, mentions

_LONGEST_CODE = 3
_YEAR = re.compile(r"(?<![\d.,$-])\b(?:19|20)\d\d\b(?![,.]\d|-)")
_NAME = re.compile(r"(?<=[a-z,] )[\"']?([A-Z][\w&-]+(?: (?:of |and |the )?[A-Z][\w&-]+)*)")
_AMONG = re.compile(r"(?i)^among (?:all )?(?:the )?((?:\w+ ?){1,2}).*how many of them")
_COUNTED = re.compile(r"(?i)\b(?:how many|number of) ((?:\w+ ?){1,3})")


def ungiven_argument(query: Query, schema: Schema, known: str) -> str | None:
    """`known` is all that the agent is told or has found. A bound may be worked out from it."""
    for found in query.names:
        field = query.scope.field(found.operand) if found.operand and found.test == "=" else None
        if field and not _can_be_told(found, field, schema, known):
            return (
                f"Its SQL needs the {field.label} {found.value!r}, which neither the question nor "
                "an earlier step gives. Put it in the question or a hint, or correct the SQL."
            )
    return None


def stated_answer(queries: Sequence[Query], answer: SqlAnswer, question: str) -> str | None:
    """It asks for the very value that it selects by. A choice between several is fair."""
    last = queries[-1]
    asked = last.scope.field(last.select.expressions[0])
    given = {
        cell(found.value)
        for query in queries
        for found in query.names
        if asked and found.operand and found.test == "="
        if (field := query.scope.field(found.operand)) and field.column == asked.column
    }
    is_given = len(given) == 1 and given == set(map(cell, leaves(answer.rows)))
    if is_given and mentions(question, value := answer.rows[0][0]):
        return f"The question states its own answer, {value!r}. Ask for another column."
    return None


def suspicions(query: Query, answer: SqlAnswer, schema: Schema, question: str) -> list[str]:
    """Signs that gold answers another question. They read English, and can be wrong."""
    return [
        *_unused_conditions(query, answer, schema, question),
        *_repeats_counted(query, answer, schema, question),
        *_unasked_columns(query, question),
    ]


def doubtful_arithmetic(query: Query, answer: SqlAnswer, schema: Schema) -> list[str]:
    """What is seldom meant, whatever the question."""
    found: list[str] = []
    with suppress(ToolError):
        found += lost_remainder(query, schema, answer.rows)
        found += _doubtful_totals(query, schema)
    return found


def _doubtful_totals(query: Query, schema: Schema) -> Iterator[str]:
    select, scope = query.select, query.scope
    for total in (call for output in select.expressions for call in aggregates(output)):
        field = scope.field(total.this) if isinstance(total, exp.Sum | exp.Avg) else None
        if not field:
            continue
        name, table = field.column.name, field.relation.table
        if schema.holds(field.column) == "text":
            yield (
                f"{name} holds text, of which SQLite adds up only any number at the start. "
                "Take the number out with REPLACE or SUBSTR, or store it as one."
            )
        key = [
            f"quote({column.sql('sqlite')})"
            for column, other in scope.columns(select)
            if other in [Field(field.relation, part) for part in table.key]
        ]
        may_repeat = select.args.get("joins") and field.relation not in scope.grains(select)
        if key and may_repeat and isinstance(total, exp.Sum):
            rows = f"FILTER (WHERE {total.this.sql('sqlite')})"  # a zero adds nothing
            identity = " || ',' || ".join(key)
            repeats = f"COUNT(*) {rows} > COUNT(DISTINCT {identity}) {rows}"
            probe = select.copy()
            probe.append("expressions", exp.var(repeats))
            if any(row[-1] for row in rows_of(probe.sql("sqlite"), schema)):
                yield (
                    f"The join repeats rows of {table.name}, so the SUM adds their {name} more "
                    "than once. If each should count once, use IN or EXISTS in place of the join."
                )


def _can_be_told(found: Input, field: Field, schema: Schema, known: str) -> bool:
    value = found.value
    if mentions(known, value):
        return True
    if not isinstance(value, str):
        is_id = field.label.endswith(" id")  # any other number may be in another unit
        return not is_id or any(mentions(known, word) for word in number_words(value))
    words, told = _words(value), _words(known)
    if len(value) <= _LONGEST_CODE or not words or schema.has_few_values(field.column):
        return True  # a code, a date or one of a few, whose form the parameter shows
    return (
        not {initials(value), initials(value)[:2]}.isdisjoint(told)
        or any(word[:4] == other[:4] for word in words for other in told)
        or any(get_close_matches(word, told, cutoff=0.75) for word in words)
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]{2,}", anyascii(text).lower().replace(".", ""))


def _unused_conditions(
    query: Query, answer: SqlAnswer, schema: Schema, question: str
) -> Iterator[str]:
    """A year, or a name that the data holds, of which the SQL and its result have no trace."""
    used = f"{query.text} {as_text(answer.rows)}"
    used_words = {word[:4] for word in _words(f"{used} {spaced(query.text)}")}
    used_words |= {w[:4] for f in query.scope.fields_in(query.tree) for w in _words(f.label)}
    has_year = _YEAR.search(query.text.replace("-", " "))
    years = [] if has_year or " or " in question else _YEAR.findall(question)
    notes = " ".join(field.column.meaning for field in query.scope.fields_in(query.tree))
    unused = [year for year in years if year[2:] not in used and year not in notes]
    # A value that the question does not spell out may be the name's code.
    if all(mentions(question, found.value) for found in query.names if found.test == "="):
        unused += (
            name
            for name in _NAME.findall(question)
            if len(name) > _LONGEST_CODE
            and name not in (*month_name, *day_name)
            and not mentions(used, name)
            and not re.search(rf"[A-Z]\w+, {name}", question)  # "Lyon, France" is one place
            and initials(name) not in used_words
            and used_words.isdisjoint(word[:4] for word in _words(name))
            and schema.stores(name)
        )
    for value in unused[:1]:
        yield f"The question names {value}, which the SQL never uses. Add that condition."


def _repeats_counted(
    query: Query, answer: SqlAnswer, schema: Schema, question: str
) -> Iterator[str]:
    """ "How many coaches" is answered with the number of their seasons."""
    select, asked = query.select, (_AMONG if "of them" in question else _COUNTED).search(question)
    count = select.expressions[0].unalias()
    if not asked or not isinstance(count, exp.Count) or count.find(exp.Distinct):
        return
    things = next((word for word in asked[1].lower().split() if singular(word) != word), None)
    if not things or select.args.get("group") or select is not query.tree:
        return
    for column, field in query.scope.columns(select):
        if isinstance(field, Field) and field.label == f"{singular(things)} id":
            distinct = select.copy()
            distinct.set("expressions", [exp.Count(this=exp.Distinct(expressions=[column.copy()]))])
            owner = column.text("table") if select.args.get("joins") else None
            name = exp.column(field.column.name, owner or None).sql("sqlite")
            with suppress(ToolError):
                [[number]] = rows_of(distinct.sql("sqlite"), schema)
                if number < answer.rows[0][0]:
                    yield (
                        f"The SQL counts {answer.rows[0][0]:,} rows, which are of {number:,} "
                        f"{things}. If those are meant, write COUNT(DISTINCT {name})."
                    )
            return


def _unasked_columns(query: Query, question: str) -> Iterator[str]:
    """ "Which is the dearest?" is answered with the price as well."""
    outputs, order = query.select.expressions, query.tree.args.get("order")
    if len(outputs) != 2 or not order or not query.tree.args.get("limit"):
        return
    key = query.scope.resolve(query.scope.term(query.select, order.expressions[0].this))
    asks_for_more = re.search(r"(?i)\b(and|along|its|their|how m\w+)\b|[?.] +\w", question)
    if key == query.scope.resolve(outputs[1]) and not asks_for_more:
        yield (
            f"The SQL also returns {outputs[1].unalias().sql('sqlite')}, which the question only "
            "ranks by. Ask for it, or take it out of the SELECT."
        )
