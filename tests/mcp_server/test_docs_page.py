import pytest

from mcp_server.http.docs import subjects
from tests.mcp_server.harness import read_banner, running


def test_tools_are_grouped_by_the_first_common_noun_of_their_names():
    groups = {
        "city": ["get_city_name", "count_cities_by_team", "get_largest_city"],
        "team": ["get_team_city", "get_teams", "get_total_team_goals", "get_mascot_of_team"],
        "(other)": ["get_weather", "get"],
    }
    expected = {tool: group for group, tools in groups.items() for tool in tools}
    assert subjects(expected) == expected


@pytest.mark.browser
def test_the_tools_are_sorted_and_can_be_filtered_and_tried(chromium, football, tmp_path):
    from playwright.sync_api import expect

    with running("--domain", "european_football", "--traces", tmp_path, "--port", 0) as process:
        root = read_banner(process)[1]["url"].removesuffix("/mcp")
        page, trouble = chromium.new_page(), []
        page.on("pageerror", trouble.append)
        page.on("request", lambda r: r.url.startswith((root, "data:")) or trouble.append(r.url))
        page.goto(f"{root}/docs")
        tools = page.locator(".opblock-summary-path")
        expect(tools).to_have_count(len(football.pack.endpoints), timeout=30_000)
        *groups, last = page.locator(".opblock-tag").all_inner_texts()
        assert groups == sorted(groups) and {"league", "stadium", "team"} < set(groups)
        assert last == "(other)"
        leagues = page.locator(".opblock-tag-section", has=page.locator("[data-tag=league]"))
        paths = leagues.locator(".opblock-summary-path").all_inner_texts()
        assert paths == sorted(paths) and len(paths) > 10

        page.get_by_placeholder("Filter by name").fill("CODE team_by")
        expect(tools).to_have_text(["/v1/european_football/get_team_by_code"])
        tools.click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_placeholder("team_code").fill("FCP")
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text("Porto")
        assert trouble == []
