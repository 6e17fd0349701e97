import os
import shutil

import pytest

from evaluator.outcome import STAGES
from tests.evaluator.pipeline.trains import MIXED, Station, vakra_eval
from tests.evaluator.report.made_up import hostile_outcome, outcome, save

in_browser = pytest.mark.browser


def page_of(folder, outcomes):
    path = folder / "new" / "report.html"
    assert vakra_eval(save(folder / "results.json", outcomes), "--html", path).status == 0
    return path


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    outcomes = [hostile_outcome(), hostile_outcome(ending="pass", run="b"), hostile_outcome(None)]
    return page_of(tmp_path_factory.mktemp("hostile"), outcomes)


@pytest.fixture(scope="module")
def real_page(tmp_path_factory):
    station = Station(tmp_path_factory.mktemp("station"))
    station.record(MIXED, run="old")
    station.record(dict.fromkeys(MIXED, "pass"), run="new")
    assert station.evaluate("--html", station.folder / "report.html").status == 0
    return station.folder / "report.html"


def test_the_page_is_one_file_with_every_part(real_page):
    text = real_page.read_text(encoding="utf-8")
    for part in ("33.3%", "funnel", "Most confused tools", "bottlenecks", "Tasks that flipped"):
        assert part in text
    assert "://" not in text


def test_agents_text_makes_no_markup(hostile_page):
    text = hostile_page.read_text(encoding="utf-8")
    assert "&lt;img src=x" in text
    assert ("<img" in text, "<!--" in text, text.count("</script>")) == (False, False, 2)


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "Install Chromium, or name it in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def visit(chromium):
    """Opens a page offline, and fails the test on any script error or further request."""
    trouble, pages = [], []

    def visit(path, **options):
        page = chromium.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))
        page.goto(path.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert trouble == []


def listed(page):
    return [text.split("\n")[0] for text in page.locator(".episode .task").all_inner_texts()]


@in_browser
def test_an_episode_opens_beside_gold_with_the_break_marked(visit, real_page):
    page = visit(real_page)
    page.locator(".stages").get_by_role("link", name="tool selection").click()
    assert listed(page) == ["t1"]
    page.locator(".episode summary").press("Enter")
    agent, gold = page.locator(".agent .broke"), page.locator(".gold .broke")
    assert 'get_driver_by_train(train="train 1")' in agent.inner_text()
    assert 'get_town_by_train(train="train 1")' in gold.inner_text()
    assert agent.bounding_box()["x"] < gold.bounding_box()["x"]
    agent.locator(".folded").click()
    assert agent.locator(".folded").count() == 0


@in_browser
def test_filters(visit, real_page):
    page = visit(real_page)
    assert listed(page)[:4] == ["t1", "t2", "t3", "t4"]  # failures come first
    page.get_by_label("Search").fill("TRAIN brill")
    assert listed(page) == ["t1"]
    page.get_by_label("verdict").select_option("fail")
    assert page.locator("#list").inner_text() == "No episode matches."
    page.get_by_role("button", name="Clear").click()
    assert len(listed(page)) == 12
    page.get_by_role("button", name="new (train)").click()
    assert page.locator(".figure:visible").inner_text().startswith("100.0%")
    assert listed(page) == list(MIXED)


@in_browser
def test_every_link_of_the_summary_finds_its_episodes(visit, real_page):
    page = visit(real_page)
    links = page.locator("[data-filter]:visible").all()
    assert len(links) > 10
    for link in links:
        link.click()
        most = 6 if link.inner_text() == "value" else 4  # every answer here is a value
        assert 0 < len(listed(page)) <= most, link.inner_text()


@in_browser
def test_agents_text_stays_text(visit, hostile_page):
    page = visit(hostile_page)
    for summary in page.locator(".episode summary").all():
        summary.click()
    assert '</script><img src=x onerror="window.hacked=1">{{7*7}}' in (
        page.locator(".agent").first.inner_text()
    )
    assert (page.locator("img").count(), page.evaluate("window.hacked")) == (0, None)


@in_browser
def test_a_phone_needs_no_sideways_scrolling(visit, real_page, hostile_page):
    for path in (real_page, hostile_page):
        page = visit(path, viewport={"width": 360, "height": 740})
        page.locator(".episode summary").first.click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


@in_browser
@pytest.mark.parametrize(("scheme", "is_light"), [("light", True), ("dark", False)])
def test_the_page_follows_the_colour_scheme(visit, real_page, scheme, is_light):
    page = visit(real_page, color_scheme=scheme)
    red = page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (red > 128) == is_light


@in_browser
def test_5000_episodes_are_drawn_a_few_at_a_time(visit, tmp_path):
    endings = ["pass", *STAGES]
    page = visit(page_of(tmp_path, [outcome(f"t{n}", endings[n % 6]) for n in range(5000)]))
    assert (page.locator("#count").inner_text(), len(listed(page))) == ("5,000 of 5,000", 50)
    page.get_by_role("button", name="Show more").click()
    assert len(set(listed(page))) == 100
    page.get_by_label("Search").fill("t4999")
    assert listed(page) == ["t4999"]


@in_browser
def test_unfinished_and_overruled_episodes_have_their_own_rows(visit, tmp_path):
    outcomes = [
        outcome("crash", "unfinished"),
        outcome("prose", answer_read_as="prose"),
        outcome("judged", "final_response", answer_read_as="judge", second_reading="overturned"),
        outcome("mended", "tool_selection", episode_id="abcdef"),
    ]
    labels, path = tmp_path / "labels.csv", tmp_path / "report.html"
    labels.write_text("episode_id,verdict\nabcdef,pass\n")
    vakra_eval(save(tmp_path / "results.json", outcomes), "--labels", labels, "--html", path)
    page = visit(path, viewport={"width": 360, "height": 740})
    for link, task, badge, fact in [
        ("unfinished", "crash", "unfinished", "crashed"),
        ("Passes that rest on prose", "prose", "pass", "prose, by the rules"),
        ("the judge overturned", "judged", "final response", "overturned the rules' pass"),
        ("tool selection to pass", "mended", "pass", "fail at tool_selection, by the rules"),
    ]:
        page.get_by_role("link", name=link).click()
        assert (listed(page), page.locator(".badge").inner_text()) == ([task], badge)
        page.locator(".episode summary").click()
        assert fact in page.locator(".facts").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
