// The episodes. Their rows are read at once, and their details are unpacked a block at a time.

const index = JSON.parse($("#index").textContent);
const endings = new Map(index.endings);
const meanings = new Map(index.causes);
const advice = new Map(index.advice);
const blocks = $$("script.rows").map((script) => {
  const block = { rows: JSON.parse(script.textContent), packed: script.nextElementSibling };
  for (const row of block.rows) row.block = block;
  return block;
});
const episodes = blocks.flatMap((block) => block.rows);
episodes.forEach((episode, order) => { episode.order = order; });

const labels = new Map([...endings, ...index.filters.find(({ name }) => name === "cause").options]);
const words = (name) => labels.get(name) ?? name.replaceAll("_", " ");
const badge = (name, text = words(name)) => element("span", `badge ${name}`, text);

// An item is a line of the list: an episode, or in a comparison a task with its episodes.
// `shown` is the episode that stands for it.
function itemsOf(view) {
  if (view.tasks) {
    return view.tasks.map((task) => {
      const [before, after] = [task.before, task.after].map((run) => run.map((i) => episodes[i]));
      return { ...task, before, after, all: [...after, ...before], shown: after[0] ?? before[0] };
    });
  }
  return episodes.filter((episode) => view.view || isIn(view, episode))
    .map((episode) => ({ all: [episode], shown: episode, facets: {} }));
}

function isIn(view, episode) {
  return episode.task !== null && episode.run === view.run && episode.split === view.split;
}

const views = [...index.views, { view: "all" }];
for (const view of views) view.items = itemsOf(view);

async function unpack(block) {
  const binary = atob(block.packed.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

async function detailsOf(episode) {
  return (await unpack(episode.block))[episode.block.rows.indexOf(episode)];
}

const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", "’": "'" };

// Without case or accents.
function fold(text) {
  return text.replace(/[^\0-\x7f]+/g, (run) => run.normalize("NFKD").replace(/\p{M}/gu, "")
    .toLowerCase().replace(/[øłđðıßæœ’]/g, (letter) => PLAIN_LETTERS[letter])).toLowerCase();
}

function textsIn(value, found) {
  if (typeof value === "string") found.add(value);
  else if (value && typeof value === "object") for (const part of Object.values(value)) textsIn(part, found);
  return found;
}

// Gives every episode the `text` that a search looks in. The page stays usable meanwhile.
let indexing;
function indexTexts() {
  return indexing ??= Promise.all([0, 1, 2, 3].map(async (lane, _, lanes) => {
    for (let i = lane; i < blocks.length; i += lanes.length) {
      (await unpack(blocks[i])).forEach((details, place) => {
        const row = blocks[i].rows[place];
        const own = [row.id, row.task, row.reason, row.facets.cause, row.ending, words(row.ending)];
        row.text = fold(unescaped([...textsIn(details, new Set(own))].join("\n")));
      });
    }
  }));
}
