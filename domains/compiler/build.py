"""Compile one domain: questions to tools, tools to a draft, and verified tasks to the pack."""

import tempfile
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from sqlglot import exp

from domains.compiler.digests import require_same_data
from domains.compiler.documents import read_documents
from domains.compiler.endpoints import ToolSet
from domains.compiler.fit import doubtful_arithmetic, stated_answer, suspicions, ungiven_argument
from domains.compiler.generated import compose, multihop_task, policy_variants
from domains.compiler.query import Query
from domains.compiler.questions import Entry, Questions, read_questions
from domains.compiler.report import Problem, Rejected, Report, Suspicion
from domains.compiler.schema import Schema
from domains.compiler.soundness import find_answer
from domains.compiler.tasks import Made, ParsedEntry, TaskMaker
from domains.compiler.universes import MOST_CELLS, Layout, lay_out
from domains.domain import Domain
from domains.errors import ToolError
from domains.model import Endpoint, Manifest, Retriever, Universe
from domains.pack import Pack
from domains.pack_writer import write_pack
from domains.values import leaves
from vakra_common.errors import InputError, shorten

_SECRET_ROWS = 50  # of a longer answer, one value gives nothing away


def compile_domain(
    name: str,
    *,
    database: Path,
    questions: Path | Questions,
    documents: Path | None = None,
    folder: Path,
    generate: bool = True,
    hints: bool = True,
    source_version: str | None = None,
    snapshot: str | None = None,
    on_progress: Callable[[float], None] = lambda share_done: None,
) -> Report:
    """Write the pack in `folder`, replacing any there. No index is built and no model loaded.

    `generate` adds multi-hop tasks and policy variants. A database inside `folder` is referred to
    by a relative path. A pack with a `source_version` owes nothing to the one it replaces.
    """
    asked = questions if isinstance(questions, Questions) else read_questions(questions)
    asked = asked.about(name, database.stem)
    require_same_data(asked, Schema(database))  # first, as a withheld column may be what is gone
    schema = Schema(database, asked.withheld)
    generate = generate and asked.generate
    passages = read_documents(documents) if documents else {}
    manifest = Manifest(
        name=name,
        description=asked.description,
        topic=asked.topic,
        database=_reference(database.resolve(), folder.resolve()),
        retrievers=(_retriever(name, asked),) if passages else (),
        source_version=source_version,
        snapshot=snapshot,
    )
    previous = () if source_version else _previous_endpoints(folder)
    tools = ToolSet(schema, [retriever.name for retriever in manifest.retrievers], previous)
    build = _Build(name, asked, on_progress)
    items = build.read(schema, tools, hints=hints)
    composed = list(compose(items, schema)) if generate else []
    for hops in composed:
        for query in hops.queries:
            tools.keep_secret(query, [*hops.values, *hops.answer.rows[0]])
    endpoints = tools.endpoints()
    universes = build.plan_universes(items, schema)
    with tempfile.TemporaryDirectory(prefix="vakra-compile-") as scratch:
        draft = write_pack(
            Path(scratch), manifest, endpoints=endpoints, universes=universes, chosen_with="TMPDIR"
        )
        maker = TaskMaker(Domain(draft, database=database), tools, passages, hints=hints)
        made = build.make_tasks(items, maker)
        if generate:
            made += [variant for pair in made for variant in policy_variants(*pair, asked.topic)]
            for hops in composed:
                with suppress(Rejected):  # nobody asked for it, so it is nobody's problem
                    made.append(multihop_task(hops, maker))
    _require_unique_ids(made)
    report = build.finish(made)
    if not endpoints and not made:
        causes = (f"{problem.where}: {problem.reason}" for problem in report.problems)
        cause = next(causes, "no entry asks for a tool or a task. Check its 'capabilities'.")
        raise InputError(f"No question compiled. {asked.path}, {cause}")
    used = {task.universe_id for task, _ in made}
    pack = write_pack(
        folder,
        manifest,
        endpoints=endpoints,
        tasks=made,
        universes=[universe for universe in universes if universe.id in used],
        documents=[passage for document in passages.values() for passage in document],
    )
    report.tools, report.documents = len(endpoints), pack.count("documents")
    return report


