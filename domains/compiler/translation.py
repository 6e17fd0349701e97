"""Bring a file's questions into SQLite's dialect, which is all that the compiler reads."""

from dataclasses import replace

from domains.compiler.questions import Entry, Questions
from domains.compiler.report import Problem
from domains.sources.dialects import ENGINES, Translator, Untranslatable
from vakra_common.errors import InputError


def in_sqlite(asked: Questions, default: str, translator: Translator | None) -> Questions:
    """`default` is the dialect of each entry that names none. `translator` is the source's."""
    entries, refused = [], []
    for entry in asked.entries:
        try:
            entries.append(_translated(entry, dialect_named(entry.dialect or default), translator))
        except Untranslatable as error:
            refused.append(Problem(entry.where, entry.question, "tool", str(error)))
    if refused and not entries:
        first = refused[0]
        raise InputError(f"No question compiled. {asked.path}, {first.where}: {first.reason}")
    unreadable = [*asked.unreadable, *((None, problem) for problem in refused)]
    return replace(asked, entries=entries, unreadable=unreadable)


def dialect_named(name: str) -> str:
    for dialect, engine in ENGINES.items():
        if name.lower() in (dialect, engine.lower()):
            return dialect
    raise Untranslatable(f"The dialect {name!r} is none of {', '.join(ENGINES)}.")


def _translated(entry: Entry, dialect: str, translator: Translator | None) -> Entry:
    if dialect == "sqlite":
        return entry
    if not translator or translator.dialect != dialect:
        raise Untranslatable(
            f"SQL for {ENGINES[dialect]} can be checked only when --db is {ENGINES[dialect]}. "
            "Write it for SQLite, and set its 'dialect' to sqlite."
        )
    steps = tuple(
        step.model_copy(update={"sql": translator.translate(step.sql)}) if step.sql else step
        for step in entry.steps
    )
    sql = entry.sql and translator.translate(entry.sql)
    return entry.model_copy(update={"sql": sql, "steps": steps})
