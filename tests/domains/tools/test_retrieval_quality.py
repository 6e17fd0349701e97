import pytest

from benchmarks.retrieval import measure


@pytest.mark.slow
def test_the_index_is_as_good_as_an_exact_search(test_data):
    figures = measure(test_data / "data/documents")
    assert figures["overlap with exact search"] >= 0.98
    assert figures["same order in a fresh process"] == 1
    assert figures["recall@10"] >= 0.95
