import pytest

from tests.evaluator.pipeline.trains import MIXED, Station
from tests.evaluator.report.reader import Reader


@pytest.fixture(scope="module")
def two_runs(tmp_path_factory):
    """t0 got worse, t1 and t2 got better, and t3 fails at another stage."""
    station = Station(tmp_path_factory.mktemp("station"))
    station.record(MIXED, run="old")
    changes = {"t0": "argument_values", "t1": "pass", "t2": "pass", "t3": "tool_selection"}
    station.record(MIXED | changes, run="new", messages=[{"role": "assistant", "content": "Hmm."}])
    station.page = station.folder / "report.html"
    assert station.evaluate("--html", station.page).status == 0
    return station


@pytest.fixture
def visit(chromium):
    """Opens a page offline, and fails the test on any script error or further request."""
    trouble, contexts = [], []

    def visit(path, address="", **options):
        options = {"permissions": ["clipboard-read", "clipboard-write"], **options}
        contexts.append(chromium.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))
        page.goto(path.as_uri() + address)
        return Reader(page).settled()

    yield visit
    for context in contexts:
        context.close()
    assert trouble == []
