// The address after "#" says all that the page shows, so any link survives a reload.

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function link(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

function addressOf({ compare, run, split, view }) {
  return { compare, run, split, view };
}

// Undefined if the address names a run that this page lacks.
function viewAt(state) {
  const kind = ["compare", "run", "view"].find((name) => state[name]);
  if (kind) {
    return views.find((view) => view[kind] === state[kind] && (!state.split || view.split === state.split));
  }
  const episode = state.episode && episodeNamed(state.episode);
  return episode ? views.find((view) => view.view || isIn(view, episode)) : views[0];
}

// As with --episode, the start of an id will do if only one episode has it, and so will a task's id.
function episodeNamed(id) {
  const starting = episodes.filter((episode) => episode.id.startsWith(id));
  return starting.length === 1 ? starting[0] : starting.find((episode) => episode.id === id)
    ?? episodes.find((episode) => episode.task === id);
}
