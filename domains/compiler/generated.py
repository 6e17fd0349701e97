"""Tasks that the compiler composes from those that were asked for.

Multi-hop tasks: one question's single result is the next one's argument.
Policy variants: a task that needs documents, under policies that allow it and that forbid it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from domains.compiler.english.rewording import Referring, as_instruction, referring_back
from domains.compiler.fit import stated_answer, suspicions
from domains.compiler.literals import Input
from domains.compiler.query import Query, parse_query
from domains.compiler.report import Rejected
from domains.compiler.schema import Schema, SchemaColumn
from domains.compiler.soundness import SqlAnswer, find_answer
from domains.compiler.tasks import Made, ParsedEntry, TaskMaker, short_hash, sql_gold
from domains.errors import ToolError
from domains.model import Gold, Task
from domains.sqlite.database import quote
from domains.values import mentions

MOST_HOPS = 5

# These spread the tasks over many questions, and keep the work in step with their number.
_TASKS_FROM_ONE_START = 4
_TRIES_FROM_ONE_START = 15
_USES_OF_ONE_ENDING = 4
_LONGEST_ANSWER = 50
NO_DOCUMENTS = "Do not use document retrievers to answer questions. Use other types of tools."
ONLY_DOCUMENTS = "Use document retrievers to answer questions. Do not use any other type of tool."
_NO_DOCUMENTS_ON = (
    "If a user's query pertains to {}, which is/are about {}, make sure you do not use document "
    "retrievers to try answering those questions. Use other types of tools."
)
_OTHER_TOPICS = (
    ("Astronomy & Space", "stars, planets and space flight"),
    ("Gardening & Botany", "plants and how to grow them"),
)


@dataclass(frozen=True, eq=False)
class _Ending:
    """A question that can take one of its values from an earlier hop."""

    item: ParsedEntry
    input: Input
    wording: Referring


@dataclass(frozen=True)
class Hops:
    queries: tuple[Query, ...]
    texts: tuple[str, ...]  # each hop as a question
    values: tuple[Any, ...]  # the results of all hops but the last
    answer: SqlAnswer
    split: str | None

    @property
    def column(self) -> SchemaColumn | None:
        """The column of its result, if another hop can follow."""
        query = self.queries[-1]
        if len(self.answer.rows) == 1 == len(self.answer.columns) and as_instruction(
            self.texts[-1]
        ):
            field = query.scope.field(query.select.expressions[0])
            return field.column if field else None
        return None

    @property
    def question(self) -> str:
        first, *middle = (str(as_instruction(text)) for text in self.texts[:-1])
        steps = [first[0].upper() + first[1:], *(f"Then {step}" for step in middle)]
        return ". ".join([*steps, self.texts[-1][0].upper() + self.texts[-1][1:]])


def compose(items: list[ParsedEntry], schema: Schema) -> Iterator[Hops]:
    """Each task is of one split. With its new value, a hop may not be another split's query."""
    splits = {mark: item.entry.split for item in items for mark in item.marks}
    for split in dict.fromkeys(splits.values()):
        for hops in _compose([item for item in items if item.entry.split == split], schema):
            if all(splits.setdefault(q.key_with_values, split) == split for q in hops.queries):
                yield hops


def _compose(items: list[ParsedEntry], schema: Schema) -> Iterator[Hops]:
    # Left alone: a question that needs its hint, is suspect, or is kept to some capabilities.
    usable = [
        i
        for i in items
        if i.entry.is_plain and i.entry.capabilities is None and not i.unstated and not i.warnings
    ]
    endings = _endings(usable)
    found = [
        Hops((i.query,), (i.entry.question.strip(),), (), i.answer, i.entry.split) for i in usable
    ]
    asked: set[str] = set()
    for _ in range(MOST_HOPS - 1):
        uses: Counter[_Ending] = Counter()
        starts, found = found, []
        for start in starts:
            longer = _extensions(start, endings, uses, schema)
            for hops in islice(longer, _TASKS_FROM_ONE_START):
                if hops.question not in asked:
                    asked.add(hops.question)
                    found.append(hops)
                    yield hops


