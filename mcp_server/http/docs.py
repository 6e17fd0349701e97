"""The /docs page: Swagger UI, with the tools grouped, sorted and filtered by name or purpose."""

import json
import re
from collections import Counter
from collections.abc import Collection
from html import escape

_SMALLEST_GROUP = 3
_OTHERS = "(other)"
_NO_SUBJECT = re.compile(
    r"get|count|list|check|find|search|top|all|total|avg|average|sum|max|min|most|least|num|number"
    r"|(high|low|larg|small|old|young|earli|lat|long|short)est|percent(age)?|distinct"
    r"|for|with|and|from|name"
)

# The groups are made here because clients are generated from the description's own tags.
# Swagger's own filter looks only at the names of groups.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%(title)s - vakra-mcp</title>
<link rel="stylesheet" href="/_static/swagger-ui.css">
<link rel="icon" href="/_static/favicon.png">
<div id="docs"></div>
<script src="/_static/swagger-ui-bundle.js"></script>
<script>
const [url, groups] = %(data)s;
const opsFilter = (tagged, phrase) => {
  const words = phrase.toLowerCase().split(/\\s+/);
  const matches = (tool) => {
    const about = ["operationId", "summary"].map((name) => tool.getIn(["operation", name]));
    const text = [tool.get("path").split("/").slice(3), ...about].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return tagged.map((group) => group.update("operations", (tools) => tools.filter(matches)))
    .filter((group) => group.get("operations").size);
};
const named = () => document.querySelector(".operation-filter-input")
  ?.setAttribute("placeholder", "Filter by name or description");
new MutationObserver(named).observe(document.body, { childList: true, subtree: true });
fetch(location.origin + url).then((response) => response.json()).then((spec) => {
  for (const { get } of Object.values(spec.paths)) get.tags = [groups[get.operationId]];
  SwaggerUIBundle({
    spec, dom_id: "#docs", deepLinking: true, filter: true,
    tagsSorter: (a, b) => a.startsWith("(") - b.startsWith("(") || a.localeCompare(b),
    operationsSorter: "alpha", plugins: [() => ({ fn: { opsFilter } })],
  });
});
</script>
</html>
"""


def docs_page(domain: str, tools: Collection[str]) -> str:
    data = json.dumps([f"/{domain}/openapi.json", subjects(tools)]).replace("<", "\\u003c")
    return _PAGE % {"title": escape(domain), "data": data}


def subjects(tools: Collection[str]) -> dict[str, str]:
    """For each tool, the first noun of its name that several names begin with."""
    nouns = {
        tool: [w for w in re.findall(r"[^\W\d_]{3,}", tool.lower()) if not _NO_SUBJECT.fullmatch(w)]
        for tool in tools
    }
    known = {noun for own in nouns.values() for noun in own}

    def singular(noun: str) -> str:
        forms = (re.sub("ies$", "y", noun), noun.removesuffix("s"), noun.removesuffix("es"))
        return next((form for form in forms if form != noun and form in known), noun)

    firsts = Counter(singular(own[0]) for own in nouns.values() if own)
    return {
        tool: next((n for n in map(singular, own) if firsts[n] >= _SMALLEST_GROUP), _OTHERS)
        for tool, own in nouns.items()
    }
