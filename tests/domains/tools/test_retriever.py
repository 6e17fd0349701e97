import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from domains.domain import Domain
from domains.model import Document, Retriever
from domains.pack import Pack
from domains.toolbox import Toolbox
from tests.domains.tools.packs import make_domain

RETRIEVERS = [Retriever(name="query_zoo", description="Search the notes.", collection="zoo")]
DOCUMENTS = [
    Document(id="otter", text="Otters eat fish and crabs.", metadata={"b": 1, "a": "x"}),
    Document(id="yak", text="The yak's thick coat keeps it warm in the mountains."),
    Document(id="hours-2", text="The gates open at nine."),
    Document(id="hours-1", text="The gates open at nine."),
]
SEARCH_AFRESH = """
import sys; from pathlib import Path
from domains.catalog import open_domain; from domains.toolbox import Toolbox
domain = open_domain("zoo", Path(sys.argv[1]))
print(Toolbox(domain, 4).call("query_zoo", {"question": sys.argv[2], "n_results": 5}).text)
"""


def with_documents(folder, **manifest):
    return make_domain(folder, documents=DOCUMENTS, manifest={"retrievers": RETRIEVERS, **manifest})


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    return with_documents(tmp_path_factory.mktemp("data") / "zoo")


def search(domain, question, **arguments):
    return Toolbox(domain, 4).call("query_zoo", {"question": question, **arguments})


def test_a_search_goes_by_meaning(zoo):
    [passage] = search(zoo, "Which animal likes seafood?", n_results=1).value["results"]
    assert 0 < passage.pop("distance") < 2
    assert passage == DOCUMENTS[0].model_dump()


def test_a_fresh_process_gives_the_same_text_and_ties_go_by_id(zoo):
    question = "When can visitors come in?"
    here = search(zoo, question, n_results=5).text
    command = [sys.executable, "-c", SEARCH_AFRESH, str(zoo.pack.folder.parent), question]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == f"{here}\n"
    assert [p["id"] for p in json.loads(here)["results"][:2]] == ["hours-1", "hours-2"]


def test_every_process_picks_the_same_few_of_many_equal_passages(tmp_path):
    equal = [Document(id=f"hours-{n * 7 % 20:02}", text="We open at nine.") for n in range(20)]
    others = [Document(id=f"pen-{n}", text=f"Pen {n} holds {n * 3} goats.") for n in range(40)]
    make_domain(tmp_path / "zoo", documents=equal + others, manifest={"retrievers": RETRIEVERS})
    command = [sys.executable, "-c", SEARCH_AFRESH, str(tmp_path), "When do you open?"]
    with ThreadPoolExecutor(5) as pool:
        [text] = set(pool.map(subprocess.check_output, [command] * 5))
    assert [p["id"] for p in json.loads(text)["results"]] == [f"hours-0{n}" for n in range(5)]


@pytest.mark.parametrize("deleted", ["indexes", "chroma.sqlite3"])
def test_an_index_that_is_deleted_while_serving_is_built_again(tmp_path, deleted):
    servers = [with_documents(tmp_path), Domain(Pack(tmp_path))]
    [expected] = {search(server, "a warm coat").text for server in servers}
    path = next(tmp_path.rglob(deleted))
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    with ThreadPoolExecutor(16) as pool:
        results = pool.map(lambda server: search(server, "a warm coat").text, servers * 32)
    assert set(results) == {expected}
    assert len(list(tmp_path.rglob("chroma.sqlite3"))) == 1


def test_searching_leaves_the_pack_as_it_was(zoo):
    before = (zoo.pack.folder / "pack.sqlite").read_bytes()
    assert search(zoo, "yak").error is None
    assert (zoo.pack.folder / "pack.sqlite").read_bytes() == before


def test_a_half_built_index_is_built_again(zoo, tmp_path):
    search(zoo, "yak")
    shutil.copytree(zoo.pack.folder, tmp_path / "zoo")
    [complete] = tmp_path.rglob("complete")
    complete.unlink()
    next(tmp_path.rglob("chroma.sqlite3")).write_bytes(b"cut short")
    copy = Domain(Pack(tmp_path / "zoo"))
    assert search(copy, "a warm coat").value["results"][0]["id"] == "yak"


def test_no_results_cannot_be_asked_for(zoo):
    assert search(zoo, "yak", n_results=0).error == "argument_values"


def test_another_model_names_the_extra_that_it_needs(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    result = search(with_documents(tmp_path, embedding_model="example/other-model"), "yak")
    assert result.error == "unavailable" and "[sentence-transformers]" in result.text


def test_a_model_that_cannot_be_downloaded_names_the_fix(tmp_path, monkeypatch):
    with_documents(tmp_path / "zoo")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [sys.executable, "-c", SEARCH_AFRESH, str(tmp_path), "yak"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "hf download Xenova/all-MiniLM-L6-v2" in output
