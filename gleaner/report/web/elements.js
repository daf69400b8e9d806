// Every text enters the page through these, as a text node.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const series = (number) => `series${number % 7}`; // the class of a colour
const percent = (share) => `${Math.round(100 * share)}%`;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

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

// What it holds is made when it is first opened.
function disclosure(summary, content) {
  const details = element("details", {}, element("summary", {}, summary));
  details.addEventListener("toggle", () => filled(details, {}, [content()]), { once: true });
  return details;
}
