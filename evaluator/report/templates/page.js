"use strict";

const PAGE = 50;
const FACETS = {
  run: "Any run", verdict: "Any verdict", stage: "Any stage", cause: "Any cause",
  bottleneck: "Any bottleneck", capability: "Any capability", hops: "Any hops",
  policy: "Any policy", vocabulary: "SLOT or SEL", domain: "Any domain",
  reading: "Read in any way", judge: "Upheld or overturned", label: "Labelled or not",
  correction: "Any correction",
};
const READINGS = {
  value: "read as a value", prose: "read as prose", judge: "read by the judge", label: "overruled",
};
const RANK = { fail: 0, undecided: 1, pass: 2 };

const [form, list, more, count] = ["filters", "list", "more", "count"].map(
  (id) => document.getElementById(id));
const episodes = JSON.parse(document.getElementById("data").textContent)
  .sort((a, b) => RANK[a.verdict] - RANK[b.verdict]);
const selects = Object.keys(FACETS).flatMap(addSelect);
let matches = [];

// Strings are appended as text nodes, so nothing that an agent wrote is ever parsed as HTML.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function addSelect(name) {
  const values = new Set(episodes.map((episode) => episode.facets[name]));
  if (values.size < 2) return [];
  values.delete(undefined);
  const sorted = [...values].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const select = element("select", "", new Option(FACETS[name], ""),
    ...sorted.map((value) => new Option(value, value)));
  select.name = name;
  select.setAttribute("aria-label", name);
  form.append(select);
  return [select];
}

function searchText(episode) {
  const tools = [...episode.calls, ...episode.gold].map((call) => call.tool);
  return [episode.id, episode.task, episode.question, episode.reason, episode.answer, ...tools]
    .join(" ").toLowerCase();
}

function filter() {
  const chosen = selects.filter((select) => select.value).map(({ name, value }) => [name, value]);
  const words = form.elements.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  matches = episodes.filter((episode) =>
    chosen.every(([name, value]) => episode.facets[name] === value) &&
    words.every((word) => (episode.text ??= searchText(episode)).includes(word)));
  for (const select of selects) select.classList.toggle("set", select.value !== "");
  count.textContent =
    `${matches.length.toLocaleString("en")} of ${episodes.length.toLocaleString("en")}`;
  list.replaceChildren();
  showMore();
  if (!matches.length) list.append(element("p", "faint", "No episode matches."));
}

function setFilters(values) {
  for (const field of [form.elements.search, ...selects]) field.value = values[field.name] ?? "";
  filter();
}

function showMore() {
  const shown = list.childElementCount;
  list.append(...matches.slice(shown, shown + PAGE).map(row));
  more.hidden = list.childElementCount >= matches.length;
}

function row(episode) {
  const { stage, run, reading } = episode.facets;
  const manyRuns = selects.some((select) => select.name === "run");
  const summary = element("summary", "",
    element("span", "badge", stage ?? episode.verdict),
    element("div", "",
      element("p", "", episode.question ?? episode.task ?? "Calls outside any task"),
      element("p", "faint", episode.reason)),
    element("span", "task", episode.task, manyRuns && element("div", "", run),
      reading && element("div", "", READINGS[reading])));
  const node = element("details", `episode ${stage?.replace(" ", "_") ?? episode.verdict}`, summary);
  summary.addEventListener("click", () => node.append(detail(episode)), { once: true });
  return node;
}

function detail(episode) {
  const facts = Object.entries(episode.facts)
    .flatMap(([name, text]) => [element("dt", "", name), element("dd", "", text)]);
  return element("div", "detail",
    facts.length && element("dl", "facts", ...facts),
    element("div", "sides",
      side("Agent", episode.calls, episode.answer, episode.answerBroke, "first break"),
      side("Gold", episode.gold, episode.goldAnswer, episode.goldAnswerMissed, "expected")),
    element("p", "note", episode.about));
}

function side(heading, calls, answer, answerBroke, flag) {
  const step = (broke, ...content) => element("div", broke ? "step broke" : "step",
    broke && element("span", "flag", flag), ...content);
  const node = element("div", heading.toLowerCase(), element("h3", "", heading));
  calls.forEach((call, index) => node.append(step(call.broke,
    element("p", "", element("span", "number", `${index + 1}`), element("b", "", call.tool),
      "(", element("wbr"), `${call.arguments})`),
    call.response && response(call))));
  if (!calls.length) node.append(element("p", "note", "No calls."));
  node.append(step(answerBroke,
    element("p", "", element("span", "number", "answer"), answer ?? "(none)")));
  return node;
}

function response(call) {
  const node = element("p", call.failed ? "response failed" : "response", call.response);
  if (!call.failed) {
    node.classList.add("folded");
    node.tabIndex = 0;
    node.addEventListener("focus", () => node.classList.remove("folded"));
  }
  return node;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setFilters({}));
more.addEventListener("click", showMore);
document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-filter]");
  if (link) setFilters(JSON.parse(link.dataset.filter));
});

const tabs = [...document.querySelectorAll("nav button")];
const runs = [...document.querySelectorAll("section.run")];
tabs.forEach((tab, chosen) => tab.addEventListener("click", () => {
  tabs.forEach((other, index) => other.setAttribute("aria-pressed", index === chosen));
  runs.forEach((run, index) => { run.hidden = index !== chosen; });
  setFilters({ run: runs[chosen].dataset.run });
}));

filter();
