"""The page as a whole: its file, its summary, and how it looks."""

from dataclasses import replace
from pathlib import Path

import pytest

from evaluator.causes import Cause
from evaluator.outcome import STAGES, Break
from evaluator.report import wording
from tests.evaluator.pipeline.trains import vakra_eval
from tests.evaluator.report.made_up import hostile_outcome, outcome
from tests.evaluator.report.reader import page_of

in_browser = pytest.mark.browser

# The lowest ratio of any text to what is behind it, by WCAG's formula.
WORST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => c / 255)
      .map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const hasText = (e) => [...e.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return [...document.querySelectorAll("body *")].filter((e) => hasText(e) && e.checkVisibility())
    .map((e) => [light(behind(e)) / light([getComputedStyle(e).color]), e.outerHTML])
    .map(([ratio, html]) => [Math.max(ratio, 1 / ratio), html]).sort((a, b) => a[0] - b[0])[0];
}"""
UNFOLD = "document.querySelectorAll('details').forEach((each) => { each.open = true; })"


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    outcomes = [hostile_outcome(), hostile_outcome(ending="pass", run="b"), hostile_outcome(None)]
    outcomes = [replace(o, episode_id=f"{o.episode_id}{n}") for n, o in enumerate(outcomes)]
    return page_of(tmp_path_factory.mktemp("hostile"), outcomes)


@pytest.fixture(scope="module")
def varied_page(tmp_path_factory):
    """Something for every card."""

    def confused(task, called):
        first = Break(cause="wrong_tool", expected_tool="get_team", actual_tool=called)
        return outcome(task, "tool_selection", first_break=first, funnel=0)

    long, usage = "a_very_long_name_" * 4, {"prompt_tokens": 12_345_678, "completion_tokens": 9}
    outcomes = [
        *(outcome(stage, stage, hops=n, capability=3) for n, stage in enumerate(STAGES, 1)),
        outcome("crash", "unfinished", domain=long, usage=usage, seconds=3.0),
        outcome("unsure", "undecided", undecided_cause="needs_judge", vocabulary="sel"),
        outcome("prose", answer_read_as="prose", unsupported_claims=("1999",), vocabulary="slot"),
        outcome("prose", "policy", policy="No.", policy_failure="compliance", refusal="right"),
        outcome("judged", "final_response", answer_read_as="judge", second_reading="overturned"),
        outcome("mended", "tool_selection", episode_id="abcdef"),
        confused("short", "get_city"),
        confused("longer", "get_city_name"),
        confused("longest", long),
    ]
    folder = tmp_path_factory.mktemp("varied")
    (folder / "labels.csv").write_text("episode_id,verdict\nabcdef,pass\n")
    return page_of(folder, outcomes, "--labels", folder / "labels.csv")


def every_screen(reader):
    """Each view with all unfolded, and then each of its episodes."""
    for tab in reader.page.locator("nav a").all():
        reader.go(tab.get_attribute("href")).page.evaluate(UNFOLD)
        yield
        for address in [row.get_attribute("href") for row in reader.page.locator(".row").all()]:
            reader.go(address)
            assert reader.texts(".steps")
            yield


def test_the_page_is_one_file_with_every_part(two_runs):
    text = two_runs.page.read_text(encoding="utf-8")
    parts = ("33.3%", "Most confused tools", "bottlenecks", "Tasks that moved")
    for part in (*parts, Cause.wrong_entity.value.meaning, wording.WHY_THE_FUNNEL_DIFFERS[-40:]):
        assert part in text
    assert "://" not in text


def test_saved_results_give_the_page_that_the_traces_give(two_runs, tmp_path):
    (tmp_path / "saved.json").write_text(two_runs.evaluate("--json").out)
    vakra_eval(tmp_path / "saved.json", "--html", tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == two_runs.page.read_bytes()


def test_agents_text_makes_no_markup(hostile_page):
    text = hostile_page.read_text(encoding="utf-8")
    assert "&lt;img src=x" in text
    assert ("<img" in text, "<!--" in text, text.count("</script>")) == (False, False, 4)


@in_browser
def test_agents_text_stays_text(visit, hostile_page):
    reader = visit(hostile_page)
    for _ in every_screen(reader):
        assert '</script><img src=x onerror="window.hacked=1">{{7*7}}' in reader.text("main")
        assert (reader.texts("img"), reader.page.evaluate("window.hacked")) == ([], None)


@in_browser
def test_results_of_the_first_release_make_a_page(visit, tmp_path):
    saved = Path(__file__).parents[2] / "formats/1/results.json"
    assert vakra_eval(saved, "--html", tmp_path / "old.html").status == 0
    reader = visit(tmp_path / "old.html", "#view=all&stage=argument_names").open("rest")
    assert "first break" in reader.text(".agent .broke")
    assert "expected" in reader.text(".gold .broke")
    assert "not paired" in reader.text(".steps")
    assert len(list(every_screen(reader))) > 10


@in_browser
def test_every_count_links_to_just_what_it_counts(visit, two_runs, varied_page):
    for path, fewest in ((two_runs.page, 30), (varied_page, 25)):
        reader = visit(path)
        links = reader.page.locator("a.counted").evaluate_all(
            "(links) => links.map((a) => [a.hash, +a.querySelector('b').textContent])"
        )
        links += reader.page.locator("tr[title]").evaluate_all(
            "(all) => all.map((r) => [r.querySelector('a').hash, +r.textContent.split('/').pop()])"
        )
        assert len(links) > fewest
        assert [[address, len(reader.go(address).listed)] for address, _ in links] == links


@in_browser
def test_unfinished_and_overruled_episodes_have_their_own_rows(visit, varied_page):
    reader = visit(varied_page)
    reader.page.get_by_text("More figures").click()
    for link, task, fact in [
        ("unfinished", "crash", Cause.crashed.value.meaning),
        ("needs judge", "unsure", Cause.needs_judge.value.advice),
        ("Passes that rest on prose", "prose", "prose, by the rules"),
        ("Side claims", "prose", "likely invented: 1999"),
        ("the judge overturned", "judged", "overturned the rules' pass"),
        ("tool selection to pass", "mended", "fail at tool_selection, by the rules"),
    ]:
        assert reader.click(link).listed == [task]
        assert fact in reader.open(task).text(".facts")
        reader.click("Back to the list")


@in_browser
def test_a_phone_needs_no_sideways_scrolling(visit, two_runs, varied_page, hostile_page):
    for path in (two_runs.page, varied_page, hostile_page):
        reader = visit(path, viewport={"width": 320, "height": 740}).press("More filters")
        for _ in every_screen(reader):
            assert reader.page.evaluate("document.documentElement.scrollWidth") <= 320


@in_browser
@pytest.mark.parametrize(("scheme", "is_light"), [("light", True), ("dark", False)])
def test_both_colour_schemes_can_be_read(visit, two_runs, varied_page, scheme, is_light):
    for path in (two_runs.page, varied_page):
        reader = visit(path, color_scheme=scheme)
        red = "+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
        assert (reader.page.evaluate(red) > 128) == is_light
        for _ in every_screen(reader):
            ratio, text = reader.page.evaluate(WORST_CONTRAST)
            assert ratio >= 4.5, text