class _Build:
    """Takes each entry as far as it goes, and notes where it stopped."""

    def __init__(self, name: str, asked: Questions, on_progress: Callable[[float], None]) -> None:
        self._entries = asked.entries
        self._report = Report(
            name, sum(e.is_question for e in asked.entries) + len(asked.unreadable)
        )
        self._report.problems += (problem for _, problem in asked.unreadable)
        self._layouts: dict[ParsedEntry, Layout] = {}
        self._on_progress = on_progress
        self._tables_read: set[str] = set()

    def read(self, schema: Schema, tools: ToolSet, *, hints: bool) -> list[ParsedEntry]:
        """Give every entry its tools, and return those that can also be tasks."""
        items: dict[str, ParsedEntry] = {}
        first_with: dict[Hashable, Entry] = {}
        for done, entry in enumerate(self._entries):
            self._on_progress(done / len(self._entries) / 3)
            item = None
            with self._noting(entry, "tool"):
                item = _read_entry(entry, schema, tools)
                self._note_leaks(item, schema)
            if item and entry.capabilities != ():
                with self._noting(entry, "task"):
                    _require_one_split(item, first_with)
                    _require_sound(item, items.get(item.stem))
                    _require_fit(item, schema, hints=hints)
                    items[item.stem] = item
                    first_with |= {mark: entry for mark in item.marks if mark not in first_with}
        return list(items.values())

    def plan_universes(self, items: list[ParsedEntry], schema: Schema) -> list[Universe]:
        too_large: dict[str, bool] = {}
        for item in items:
            if item.vocabularies:
                with self._noting(item.entry, "chain"):
                    layout = lay_out(item.query.tree, item.query.scope)
                    if layout.shape not in too_large:
                        too_large[layout.shape] = layout.is_too_large(schema.database)
                    if too_large[layout.shape]:
                        raise Rejected(f"Its join has over {MOST_CELLS:,} cells before any filter.")
                    self._layouts[item] = layout
        universes = {
            item.chain_id(vocabulary): layout.universe(item.chain_id(vocabulary), vocabulary)
            for item, layout in self._layouts.items()
            for vocabulary in item.vocabularies
        }
        return list(universes.values())

    def make_tasks(self, items: list[ParsedEntry], maker: TaskMaker) -> list[Made]:
        made: dict[ParsedEntry, list[Made]] = {item: [] for item in items}
        # Chains on the same join come together, so that it is opened once.
        for done, item in enumerate(sorted(self._layouts, key=lambda i: self._layouts[i].shape)):
            self._on_progress((1 + 2 * done / len(self._layouts)) / 3)
            for vocabulary in item.vocabularies:
                with self._noting(item.entry, "chain"):
                    made[item].append(maker.chain(item, vocabulary))
        for item, tasks in made.items():
            self._report.with_chain += bool(tasks)
            with self._noting(item.entry, "task"):
                if not item.entry.is_plain or not (item.wants(1) or item.wants(2)):
                    tasks.append(maker.spelled_out(item))
                elif item.wants(2):
                    tasks.append(maker.single_call(item, alone=not tasks))
            if tasks:
                where, question = item.entry.where, item.entry.question
                self._report.warnings += (Suspicion(where, question, w) for w in item.warnings)
        return [
            (task, gold.model_copy(update={"warnings": item.warnings, "tags": item.tags}))
            for item, tasks in made.items()
            for task, gold in tasks
        ]

    def finish(self, made: list[Made]) -> Report:
        report = self._report
        for task, _ in made:
            report.tasks[task.capability] += 1
            report.generated += task.generated
        report.problems = sorted(dict.fromkeys(report.problems), key=_place)
        report.warnings.sort(key=_place)
        return report

    def _note_leaks(self, item: ParsedEntry, schema: Schema) -> None:
        """Once for each view. A chain's universe shows the columns that its query leaves out."""
        names = {name for query, _ in item.results for name in query.scope.table_names}
        for name in sorted(names - self._tables_read):
            self._tables_read.add(name)
            with suppress(ToolError):  # a view too slow to read whole
                for shown, hidden in schema.leaks(name):
                    reason = (
                        f"The view {name} shows {hidden.table}.{hidden.name}, which is withheld. "
                        f"Add {name}.{shown.name} to 'withheld'."
                    )
                    entry = item.entry
                    self._report.warnings.append(Suspicion(entry.where, entry.question, reason))

    @contextmanager
    def _noting(self, entry: Entry, missing: Literal["tool", "task", "chain"]) -> Iterator[None]:
        try:
            yield
        except (Rejected, ToolError, RecursionError) as error:
            too_deep = isinstance(error, RecursionError)
            reason = "The SQL is nested too deeply." if too_deep else str(error)
            if missing == "chain" and not (entry.capabilities is None or 2 in entry.capabilities):
                missing = "task"  # a chain is all that it asked for
            self._report.problems.append(Problem(entry.where, entry.question, missing, reason))


