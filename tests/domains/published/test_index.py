import pytest

from domains.catalog import open_domain
from domains.published.importing.checkout import EMBEDDING_MODEL
from domains.toolbox import Toolbox
from tests.domains.published import zoo

PASSAGES = {
    "zoo": [
        "Penguins\nThe penguins are given herring every morning at nine.",
        "Tickets\nAn adult pays twelve euros at the gate.",
        "Giraffes\nThe tallest animal here stands five metres high.",
    ],
    "farm": ["Tractors\nThe tractor is serviced each spring."],
}


@pytest.mark.torch
def test_a_ready_index_is_searched_with_the_model_that_built_it(tmp_path):
    from sentence_transformers import SentenceTransformer

    from domains.index import open_store

    model = SentenceTransformer(EMBEDDING_MODEL)
    store = open_store(tmp_path / "dataset/indexed_documents")
    for name, texts in PASSAGES.items():
        store.create_collection(name, embedding_function=None).add(
            ids=[f"{name}_{index}" for index in range(len(texts))],
            # Stored texts differ from embedded ones: only the stored vectors can find them.
            documents=[text.partition("\n")[2][:3] for text in texts],
            embeddings=model.encode(texts).tolist(),
            metadatas=[{"from_clapnq": False, "doc_id": name} for _ in texts],
        )
    store.close()
    repo = zoo.write_checkout(tmp_path / "repo")
    zoo.run(tmp_path / "data", repo=repo, dataset=tmp_path / "dataset")
    zoo.run(tmp_path / "data", repo=repo)  # which must keep the index
    toolbox = Toolbox(open_domain("zoo", tmp_path / "data"), 4)

    def search(tool, question):
        return toolbox.call(tool, {"question": question}).value["results"]

    questions = ["When do the birds eat fish?", "What does entry cost?", "Which one is tallest?"]
    assert [search("query_zoo", q)[0]["id"] for q in questions] == ["zoo_0", "zoo_1", "zoo_2"]
    [found] = search("query_farm", questions[0])
    asked, stored = model.encode([questions[0], PASSAGES["farm"][0]])
    assert found["distance"] == pytest.approx(float(((asked - stored) ** 2).sum()), rel=0.02)
    assert found["metadata"] == {"doc_id": "farm", "from_clapnq": False}
    assert toolbox.call("query_sea", {"question": "Any?"}).error == "unavailable"
