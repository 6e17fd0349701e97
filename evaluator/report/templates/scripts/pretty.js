// Long texts and JSON, laid out to be read.

const CUT = /\n(\[cut: [\d,]+ of [\d,]+ characters are not shown\])\n?/;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|[{}[\],:]|[^\s{}[\],:"]+/g;
const LINE = 60;
const FOLDED_LINES = 6;

// Quotes, backslashes and control characters stay escaped, so JSON stays JSON.
function unescaped(text) {
  return text.replace(/\\(?:u([0-9a-fA-F]{4})|\\)/g, (escape, hex) => {
    const code = parseInt(hex, 16);
    return code >= 0xa0 ? String.fromCharCode(code) : escape;
  });
}

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

// Token by token: parsing would round large numbers, and would fail on a text that was cut.
function pretty(text) {
  const open = [{ bracket: "", parts: [""] }];
  const write = (piece) => {
    const { parts } = open.at(-1);
    parts[parts.length - 1] += piece;
  };
  const close = (closer) => {
    const { bracket, parts } = open.pop();
    const flat = parts.join(", ");
    const isList = bracket === "[" && parts.every((part) => part.length < LINE && !/^[[{]/.test(part));
    write(isList || (flat.length <= LINE && !flat.includes("\n")) ? bracket + flat + closer
      : `${bracket}\n  ${parts.join(",\n").replaceAll("\n", "\n  ")}\n${closer}`);
  };
  for (const token of text.match(TOKEN) ?? []) {
    if (token === "{" || token === "[") open.push({ bracket: token, parts: [""] });
    else if (open.length > 1 && (token === "}" || token === "]")) close(token);
    else if (token === ",") open.at(-1).parts.push("");
    else write(token === ":" ? ": " : unescaped(token));
  }
  while (open.length > 1) close("");
  return open[0].parts.join(", ").trimEnd();
}

// Folded if it is long. An answer comes last in a reply, so `fromEnd` folds its start away.
function longText(text, { className = "", fromEnd = false } = {}) {
  const [start, ...rest] = text.split(CUT);
  // Earlier releases ended a response that they cut with "...".
  const isCut = rest.length || start.endsWith("...");
  const isData = isCut ? /^\s*(\{\s*"|\[\s*[[{"\d])/.test(start) : isJson(start);
  const body = isData ? pretty(start) : start;
  const pieces = [body, ...rest.map((piece, i) => i % 2 ? piece : element("span", "cut", piece))];
  const node = element("div", `text ${className} ${isData ? "data" : ""}`, element("div", "", pieces));
  const lines = body.split("\n").reduce((sum, line) => sum + Math.ceil((line.length + 1) / LINE), 0);
  if (lines <= FOLDED_LINES + 2) return node;
  const whole = `Show ${rest.length ? "what was kept" : "all"} (${counted(text.length, "character")})`;
  const toggle = () => {
    const isFolded = node.classList.toggle("folded");
    button.textContent = isFolded ? whole : "Show less";
    button.ariaExpanded = !isFolded;
  };
  const button = element("button", { className: "quiet", onclick: toggle });
  node.classList.toggle("from-end", fromEnd);
  toggle();
  return fromEnd ? [button, node] : [node, button];
}
