// An opened episode, or in a comparison a task's attempts side by side.

const CHANGES = new Map([["worse", "Got worse"], ["better", "Got better"], ["same", "Same"], ["left_out", "Left out"]]);

function taskCard(attempt, item) {
  const { episode, history, policy, question, place } = attempt;
  const { change } = item.facets;
  const turns = history.map((turn) => element("li", "",
    element("p", "", turn.question), turn.answer && longText(turn.answer, { className: "faint" })));
  return element("div", "card task-card",
    element("p", "faint", change && badge(change, CHANGES.get(change)), item.trials && `${item.trials} · `,
      episode.task && ["Task ", element("code", "", episode.task), " · "], place),
    turns.length && element("div", "turns", element("h3", "", "Earlier turns"), element("ol", "", turns)),
    element("h2", { tabIndex: -1 }, question ?? episode.task ?? "Calls outside any task"),
    policy && element("p", "policy-text", element("b", "", "Policy: "), policy));
}

function verdictCard(attempt, links) {
  const { episode, facts } = attempt;
  const meaning = meanings.get(episode.facets.cause);
  const fact = (name, ...text) => [element("dt", "", name), element("dd", "", text)];
  return element("div", `card verdict ${episode.ending}`,
    element("p", "title", badge(episode.ending, verdictWords(episode.ending)), element("b", "", `Run ${episode.run}`)),
    element("p", "", episode.reason),
    element("dl", "facts",
      Object.entries(facts).map(([name, text]) => name === "Cause" && meaning
        ? [fact(name, text, element("p", "faint", meaning)), fact("What to do", advice.get(episode.facets.cause))]
        : fact(name, text)),
      fact("Episode", element("code", "", episode.id))),
    links.length && element("p", "links", links),
    episode.task !== null && verdictForm(episode));
}

function trialLinks(trials, chosen, state, name) {
  if (trials.length < 2) return [];
  return trials.toSorted((a, b) => a.order - b.order).map((trial, i) => element("a",
    { href: link({ ...state, [name]: trial.id }), className: "button", ariaCurrent: trial === chosen },
    `Trial ${i + 1}: ${words(trial.ending)}`));
}

function comparisonLinks(episode) {
  return views.filter((view) => view.tasks && view.items.some((item) => item.all.includes(episode)))
    .map((view) => element("a", { href: link({ ...addressOf(view), episode: episode.id }) },
      `Compare with ${episode.run === view.compare ? view.baseline : view.compare}`));
}

function messagesCard(attempt) {
  const shown = attempt.messages.map((message) => element("li", message.role === "assistant" ? "own" : "",
    element("p", "flags", message.role),
    message.reasoning && longText(message.reasoning, { className: "reasoning" }),
    message.text && longText(message.text, { fromEnd: message.role === "assistant" }),
    message.calls.map((call) => element("p", "call", call)),
    message.response_of && element("p", "faint", `The response of call ${message.response_of}, shown above.`)));
  return element("div", "card messages", element("h3", "", `The model's messages in run ${attempt.episode.run}`),
    shown.length ? element("ol", "", shown) : element("p", "faint", "The trace has none."));
}

async function episodeView(view, item, state) {
  const named = [state.episode, state.against].filter(Boolean).map(episodeNamed);
  const runs = view.tasks ? [item.before, item.after].filter((trials) => trials.length) : [item.all];
  const attempts = await Promise.all(runs.map(async (trials) => {
    const episode = named.find((each) => trials.includes(each)) ?? trials[0];
    return { ...await detailsOf(episode), episode, trials, title: view.tasks ? episode.run : "Agent" };
  }));
  const { episode } = attempts.at(-1);
  const both = { ...state, episode: episode.id, against: attempts.length > 1 && attempts[0].episode.id };
  const linksOf = (attempt) => !view.tasks ? comparisonLinks(episode)
    : trialLinks(attempt.trials, attempt.episode, both, attempt.episode === episode ? "episode" : "against");
  return [
    taskCard(attempts.findLast((attempt) => attempt.question) ?? attempts[0], item),
    view.tasks && attempts.length < 2 && element("p", "note", `Only run ${episode.run} played this task.`),
    element("div", "cards", attempts.map((attempt) => verdictCard(attempt, linksOf(attempt)))),
    element("div", "card", stepsTable(attempts), episode.task !== null && element("div", "gold-mark", goldForm(episode))),
    attempts.some((attempt) => attempt.messages.length) && element("div", "cards", attempts.map(messagesCard)),
  ].filter(Boolean);
}
