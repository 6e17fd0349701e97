"""The manual's links lead somewhere, and its causes are those of the code."""

import re
from pathlib import Path
from typing import get_args

import pytest

from evaluator.causes import Cause, Stage

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    links = re.findall(r"\]\((?!https?://)([^)]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page)] == []


def test_every_cause_is_explained_under_each_of_its_stages():
    page = (ROOT / "docs/verdicts.md").read_text(encoding="utf-8")
    sections = dict(re.findall(r"(?ms)^###? `?(.+?)`?\n(.*?)(?=^##|\Z)", page))
    headings = [*get_args(Stage), "Unfinished episodes", "Undecided episodes"]
    documented = {
        (heading, name)
        for heading in headings
        for row in re.findall(r"(?m)^\|-.*\n((?:\|.*\n)+)", sections[heading])[0].splitlines()
        for name in re.findall(r"`(\w+)`", row.split("|")[1])
    }
    assert documented == {
        (stage or headings[-2 if cause.value.is_unfinished else -1], cause.name)
        for cause in Cause
        for stage in (cause.value.stage, *cause.value.other_stages)
    }
