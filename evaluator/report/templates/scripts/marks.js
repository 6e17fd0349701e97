// The reader's marks on verdicts and on gold. The browser keeps them, and --labels takes their file.

const STORED = "vakra-eval:";
const marks = new Map();

const verdictKey = (episode) => `${STORED}episode:${episode.id}`;
const goldKey = (episode) => episode.goldKey ??= `${STORED}gold:${JSON.stringify(taskColumns(episode))}`;
const keysOf = (episode) => episode.task === null ? [] : [verdictKey(episode), goldKey(episode)];
const isMarked = (episode) => marks.size > 0 && keysOf(episode).some((key) => marks.has(key));

function taskColumns({ task, split, facets }) {
  return { task_id: task, domain: facets.domain, capability: facets.capability, split };
}

// Where the reader has made no mark, the labels that the page was made with show.
function verdictMark(episode) {
  const { expected = [], faulty_gold, note } = episode.label ?? {};
  return marks.get(verdictKey(episode)) ?? { expected, note: faulty_gold ? null : note };
}

function goldMark(episode) {
  const { faulty_gold = false, note } = episode.label ?? {};
  return marks.get(goldKey(episode)) ?? { faulty_gold, note: faulty_gold ? note : null };
}

function loadMarks() {
  marks.clear();
  try {
    for (const key of Object.keys(localStorage)) {
      if (key.startsWith(STORED)) marks.set(key, JSON.parse(localStorage.getItem(key)));
    }
  } catch {
    // A browser that keeps nothing is reported when the first mark is made.
  }
  showMarkCount();
}

function setMark(key, mark) {
  if (mark) marks.set(key, mark);
  else marks.delete(key);
  try {
    if (mark) localStorage.setItem(key, JSON.stringify(mark));
    else localStorage.removeItem(key);
  } catch {
    toast("This browser does not keep marks. Save them for --labels before you leave the page.");
  }
}

// Other reports' marks are kept in the same place.
function ownMarks() {
  return marks.size ? [...new Set(episodes.flatMap(keysOf))].filter((key) => marks.has(key)) : [];
}

function showMarkCount() {
  const count = ownMarks().length;
  $("#marks").hidden = !count;
  $("#marks a").textContent = counted(count, "mark");
}

function saveMarks() {
  const rows = new Map();
  for (const episode of episodes.filter((each) => each.task !== null)) {
    const [{ expected, note }, gold] = [verdictMark(episode), goldMark(episode)];
    const said = expected.length > 1 ? { expected } : { verdict: expected[0] };
    if (expected.length) rows.set(verdictKey(episode), { episode_id: episode.id, ...said, note });
    if (gold.faulty_gold || episode.label?.faulty_gold) {
      rows.set(goldKey(episode), { ...taskColumns(episode), ...gold });
    }
  }
  if (!rows.size) return toast("No label is left, so run vakra-eval without --labels.");
  const lines = [...rows.values()].map((row) => `${JSON.stringify(row, (_, v) => v ?? undefined)}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  element("a", { href, download: "labels.jsonl" }).click();
  toast(`Saved ${counted(rows.size, "label")}. Run vakra-eval with --labels labels.jsonl.`);
}

function discardMarks() {
  const own = ownMarks();
  if (!confirm(`Discard ${counted(own.length, "mark")}? A file that you saved stays as it is.`)) return;
  for (const key of own) setMark(key, null);
  showMarkCount();
}

// `read` gives the mark that the control stands for, or null if it says nothing.
function markForm(key, control, note, read, unlabelled) {
  const field = element("input", { value: note ?? "", placeholder: "Why?", ariaLabel: "Note", hidden: !read() });
  const oninput = () => {
    field.hidden = !read();
    setMark(key, read() ? { ...read(), note: field.value || null } : unlabelled);
    showMarkCount();
  };
  return element("div", { className: "mark", oninput }, control, field);
}

function verdictForm(episode) {
  const { expected, note } = verdictMark(episode);
  const chosen = expected.join(" ");
  const menu = element("select", "", new Option("not marked", ""),
    [...new Set([...endings.keys(), chosen])].filter(Boolean).map((value) => new Option(
      value.split(" ").map(verdictWords).join(" or ") + (value === episode.ending ? " (as it is)" : ""),
      value)));
  menu.value = chosen;
  const read = () => menu.value ? { expected: menu.value.split(" ") } : null;
  return markForm(verdictKey(episode), element("label", "", "The verdict should be ", menu), note, read,
    episode.label?.expected.length ? { expected: [] } : null);
}

function verdictWords(name) {
  if (name === "unfinished") return "fail, unfinished";
  return ["pass", "fail", "undecided"].includes(name) ? name : `fail at ${words(name)}`;
}

function goldForm(episode) {
  const { faulty_gold, note } = goldMark(episode);
  const box = element("input", { type: "checkbox", checked: faulty_gold });
  const read = () => box.checked ? { faulty_gold: true } : null;
  return markForm(goldKey(episode), element("label", "", box, " Gold is wrong"), note, read,
    episode.label?.faulty_gold ? { faulty_gold: false } : null);
}
