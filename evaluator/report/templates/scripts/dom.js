// Making elements, and telling the reader things.

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// Strings become text nodes, so nothing that an agent wrote is ever parsed as HTML.
function element(tag, properties, ...children) {
  const given = typeof properties === "string" ? { className: properties } : properties;
  const node = Object.assign(document.createElement(tag), given);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function warn(message) {
  $("#notice").textContent = message;
  $("#notice").hidden = !message;
}

let toastTimer;
function toast(message) {
  $("#toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("#toast").replaceChildren(), 6000);
}

async function copy(text, message) {
  try {
    await navigator.clipboard.writeText(text);
    toast(message);
  } catch {
    $("#by-hand textarea").value = text;
    $("#by-hand").showModal();
    $("#by-hand textarea").select();
  }
}
