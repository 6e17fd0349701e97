// The list of a view's episodes or tasks: its filters, its search and its order.

const PAGE = 50;
const MAIN_FILTERS = ["verdict", "stage", "cause", "capability", "domain"];
const FILTERS = [
  ...index.filters,
  { name: "from", title: "Moved from", options: index.endings },
  { name: "to", title: "Moved to", options: index.endings },
  { name: "marked", title: "Marked by you", options: [["yes", "yes"]] },
];
const NARROWING = ["search", "change", ...FILTERS.map((filter) => filter.name)];
const RANKS = [...CHANGES.keys(), ...endings.keys()];
const rank = ({ facets, shown }) => RANKS.indexOf(facets.change) * RANKS.length + RANKS.indexOf(shown.ending);
const most = (value) => value === null ? null : -value;
// A title and a key for each order. An item with no key comes last.
const SORTS = new Map([
  ["", ["Worst first", rank]],
  ["cause", ["By cause", ({ shown }) => shown.facets.cause]],
  ["task", ["By task id", ({ shown }) => shown.task]],
  ["question", ["By question", ({ shown }) => shown.question]],
  ["calls", ["Most calls first", ({ shown }) => most(shown.calls)]],
  ["seconds", ["Slowest first", ({ shown }) => most(shown.seconds)]],
  ["tokens", ["Most tokens first", ({ shown }) => most(shown.tokens)]],
  ["started", ["Oldest first", ({ shown }) => shown.order]],
]);
const collator = new Intl.Collator("en", { numeric: true });
const form = $("#filters");

// As a list, since an episode can have several tags.
function facet(item, episode, name) {
  if (name === "marked") return [isMarked(episode) ? "yes" : undefined];
  const value = item.facets[name] ?? episode.facets[name];
  return Array.isArray(value) ? value : [value];
}

// A task matches if one of its episodes does.
async function matching(view, state) {
  const chosen = NARROWING.filter((name) => name !== "search" && state[name]);
  const terms = [...fold(state.search ?? "").matchAll(/"([^"]+)"|[^\s"]+/g)].map((found) => found[1] ?? found[0]);
  if (terms.length) await indexTexts();
  const found = view.items.filter((item) => item.all.some((episode) =>
    chosen.every((name) => facet(item, episode, name).includes(state[name])) &&
    terms.every((term) => episode.text.includes(term))));
  const [, key] = SORTS.get(state.sort) ?? SORTS.get("");
  const sign = state.reverse ? -1 : 1;
  return found.map((item) => [key(item) ?? null, item])
    .sort(([a], [b]) => a === null || b === null ? (a === null) - (b === null)
      : sign * (typeof a === "string" ? collator.compare(a, b) : a - b))
    .map(([, item]) => item);
}

// How many of a view's items have each value.
function tally(view, name) {
  const counts = new Map();
  for (const item of view.items) {
    for (const value of new Set(item.all.flatMap((episode) => facet(item, episode, name)))) {
      counts.set(value, (counts.get(value) ?? 0) + 1);
    }
  }
  return counts;
}

function buildControls() {
  form.elements.sort.append(...[...SORTS].map(([value, [title]]) => new Option(title, value)));
  $("#menus").append(...FILTERS.map(({ name, title }) => element("select", { name, ariaLabel: title })));
  $("#changes").append(...["", ...CHANGES.keys()].map((change) => element("button", { value: change })));
}

