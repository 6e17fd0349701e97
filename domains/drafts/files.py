"""Save a draft where its user can edit it, and never over another."""

import json
import tempfile
from itertools import count
from pathlib import Path

import yaml

from domains.compiler.digests import digests
from domains.compiler.schema import Schema
from domains.drafts.drafter import Draft, draft
from domains.drafts.survey import MOST_ROWS
from domains.errors import ToolError
from domains.pack import pack_folder
from vakra_common.errors import InputError, counted, shorten, warn

DEFAULT_SIZE = 400

_HEADING = """\
# Drafted by vakra-domains with the seed {seed}. Edit it, and compile it with --questions.
# A step uses the tool whose SQL is the same but for its values. No tool shows a withheld column.
"""


def save_draft(
    name: str, database: Path, *, data: Path | None, size: int | None = None, seed: int = 0
) -> tuple[Path, Path | None]:
    """The questions file and any documents, in a new numbered folder beside the domain's.

    A folder that has just this draft is used again.
    """
    drafts = pack_folder(name, data).with_name(f"{name}.drafts")
    try:
        made = draft(schema := Schema(database), size or DEFAULT_SIZE, seed)
        origin = digests(schema, (t for t in schema.own_tables if t not in made.too_large))
    except ToolError as error:
        raise InputError(f"Cannot draft from {database}: {error}") from error
    if made.too_large:
        tables = shorten(", ".join(made.too_large))
        warn(f"Tables of over {MOST_ROWS:,} rows are left out of a draft: {tables}")
    if not made.questions:
        raise InputError(
            f"No question could be drafted from {database}. Drafting needs a table of up to "
            f"{MOST_ROWS:,} rows whose columns are named in English words. Spell the names out in "
            "column descriptions (see docs/compiler.md), or write questions and give --questions."
        )
    try:
        folder = _save(_texts(made, seed, origin), drafts)
    except OSError as error:
        raise InputError(f"Cannot write in {drafts}: {error.strerror}. Check --data.") from error
    if size and len(made.questions) < size:
        warn(f"The database gives only {counted(len(made.questions), 'sound and varied task')}.")
    if not made.documents:
        warn("No column is fit to be written as documents, so capability 4 has no tasks.")
    return folder / "questions.yaml", folder / "documents" if made.documents else None


def _texts(made: Draft, seed: int, origin: dict[str, str]) -> dict[str, str]:
    parts = [
        _HEADING.format(seed=seed),
        _yaml({"dialect": "sqlite", "generate": False, "withheld": made.withheld}),
        _yaml({"drafted_from": origin}),
    ]
    for heading, entries in (("tools", made.tools), ("questions", made.questions)):
        parts.append(f"{heading}:\n" + "\n".join(_yaml([entry]) for entry in entries))
    texts = {"questions.yaml": "\n".join(parts)}
    for name, documents in made.documents.items():
        lines = (json.dumps(document, ensure_ascii=False) for document in documents)
        texts[f"documents/{name}.jsonl"] = "".join(f"{line}\n" for line in lines)
    return texts


class _Dumper(yaml.SafeDumper):
    """A list of plain values goes on one line, and nothing else does."""

    def represent_list(self, data: object) -> yaml.SequenceNode:
        assert isinstance(data, list)
        is_flat = not any(isinstance(item, dict) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=is_flat)


_Dumper.add_representer(list, _Dumper.represent_list)


def _yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)


def _save(texts: dict[str, str], drafts: Path) -> Path:
    files = {Path(name): text.encode() for name, text in texts.items()}
    drafts.mkdir(parents=True, exist_ok=True)
    folders = (drafts / str(number) for number in count(1))
    folder = next(f for f in folders if not f.exists() or _contents(f) == files)
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=drafts, prefix=".") as scratch:
            whole = Path(scratch, "draft")
            for name, content in files.items():
                (whole / name).parent.mkdir(parents=True, exist_ok=True)
                (whole / name).write_bytes(content)
            whole.rename(folder)  # which fails if another process has just filled it
    return folder


def _contents(folder: Path) -> dict[Path, bytes]:
    return {f.relative_to(folder): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
