"""Compare the retriever with an exact search, and with the relevance labels.

Usage: python -m benchmarks.retrieval FOLDER, where it holds passages.jsonl and queries.jsonl.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean

import numpy as np

from domains.domain import Domain
from domains.embedding import embed
from domains.model import Document, Manifest, Retriever
from domains.pack import Pack
from domains.pack_writer import write_pack
from domains.toolbox import Toolbox


def read_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def top_ten(pack: Path, questions: list[str]) -> list[list[str]]:
    toolbox = Toolbox(Domain(Pack(pack)), 4)
    results = (toolbox.call("query", {"question": question}) for question in questions)
    return [[passage["id"] for passage in result.value["results"]] for result in results]


def top_ten_in_a_fresh_process(pack: Path, questions: list[str]) -> list[list[str]]:
    program = (
        "import json, pathlib, sys; from benchmarks.retrieval import top_ten;"
        "print(json.dumps(top_ten(pathlib.Path(sys.argv[1]), json.load(sys.stdin))))"
    )
    command = [sys.executable, "-c", program, str(pack)]
    root = Path(__file__).parent.parent
    return json.loads(
        subprocess.check_output(command, input=json.dumps(questions).encode(), cwd=root)
    )


def measure(folder: Path) -> dict[str, float]:
    passages, queries = read_lines(folder / "passages.jsonl"), read_lines(folder / "queries.jsonl")
    documents = [Document(id=p["id"], text=f"{p['title']}\n{p['text']}") for p in passages]
    questions = [query["text"] for query in queries]
    retriever = Retriever(name="query", description="Search.", collection="documents")
    with tempfile.TemporaryDirectory() as scratch:
        pack = Path(scratch)
        write_pack(pack, Manifest(name="documents", retrievers=(retriever,)), documents=documents)
        found = top_ten(pack, questions)
        again = top_ten_in_a_fresh_process(pack, questions)
    similarities = embed(questions) @ embed([document.text for document in documents]).T
    exact = [{documents[i].id for i in np.argsort(-row)[:10]} for row in similarities]
    labels = [set(query["relevant"]) for query in queries]

    def share_found(wanted: list[set[str]]) -> float:
        return mean(len(w.intersection(f)) / len(w) for w, f in zip(wanted, found, strict=True))

    return {
        "overlap with exact search": share_found(exact),
        "same order in a fresh process": mean(a == b for a, b in zip(found, again, strict=True)),
        "recall@10": share_found(labels),
    }


if __name__ == "__main__":
    for name, share in measure(Path(sys.argv[1])).items():
        print(f"{name}: {share:.2%}")