// The controls always show the address, even a value that nothing here has.
function showControls(view, state) {
  const showsAll = $("#more-filters").ariaExpanded === "true";
  view.tallies ??= new Map([...FILTERS, { name: "change" }].map(({ name }) => [name, tally(view, name)]));
  view.tallies.set("marked", tally(view, "marked"));
  for (const { name, title, options } of FILTERS) {
    const [menu, counts, chosen] = [form.elements[name], view.tallies.get(name), state[name] ?? ""];
    const offered = new Map(options.filter(([value]) => counts.has(value) || value === chosen));
    if (chosen && !offered.has(chosen)) offered.set(chosen, chosen);
    menu.replaceChildren(new Option(chosen ? `${title}: any` : title, ""), ...[...offered].map(([value, text]) =>
      new Option(value === chosen ? `${title}: ${text}` : `${text} (${number(counts.get(value))})`, value)));
    menu.value = chosen;
    menu.classList.toggle("set", chosen !== "");
    const narrows = offered.size > 0 && counts.size > 1 && (showsAll || MAIN_FILTERS.includes(name));
    menu.hidden = !chosen && !narrows && menu !== document.activeElement;
  }
  $("#changes").hidden = !view.tasks;
  for (const button of $$("#changes button")) {
    const count = button.value ? view.tallies.get("change").get(button.value) ?? 0 : view.items.length;
    button.replaceChildren(`${CHANGES.get(button.value) ?? "All"} `, element("b", button.value, number(count)));
    button.ariaPressed = button.value === (state.change ?? "");
  }
  if (form.elements.search.value !== (state.search ?? "")) form.elements.search.value = state.search ?? "";
  form.elements.sort.value = SORTS.has(state.sort) ? state.sort : "";
  form.elements.reverse.checked = Boolean(state.reverse);
  $("#clear").hidden = !NARROWING.some((name) => state[name]);
  $("#meaning").hidden = !meanings.has(state.cause);
  if (state.cause) $("#meaning").textContent = `${words(state.cause)}: ${meanings.get(state.cause)} ${advice.get(state.cause)}`;
  $("#listed").textContent = view.tasks ? "Tasks" : "Episodes";
}

function listRow(view, item, state) {
  const { shown, before, after, trials, facets } = item;
  // Of a task that got better, the failure that is gone says most.
  const telling = item.all.find((e) => (e === shown || e === before?.[0]) && e.ending !== "pass") ?? shown;
  const endingOf = ([first]) => first ? badge(first.ending) : element("span", "faint", "not played");
  const { cause } = telling.facets;
  const costs = [counted(shown.calls, "call"), shown.seconds !== null && `${shown.seconds.toFixed(1)} s`,
    state.sort === "tokens" && shown.tokens !== null && counted(shown.tokens, "token")];
  return element("a", { className: view.tasks ? "row compared" : "row", href: link({ ...state, episode: shown.id }) },
    element("div", "ending", view.tasks
      ? [endingOf(before), " → ", endingOf(after),
        element("p", `change ${facets.change}`, CHANGES.get(facets.change), trials && `: ${trials}`)]
      : badge(shown.ending)),
    element("div", "what",
      element("p", "", shown.earlier && element("span", "faint", `${shown.earlier} › `),
        shown.question ?? shown.task ?? "Calls outside any task"),
      element("p", "faint", telling !== shown && `In ${telling.run}: `,
        cause && element("b", { title: meanings.get(cause) ?? "" }, `${words(cause)}: `), telling.reason)),
    element("div", "about", element("code", "task", shown.task), view.view && element("p", "", shown.run),
      element("p", "", costs.filter(Boolean).join(" · ")),
      element("b", { className: "marked", hidden: !item.all.some(isMarked) }, "marked")));
}

// Draws rows until there are `count`, and gives the first that it added.
function drawRows({ view, state, items }, count) {
  const rows = items.slice($("#list").childElementCount, count).map((item) => listRow(view, item, state));
  $("#list").append(...rows);
  $("#more").hidden = $("#list").childElementCount >= items.length;
  return rows[0];
}

function showList(listing, count) {
  $("#list").replaceChildren();
  drawRows(listing, Math.max(Math.ceil(count / PAGE), 1) * PAGE);
  if (!listing.items.length) $("#list").append(element("p", "faint", "Nothing matches."));
  $("#count").textContent = `${number(listing.items.length)} of ${number(listing.view.items.length)}`;
}

function copyTaskIds({ items }) {
  const ids = new Set(items.map((item) => item.shown.task).filter(Boolean));
  if (!ids.size) return toast("The list has no task.");
  copy([...ids].join(","), `Copied ${counted(ids.size, "task id")}. Paste after --tasks.`);
}
