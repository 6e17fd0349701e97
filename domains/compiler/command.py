"""What `vakra-domains compile` does around the compiler: choose, index and report."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from multiprocessing import active_children, parent_process
from pathlib import Path

import typer
from rich.console import Console
from rich.progress import Progress

from domains.compiler.build import compile_domain
from domains.compiler.documents import unread_documents
from domains.compiler.questions import Questions, read_questions
from domains.compiler.report import Problem, Report, Suspicion
from domains.compiler.translation import in_sqlite
from domains.compiler.upstream import compile_upstream
from domains.pack import BUILT_IN, Pack, pack_folder
from domains.published.importing.importer import is_imported
from domains.sources.dialects import Translator
from domains.sources.opening import is_address, is_source, open_source
from domains.sources.snapshot import SNAPSHOTS, Snapshot, take_snapshot
from vakra_common.errors import InputError, counted, printable, shorten, warn
from vakra_common.files import data_folder
from vakra_common.processes import cores, worker_pool

_DATABASE_SUFFIXES = {".sqlite", ".sqlite3", ".db", ".db3"}
_MANY_ROWS = 200_000  # enough for a wait


def compile_all(
    name: str,
    db: str,
    questions: Path,
    documents: Path | None,
    data: Path | None,
    *,
    dialect: str | None,
    hints: bool,
    as_json: bool,
) -> None:
    asked = read_questions(questions)
    is_several = _holds_databases(db, asked)
    databases = _databases_in(Path(db), name, asked) if is_several else {name: Path(db)}
    if documents and len(databases) > 1:
        raise InputError("--documents belong to one domain. Compile that database on its own.")
    asked.warn_of_misspelt()
    if documents and (unread := unread_documents(documents)):
        names = shorten(", ".join(file.name for file in unread))
        warn(f"Only Markdown, text and JSON Lines are read. Left out of {documents}: {names}")
    compile_one = partial(_compile, documents=documents, data=data, dialect=dialect, hints=hints)
    made = (
        _in_parallel(compile_one, databases, asked)
        if is_several
        else [compile_one(name, db, asked)]
    )
    if _print_reports(made, data, as_json=as_json) < len(databases):
        raise typer.Exit(2)


def compile_drafted(
    name: str,
    db: str,
    data: Path | None,
    draft: Callable[[Path], tuple[Path, Path | None]],
    *,
    as_json: bool,
) -> None:
    """`draft` writes a questions file, and any documents, for a SQLite file."""
    folder = _own_folder(name, data)
    with ExitStack() as stack:
        database, digest = Path(db), None
        if _holds_databases(db, Questions(database)):
            raise InputError(f"Questions are drafted for one database. Give --db a file in {db}.")
        if is_source(db):
            with open_source(db, [], _row_progress) as source:
                snapshot = stack.enter_context(take_snapshot(source, folder, _row_progress))
            _print_snapshot(snapshot)
            database, digest = snapshot.path, snapshot.digest
        questions, documents = draft(database)
        given = {
            "--db": "URL" if is_address(db) else db,
            "--questions": questions,
            "--documents": documents,
            "--data": data and data_folder(data),
        }
        options = shlex.join(str(part) for pair in given.items() if pair[1] for part in pair)
        again = f"To compile it after an edit: vakra-domains compile {name} {options}"
        print(printable(f"Drafted {questions}\n{again}"), file=sys.stderr)
        _require_model(documents)
        report = _build(name, folder, database, digest, questions, documents, hints=True)
    _print_reports([report], data, as_json=as_json)


def _print_reports(
    made: Iterable[Report], data: Path | None, *, as_json: bool, has_upstream: bool = False
) -> int:
    reports = []
    for report in made:
        reports.append(report)
        if not as_json:
            _print_report(report)
    if as_json:
        print(json.dumps([asdict(report) for report in reports], indent=2))
    elif reports:
        option = f" --data {shlex.quote(str(data_folder(data)))}" if data else ""
        how, last = (", with the same --upstream", " --upstream ...") if has_upstream else ("", "")
        which = "one" if reports[1:] else "it"
        print(f"Serve {which}{how}: vakra-mcp --domain {reports[0].name}{option}{last}")
    return len(reports)


def compile_served(
    name: str,
    address: str,
    questions: Path,
    data: Path | None,
    *,
    allow_writes: bool,
    as_json: bool,
) -> None:
    folder = _own_folder(name, data)
    report = compile_upstream(name, address, questions, folder, allow_writes=allow_writes)
    _print_reports([report], data, as_json=as_json, has_upstream=True)


def _own_folder(name: str, data: Path | None) -> Path:
    folder = pack_folder(name, data)
    if name == BUILT_IN or is_imported(folder):
        kind = "the built-in" if name == BUILT_IN else "an imported"
        raise InputError(f"{name!r} is the name of {kind} domain. Choose another name.")
    return folder


def _in_parallel(
    compile_one: Callable[..., Report], databases: dict[str, Path], asked: Questions
) -> Iterator[Report]:
    """One database that fails is reported, and the others go on."""
    pool = worker_pool(min(len(databases), cores()))
    try:
        jobs = {
            name: pool.submit(compile_one, name, str(path), asked.about(path.stem))
            for name, path in databases.items()
        }
        for name, job in jobs.items():
            try:
                yield job.result()
            except InputError as error:
                print(printable(f"error: {name}: {error}"), file=sys.stderr)
    except BrokenExecutor as error:
        raise InputError(
            "A worker process died, perhaps for lack of memory. Compile the databases that are "
            "not listed above one at a time: give each one's name in place of 'all'."
        ) from error
    except KeyboardInterrupt:
        for worker in active_children():  # a large database would keep it busy for minutes
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _holds_databases(db: str, asked: Questions) -> bool:
    """Beside CSV files, a SQLite file counts if it is in the folder itself or a db_id names it."""
    folder, named = Path(db), {id.lower() for id in asked.database_ids}
    if is_address(db) or not folder.is_dir():
        return False
    return not is_source(db, [asked.path]) or any(
        path.parent == folder or stem in named for stem, path in _sqlite_files(folder).items()
    )


def _sqlite_files(folder: Path) -> dict[str, Path]:
    # Reversed, so that the file nearest the top wins.
    found = sorted(folder.rglob("*"), key=lambda path: (len(path.parts), path), reverse=True)
    return {
        path.stem.lower(): path
        for path in found
        if path.suffix.lower() in _DATABASE_SUFFIXES and path.parent.parent.name != SNAPSHOTS
    }


def _databases_in(folder: Path, name: str, asked: Questions) -> dict[str, Path]:
    """Each database that the questions name, by the domain that it will become."""
    if not asked.database_ids:
        raise InputError(
            f"{folder} is a folder, so each question needs a 'db_id' that names its database. "
            "Add those, or give --db one SQLite file, or a folder of CSV or Parquet files."
        )
    files = _sqlite_files(folder)
    if name.lower() in files:
        return {name: files[name.lower()]}
    present = [id for id in asked.database_ids if id.lower() in files]
    if not present:
        raise InputError(
            f"{folder} holds no database that {asked.path} names, "
            f"such as {asked.database_ids[0]}.sqlite. Check --db."
        )
    if missing := [id for id in asked.database_ids if id not in present]:
        warn(f"{folder} has no database for {len(missing)} db_id(s): {shorten(', '.join(missing))}")
    prefix = "" if name == "all" else f"{name}_"
    return {prefix + id: files[id.lower()] for id in present}


def _compile(
    name: str,
    db: str,
    asked: Questions,
    documents: Path | None,
    data: Path | None,
    *,
    dialect: str | None,
    hints: bool,
) -> Report:
    folder = _own_folder(name, data)
    _require_model(documents)
    with ExitStack() as stack:
        if is_source(db, [asked.path]):
            with open_source(db, [asked.path], _row_progress) as source:
                asked = asked.about(name, source.name)
                snapshot = stack.enter_context(take_snapshot(source, folder, _row_progress))
                _print_snapshot(snapshot)
                asked = in_sqlite(asked, dialect or source.dialect, Translator(source, snapshot))
            database, digest = snapshot.path, snapshot.digest
        else:
            asked = in_sqlite(asked.about(name, Path(db).stem), dialect or "sqlite", None)
            database, digest = Path(db), None
        return _build(name, folder, database, digest, asked, documents, hints=hints)


def _build(
    name: str,
    folder: Path,
    database: Path,
    snapshot: str | None,
    questions: Questions | Path,
    documents: Path | None,
    *,
    hints: bool,
) -> Report:
    """Write the pack, and index its documents."""
    with _progress(f"Compiling {name}") as show:
        report = compile_domain(
            name,
            database=database,
            snapshot=snapshot,
            questions=questions,
            documents=documents,
            folder=folder,
            hints=hints,
            on_progress=show,
        )
    if report.documents:
        _build_index(Pack(folder), report.documents)
    return report


def _require_model(documents: Path | None) -> None:
    """A missing model must stop us before the old pack is replaced."""
    if documents:
        from domains.embedding import embed

        embed(["documents"])


def _build_index(pack: Pack, passages: int) -> None:
    from domains.index import Index

    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        show(done / passages)

    with _progress(f"Indexing {counted(passages, 'passage')}", log=True) as show:
        Index(pack, advance)


@contextmanager
def _progress(title: str, *, log: bool = False) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal. Elsewhere nothing, or with `log` a line for each quarter."""
    console = Console(stderr=True)
    has_bar = console.is_terminal and not parent_process()  # workers would draw over each other
    quarters = {0}

    def show(share: float) -> None:
        progress.update(bar, completed=share)
        if log and not has_bar and int(share * 4) not in quarters:
            quarters.add(int(share * 4))
            print(f"{title}: {share:.0%}", file=sys.stderr)

    with Progress(console=console, transient=True, disable=not has_bar) as progress:
        bar = progress.add_task(title, total=1)
        yield show