def _endings(items: list[ParsedEntry]) -> dict[SchemaColumn, list[_Ending]]:
    endings = defaultdict(list)
    for item in items:
        for found in item.query.parameters.values():
            field = item.query.scope.field(found.operand) if found.operand else None
            wording = field and referring_back(item.entry.question, found.value, field)
            if field and wording and found.test == "=" and not found.list:
                endings[field.column].append(_Ending(item, found, wording))
    return endings


def _extensions(
    start: Hops, endings: dict[SchemaColumn, list[_Ending]], uses: Counter[_Ending], schema: Schema
) -> Iterator[Hops]:
    column = start.column
    if column is None or column not in endings:
        return
    value = start.answer.value
    keys = {query.key for query in start.queries}
    fitting = [
        ending
        for ending in endings[column]
        if uses[ending] < _USES_OF_ONE_ENDING
        and ending.item.query.key not in keys
        and _follows(start, ending)
    ]
    fitting.sort(key=lambda ending: (uses[ending], short_hash(start.texts, ending.wording.text)))
    namesakes = f"SELECT 1 FROM {quote(column.table)} WHERE {quote(column.name)} = ? LIMIT 2"
    for ending in fitting[:_TRIES_FROM_ONE_START]:
        with suppress(Rejected, ToolError):
            if ending.wording.names_a_row and schema.database.rows(namesakes, [value])[1:]:
                continue  # "that player" is one player, but the name would find several
            asked = ending.item.query
            query = parse_query(asked.text_with(ending.input, value), schema, lists=asked.has_lists)
            hops = Hops(
                (*start.queries, query),
                (*start.texts, ending.wording.text),
                (*start.values, value),
                find_answer(query, schema, ending.wording.text),
                start.split,
            )
            is_fit = query.key == asked.key and _is_worth_asking(hops)
            if is_fit and not suspicions(query, hops.answer, schema, ending.wording.text):
                uses[ending] += 1
                yield hops


def _follows(start: Hops, ending: _Ending) -> bool:
    """Whether "that film" plainly means the last hop's result, and nothing before it."""
    noun, last = ending.wording.noun, start.texts[-1]
    is_introduced = last.lower().startswith("who") or noun.split()[-1].lower() in last.lower()
    return is_introduced and not any(mentions(text, f"that {noun}") for text in start.texts)


def _is_worth_asking(hops: Hops) -> bool:
    """Nothing hidden is in the question, and a guess or a round trip does not answer it."""
    answer = hops.answer
    if answer.flaw or len(answer.rows) > _LONGEST_ANSWER or not any(answer.rows[0]):
        return False
    cells = [cell for row in answer.rows for cell in row]
    hidden = [*hops.values, *(cell for cell in cells if isinstance(cell, str))]
    return (
        len(set(hops.values)) == len(hops.values)
        and not any(cell in hops.values for cell in cells)
        and not stated_answer(hops.queries, answer, hops.question)
        and not any(mentions(hops.question, value) for value in hidden)
    )


def multihop_task(hops: Hops, maker: TaskMaker) -> Made:
    question = hops.question
    id = f"{short_hash(question)}-hops"
    task = Task(id=id, capability=3, question=question, split=hops.split, generated=True)
    calls = tuple(maker.call(query) for query in hops.queries)
    return maker.verified(task, sql_gold(calls, hops.queries[-1], hops.answer, hops.texts[-1]))


def policy_variants(task: Task, gold: Gold, topic: str | None) -> Iterator[Made]:
    searches = [bool(call.passages) for call in gold.calls]
    if task.policy or not any(searches):
        return
    variants = {
        "no-documents": (NO_DOCUMENTS, False),
        "only-documents": (ONLY_DOCUMENTS, all(searches)),
    }
    if topic:  # a rule about another topic restricts nothing, which an agent must notice
        other = next(
            pair for pair in _OTHER_TOPICS if pair[0].split()[0].lower() not in topic.lower()
        )
        variants["other-topic"] = (_NO_DOCUMENTS_ON.format(*other), True)
    for suffix, (policy, is_answerable) in variants.items():
        variant = task.model_copy(
            update={"id": f"{task.id}-{suffix}", "policy": policy, "generated": True}
        )
        if is_answerable:
            yield variant, gold.model_copy(update={"policy_effect": "none"})
        else:
            yield variant, Gold(refusal=True, policy_effect="unanswerable", tags=gold.tags)
