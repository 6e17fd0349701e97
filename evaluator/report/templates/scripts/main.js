// Show what the address says, and turn what the reader does into a new address.

const pageTitle = document.title;
let filters;  // the address, without its episode
let listing;  // the view, the state and the items of the list; a search may still be on its way
let opened;  // the item that is open, if one is
let renders = 0;
let wasTyping = false;

// `moves` says that the reader followed a link, and so should be taken to what it is about.
async function render({ moves = false } = {}) {
  const turn = ++renders;
  const { episode, against, ...asked } = readAddress();
  const known = viewAt({ ...asked, episode });
  const view = known ?? views[0];
  const state = { ...addressOf(view), ...(known && asked) };
  filters = state;
  $$("nav a").forEach((tab, i) => { tab.ariaCurrent = views[i] === view; });
  $$(".view").forEach((section, i) => { section.hidden = views[i] !== view; });
  showControls(view, state);
  $("#list").ariaBusy = true;
  if (state.search) $("#count").textContent = "searching…";

  const items = await matching(view, state);
  const named = episode && episodeNamed(episode);
  const item = named && view.items.find((each) => each.all.includes(named));
  const content = item && await episodeView(view, item, { ...state, episode, against });
  if (turn !== renders) return;

  const isSameList = listing && link(listing.state) === link(state);
  const left = isSameList && !item ? items.indexOf(opened) : -1;
  listing = { view, state, items };
  opened = item;
  warn(!known ? `This report has no run or comparison "${asked.compare ?? asked.run ?? asked.view}".`
    : episode && !item ? `This report has no single episode "${episode}" here.` : "");
  showList(listing, isSameList ? Math.max($("#list").childElementCount, left + 1) : PAGE);
  $("#overview").hidden = Boolean(item);
  $("#opened").hidden = !item;
  document.title = item ? `${item.shown.task ?? item.shown.id} · ${pageTitle}` : pageTitle;
  $("#episode").replaceChildren(...content || []);
  if (item) showNeighbours();
  $("#list").ariaBusy = false;
  if (moves) moveTo(item, left);
}

function showNeighbours() {
  const { state, items } = listing;
  const place = items.indexOf(opened);
  $("#back").href = link(state);
  $("#position").textContent = place < 0 ? "" : `${number(place + 1)} of ${number(items.length)}`;
  for (const [anchor, other] of [[$("#previous"), items[place - 1]], [$("#next"), items[place + 1]]]) {
    if (other) anchor.href = link({ ...state, episode: other.shown.id });
    else anchor.removeAttribute("href");
  }
}

function moveTo(item, leftRow) {
  const isNarrowed = [...NARROWING, "sort"].some((name) => listing.state[name]);
  if (leftRow >= 0) {
    $("#list").children[leftRow].focus({ preventScroll: true });
    $("#list").children[leftRow].scrollIntoView({ block: "center" });
  } else if (!item && isNarrowed && $("#notice").hidden) {
    moveToList();
  } else {
    scrollTo(0, 0);
    if (item && !document.activeElement.closest("#opened .actions")) $("#episode h2").focus({ preventScroll: true });
  }
}

function moveToList() {
  $("#episodes h2").focus({ preventScroll: true });
  $("#episodes").scrollIntoView();
}

// A search that is being typed is one step back, and not one for each letter.
function change(changes, { isTyping = false } = {}) {
  history[isTyping && wasTyping ? "replaceState" : "pushState"](null, "", link({ ...filters, ...changes }));
  wasTyping = isTyping;
  render();
}

form.addEventListener("input", ({ target }) => {
  const value = target.type === "checkbox" && !target.checked ? "" : target.value;
  change({ [target.name]: value }, { isTyping: target.name === "search" });
});
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.search.addEventListener("focus", indexTexts);

const CLICKS = {
  "#changes button": (button) => change({ change: button.value }),
  "#clear": () => {
    change(Object.fromEntries(NARROWING.map((name) => [name, ""])));
    $("#episodes h2").focus();
  },
  "#more-filters": (button) => {
    button.ariaExpanded = button.ariaExpanded !== "true";
    button.textContent = button.ariaExpanded === "true" ? "Fewer filters" : "More filters";
    showControls(viewAt(filters), filters);
  },
  "#more": () => drawRows(listing, $("#list").childElementCount + PAGE).focus(),
  "#copy-tasks": () => copyTaskIds(listing),
  ".copy-link": () => copy(location.href, "Copied the link."),
  ".to-list": moveToList,
  "#save-marks": saveMarks,
  "#discard-marks": () => {
    discardMarks();
    render();
  },
  // A link to where the page already is changes no address.
  "a[href^='#']": (anchor) => anchor.hash === location.hash && render({ moves: true }),
};
document.addEventListener("click", ({ target }) => {
  for (const [selector, act] of Object.entries(CLICKS)) {
    if (target.closest(selector)) act(target.closest(selector));
  }
});
document.addEventListener("keydown", (event) => {
  const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog");
  const anchor = { j: "#next", k: "#previous", Escape: "#back" }[event.key];
  if (opened && anchor && !isTaken) $(anchor).click();
});
addEventListener("hashchange", () => {
  wasTyping = false;
  render({ moves: true });
});
addEventListener("storage", loadMarks);

history.scrollRestoration = "manual";
buildControls();
loadMarks();
render({ moves: true });
