"""Read documents and cut them into passages that fit the embedding model."""

import re
from collections.abc import Iterator
from pathlib import Path

from domains.model import Document
from vakra_common.errors import InputError
from vakra_common.files import read_text
from vakra_common.record_files import read_records

_TEXT_SUFFIXES = {".md", ".markdown", ".txt", ".text"}
_RECORD_SUFFIXES = {".jsonl", ".ndjson"}
_UNREAD_SUFFIXES = {".pdf", ".doc", ".docx", ".odt", ".rtf", ".htm", ".html", ".rst", ".mdx"}
_LONGEST_PASSAGE = 1_000  # characters; about the 256 tokens that the default model reads


def read_documents(path: Path) -> dict[str, list[Document]]:
    """The passages of each document, by the document's id."""
    passages: dict[str, list[Document]] = {}
    for id, title, text in _documents(path):
        if id in passages:
            raise InputError(f"Two documents in {path} have the id {id!r}. Rename one.")
        if chunks := _chunks(title, text):
            passages[id] = [
                Document(
                    id=id if len(chunks) == 1 else f"{id}#{n}", text=chunk, metadata={"doc_id": id}
                )
                for n, chunk in enumerate(chunks, 1)
            ]
    if not passages:
        raise InputError(
            f"There are no documents in {path}. "
            "Give --documents a folder of .md or .txt files, or a JSON Lines file."
        )
    return passages


def unread_documents(path: Path) -> list[Path]:
    """Files that are plainly documents, in a format that is not read."""
    return _files_in(path, _UNREAD_SUFFIXES) if path.is_dir() else []


def _files_in(folder: Path, suffixes: set[str]) -> list[Path]:
    return [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in suffixes
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]


def _documents(path: Path) -> Iterator[tuple[str, str, str]]:
    files = _files_in(path, _TEXT_SUFFIXES | _RECORD_SUFFIXES) if path.is_dir() else [path]
    for file in files:
        if file.suffix.lower() in _TEXT_SUFFIXES:
            name = file.relative_to(path) if path.is_dir() else Path(file.name)
            text = re.sub(r"(?s)\A---\n\w+:.*?\n---\n", "", read_text(file)).strip()
            heading = re.match(r"# +(.+)", text)
            title, body = (heading[1], text[heading.end() :]) if heading else ("", text)
            yield name.with_suffix("").as_posix(), title.strip(), body
        else:
            yield from _records(file)


def _records(file: Path) -> Iterator[tuple[str, str, str]]:
    for number, (where, record) in enumerate(read_records(file, ("text",), "documents")[1], 1):
        fields = record if isinstance(record, dict) else {}
        text = next(
            (fields[k] for k in ("text", "content", "contents", "body") if k in fields), None
        )
        if not isinstance(text, str):
            cause = record if isinstance(record, Exception) else "It has no 'text'."
            raise InputError(f"{file}, {where}: {cause} A document has 'id' and 'text'.")
        id = next((fields[k] for k in ("id", "doc_id") if k in fields), f"{file.stem}-{number}")
        yield str(id), str(fields.get("title") or ""), text


def _chunks(title: str, text: str) -> list[str]:
    """Each starts with the title, without which a later passage may not say what it is about."""
    text = re.sub(r"[ \t]+\n", "\n", text.replace("\xa0", " ")).strip()
    pieces = _split(
        re.sub(r"\n{3,}", "\n\n", text), (r"(?<=\n\n)", r"(?<=[.!?。\n])(?=\s)", r"(?= )")
    )
    chunks = [piece.strip() for piece in pieces if piece.strip()] or [title] * bool(title)
    return [chunk if chunk.startswith(title) else f"{title}\n{chunk}" for chunk in chunks]


def _split(text: str, boundaries: tuple[str, ...]) -> list[str]:
    """Cut at paragraphs if that is enough, else at sentences, else at words."""
    if len(text) <= _LONGEST_PASSAGE:
        return [text]
    if not boundaries:
        return [text[at : at + _LONGEST_PASSAGE] for at in range(0, len(text), _LONGEST_PASSAGE)]
    chunks = [""]
    for part in re.split(boundaries[0], text):
        for piece in _split(part, boundaries[1:]):
            if len(chunks[-1]) + len(piece) > _LONGEST_PASSAGE:
                chunks.append("")
            chunks[-1] += piece
    return chunks