def _place(found: Problem | Suspicion) -> tuple[bool, int]:
    """The file's tools come before its rows."""
    return not found.where.startswith("tool "), int(found.where.split()[-1])


def _read_entry(entry: Entry, schema: Schema, tools: ToolSet) -> ParsedEntry:
    steps = [step for step in entry.all_steps if step.sql]
    queries = [tools.parse(str(step.sql)) for step in steps]
    for query in queries:
        _require_not_withheld(query)
    results = [(query, find_answer(query, schema, entry.question)) for query in queries]
    # A question of several steps, or one that leans on earlier turns, says more than one query.
    is_read = entry.is_plain and not results[0][1].flaw
    warnings = suspicions(*results[0], schema, entry.question) if is_read else []
    for query, answer in results:
        warnings += [] if answer.flaw else doubtful_arithmetic(query, answer, schema)
    item = ParsedEntry(entry, results, tuple(dict.fromkeys(warnings)))
    if entry.capabilities == (1,):
        return item  # chains use the table tools alone
    for step, (query, answer) in zip(steps, results, strict=True):
        cells = [cell for row in answer.rows[:_SECRET_ROWS] for cell in row if cell is not None]
        tools.add(query, step.tool, answer.columns, cells)
    return item


def _require_not_withheld(query: Query) -> None:
    fields = query.scope.fields_in(query.tree)
    for select in query.tree.find_all(exp.Select):
        if select.is_star:
            fields += (field for found in query.scope.relations(select) for field in found.fields)
    for column in (field.column for field in fields if field.column.is_withheld):
        raise Rejected(
            f"It reads {column.table}.{column.name}, which is withheld from the tools. "
            "Use a document step, or take the column out of 'withheld'."
        )


def _require_one_split(item: ParsedEntry, first_with: dict[Hashable, Entry]) -> None:
    for mark in item.marks:
        other = first_with.get(mark, item.entry)
        if other.split != item.entry.split:
            what = "question" if isinstance(mark, str) else "SQL"
            place = f"the split {other.split!r}" if other.split else "no split"
            raise Rejected(
                f"It has the same {what} as {other.where}, which is in {place}. "
                "Give both one split, or remove one."
            )


def _require_sound(item: ParsedEntry, same_id: ParsedEntry | None) -> None:
    if same_id:
        what = f"has the id {item.stem!r}, like" if item.entry.id else "repeats"
        raise Rejected(f"It {what} {same_id.entry.where}.")
    for query, answer in item.results:
        if answer.flaw:
            raise Rejected(answer.flaw + (f" In: {query.text}" if item.entry.steps else ""))
    stated = item.entry.answer
    if item.entry.is_plain and stated is not None and not item.answer.agrees_with(stated):
        given = shorten(repr(item.answer.value), 80)
        raise Rejected(f"Its 'answer' is {shorten(repr(stated), 80)}, but the SQL gives {given}.")


def _require_fit(item: ParsedEntry, schema: Schema, *, hints: bool) -> None:
    entry, results = item.entry, iter(item.results)
    if entry.refusal:
        return
    known: list[Any] = [
        item.question(hints=hints),
        [[turn.question, turn.answer] for turn in entry.history],
    ]
    for step in entry.all_steps:
        if not step.sql:
            known.append(step.supplies)
            continue
        query, answer = next(results)
        if fault := ungiven_argument(query, schema, " ".join(map(str, leaves(known)))):
            raise Rejected(fault)
        known.append(answer.rows)
    if entry.all_steps[-1].sql and entry.answer is None:
        queries = [query for query, _ in item.results]
        if fault := stated_answer(queries, item.answer, entry.question):
            raise Rejected(fault)


def _require_unique_ids(made: list[Made]) -> None:
    """An author's id, such as "7-rest", may be one that another entry's task was given."""
    for id, uses in Counter(task.id for task, _ in made).most_common(1):
        if uses > 1:
            raise InputError(f"Two tasks would have the id {id!r}. Change one entry's id.")


def _reference(database: Path, folder: Path) -> str:
    return str(database.relative_to(folder) if database.is_relative_to(folder) else database)


def _retriever(name: str, asked: Questions) -> Retriever:
    about = f" {asked.description}" if asked.description else ""
    description = (
        f"Search the {name.replace('_', ' ')} documents for passages about a question. "
        f"They hold facts that the other tools may lack.{about}"
    )
    return Retriever(name=f"query_{name}", description=description, collection=name)


def _previous_endpoints(folder: Path) -> tuple[Endpoint, ...]:
    with suppress(InputError):  # there is none, or it is damaged and about to be replaced
        return Pack(folder).endpoints
    return ()
