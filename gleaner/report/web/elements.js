// What every page uses. Every text enters a page through `element` and `shape`, as a text node and never as markup.
const data = JSON.parse(document.getElementById("data").textContent); // page_data.py makes it.
const COLOUR_COUNT = 7; // page.css has the classes series0 to series6.

const byId = (id) => document.getElementById(id);
const withCommas = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${withCommas(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const colourClass = (number) => `series${number % COLOUR_COUNT}`;

// The children are nodes, strings, or lists of those.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity));
  return node;
}

function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const note = (text) => element("p", { class: "note" }, text);

// A term that may be broken after its commas.
const breakable = (term) => term.split(/(?<=,)/).map((piece) => [piece, element("wbr", {})]);

// Draws the page from its controls. After Back or a reload, a browser puts their old values back once the scripts
// have run, and need not send an input event. A page that was kept alive (`persisted`) is as it was left.
function drawOnEveryVisit(draw) {
  draw();
  addEventListener("pageshow", (event) => {
    if (!event.persisted) draw();
  });
}

// A summary that can be opened. Its content is made when it is first opened, so that a long list is drawn quickly.
function disclosure(summary, makeContent) {
  const details = element("details", {}, element("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(makeContent()), { once: true });
  return details;
}
