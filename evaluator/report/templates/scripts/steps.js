// One attempt or two beside gold, with a row for each of gold's steps.
// An attempt is an episode's details, with its `episode` and the `title` of its column.

function callBox(call, position, { flag = "", kind = "", differing = [], otherTool = false } = {}) {
  const marked = (isMarked, ...text) => element(isMarked ? "mark" : "span", "", text);
  const given = call.arguments.map(([name, value], i) =>
    [i > 0 && ", ", marked(differing.includes(name), name !== null && `${name}=`, value)]);
  return element("div", `step ${kind}`,
    element("p", "flags", element("span", "", position), flag && element("b", "", flag)),
    element("p", "call", marked(otherTool, element("b", "", call.tool)), "(", element("wbr"), given, ")"),
    call.error && element("p", "error", `Error: ${call.error}`),
    call.response && longText(call.response, { className: "response" }));
}

// The tool is the difference when no argument is.
function usesOtherTool(attempt, pairing) {
  const isExplained = pairing.recovered || pairing.call_arguments.length || pairing.step_arguments.length;
  return !isExplained && pairing.call && attempt.calls[pairing.call - 1].tool !== attempt.gold[pairing.step - 1].tool;
}

function agentCall(attempt, position, pairing) {
  const isBreak = position === attempt.brokenCall;
  const [flag, kind] = isBreak ? ["first break", `broke ${attempt.episode.ending}`]
    : !pairing ? []
    : pairing.recovered ? [`recovers step ${pairing.step}`, "pass"] : [`does not recover step ${pairing.step}`, "missed"];
  return callBox(attempt.calls[position - 1], `Call ${position}`, {
    flag, kind, differing: pairing?.call_arguments, otherTool: pairing && usesOtherTool(attempt, pairing),
  });
}

function noCall(attempt, pairing) {
  const isBreak = pairing.step === attempt.brokenStep;
  const text = pairing.call ? `Call ${pairing.call} stands for this step too.`
    : pairing.recovered ? "The benchmark's runner made this call." : "No call for this step.";
  return element("div", isBreak ? `step broke ${attempt.episode.ending}` : "step absent",
    element("p", "flags", element("span", "", text), isBreak && element("b", "", "first break")));
}

// What an attempt has in each row. Odd rows are gold's steps, and even ones hold the calls between.
function lane(attempt) {
  const rows = Array.from({ length: attempt.gold.length * 2 + 1 }, () => []);
  // A call that stands for several steps is shown where it broke, or else where gold has its tool.
  const fit = ({ step, call }) =>
    2 * (step === attempt.brokenStep) + (attempt.calls[call - 1]?.tool === attempt.gold[step - 1].tool);
  const homes = new Map(attempt.alignment.toSorted((a, b) => fit(a) - fit(b) || b.step - a.step)
    .map((pairing) => [pairing.call, pairing]));
  for (const pairing of attempt.alignment) {
    const isHome = pairing.call && homes.get(pairing.call) === pairing;
    rows[pairing.step * 2 - 1].push(isHome ? agentCall(attempt, pairing.call, pairing) : noCall(attempt, pairing));
  }
  let row = 0;
  for (let position = 1; position <= attempt.calls.length; position++) {
    if (homes.has(position)) row = homes.get(position).step * 2;
    else rows[row].push(agentCall(attempt, position));
  }
  return rows;
}

function goldStep(call, step, attempts) {
  const own = attempts.flatMap((attempt) =>
    attempt.alignment.filter((pairing) => pairing.step === step).map((pairing) => [attempt, pairing]));
  const broken = attempts.find((attempt) => attempt.brokenStep === step);
  return callBox(call, `Step ${step}`, {
    flag: broken && "expected",
    kind: broken ? `broke ${broken.episode.ending}` : "",
    differing: own.flatMap(([, pairing]) => pairing.step_arguments),
    otherTool: own.some(([attempt, pairing]) => usesOtherTool(attempt, pairing)),
  });
}

function answerBox(answer, flag) {
  return element("div", flag ? "step answer broke final_response" : "step answer",
    element("p", "flags", element("span", "", "Answer"), flag && element("b", "", flag)),
    answer ? longText(answer, { fromEnd: true }) : element("p", "faint", "None."));
}

function stepsTable(attempts) {
  const source = attempts.findLast((attempt) => attempt.alignment.length) ?? attempts.at(-1);
  const asked = (attempt) => JSON.stringify(attempt.gold.map((call) => [call.tool, call.arguments]));
  const onThisGold = attempts.filter((attempt) => asked(attempt) === asked(source));
  const lanes = attempts.map((each) => onThisGold.includes(each) && each.alignment.length && lane(each));
  const table = element("div", `steps columns-${attempts.length + 1}`);
  const titles = [...attempts.map((attempt) => attempt.title), "Gold"];
  let row = 1;
  const put = (column, content, rows = 1) => {
    const cell = element("div", column < attempts.length ? "cell agent" : "cell gold",
      element("p", "whose", titles[column]), content);
    cell.style.gridArea = `${row} / ${column + 1} / span ${rows}`;
    table.append(cell);
  };

  table.append(...titles.map((title) => element("h3", "", title)));
  const used = [...Array(source.gold.length * 2 + 1).keys()]
    .filter((place) => place % 2 || lanes.some((rows) => rows && rows[place].length));
  row++;
  attempts.forEach((attempt, column) => {
    if (lanes[column]) return;
    const calls = attempt.calls.map((_, i) => agentCall(attempt, i + 1));
    const note = !calls.length ? "No calls." : source.gold.length && "These calls are not paired with gold's steps.";
    put(column, [calls, note && element("p", "note", note)], used.length || 1);
  });
  if (!source.gold.length) put(attempts.length, element("p", "note", "No calls."), used.length || 1);
  for (const place of used) {
    lanes.forEach((rows, column) => rows && rows[place].length && put(column, rows[place]));
    if (place % 2) put(attempts.length, goldStep(source.gold[(place - 1) / 2], (place + 1) / 2, onThisGold));
    row++;
  }
  if (!used.length) row++;
  const isWrong = (attempt) => attempt.episode.ending === "final_response";
  attempts.forEach((attempt, column) => put(column, answerBox(attempt.answer, isWrong(attempt) && "first break")));
  put(attempts.length, answerBox(source.goldAnswer, attempts.some(isWrong) && "expected"));
  return table;
}