def _row_progress(title: str, rows: int) -> AbstractContextManager[Callable[[float], None]]:
    return _progress(title, log=rows >= _MANY_ROWS)


def _print_snapshot(snapshot: Snapshot) -> None:
    tables, rows = len(snapshot.tables), sum(table.size for table in snapshot.tables)
    lines = [f"Snapshot: {counted(tables, 'table')}, {counted(rows, 'row')}"]
    if snapshot.found_keys:
        lines[0] += ". Keys that the names suggest and the rows prove:"
    print(printable("\n  ".join(lines + snapshot.found_keys)), file=sys.stderr)


def _print_report(report: Report) -> None:
    missing = Counter(problem.missing for problem in report.problems)
    tasks = ", ".join(f"{n:,} of capability {c}" for c, n in report.tasks.items() if n)
    documents = f", {counted(report.documents, 'passage')}" if report.documents else ""
    tools, questions = counted(report.tools, "tool"), counted(report.questions, "question")
    print(f"{report.name}: {tools}{documents} from {questions}")
    print(
        f"  tasks: {tasks or 'none'}"
        + (f" ({report.generated:,} generated)" if report.generated else "")
    )
    for problem in report.problems:
        if problem.missing != "chain":
            _print_row(problem, f"no {problem.missing}")
    for suspicion in report.warnings:
        _print_row(suspicion, "warning")
    if missing["chain"]:
        print("  some questions have no chain, or only one of the two; --json says why")


def _print_row(found: Problem | Suspicion, outcome: str) -> None:
    question = " ".join(found.question.split())
    quoted = f" ({shorten(question, 60)})" if question else ""
    print(printable(f"  {found.where}, {outcome}: {found.reason}{quoted}"))
