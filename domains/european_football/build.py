"""Compile the built-in pack, with the compiler that users get."""

import hashlib
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from domains.compiler import compile_domain
from domains.european_football.database import write_database
from domains.pack import BUILT_IN
from vakra_common.files import draft_of

_SOURCES = Path(__file__).parent
_TOPIC = "Sports & Athletics"
_DESCRIPTION = (
    "Sample data about European football. The leagues, clubs and grounds are real; "
    "the seasons, results, ratings, capacities and prices are not to be taken as fact."
)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # the C one is several times as fast


def build(folder: Path, source_version: str) -> None:
    """The caller holds the folder's lock. The pack is replaced last, and vouches for the rest."""
    with TemporaryDirectory(prefix="vakra-football-") as scratch:
        made = Path(scratch) / "sample.sqlite"
        write_database(made)
        content = made.read_bytes()
        # Named for its content, because running servers and kept packs still refer to earlier ones.
        database = folder / f"sample-{hashlib.sha256(content).hexdigest()[:12]}.sqlite"
        with draft_of(database) as draft:
            draft.write_bytes(content)
        questions = Path(scratch) / "questions.json"
        questions.write_text(
            json.dumps({"topic": _TOPIC, "description": _DESCRIPTION, "questions": _questions()})
        )
        compile_domain(
            BUILT_IN,
            database=database,
            questions=questions,
            documents=_SOURCES / "documents.jsonl",
            folder=folder,
            generate=False,
            source_version=source_version,
        )


def _questions() -> list[object]:
    files = sorted((_SOURCES / "questions").glob("*.yaml"))
    return [entry for file in files for entry in yaml.load(file.read_bytes(), _LOADER)]
