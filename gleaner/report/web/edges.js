// Draws the edges of a graph whose boxes the browser has placed. An edge goes straight down through each line of boxes
// that it passes, in a lane that no box takes, and slants only between lines.

// These are in pixels.
const NUMBER_SPACING = 22; // The room for the number of one argument, on the border of a literal.
const LANE_SPACING = 5;
const CLEARANCE = 4; // The gap between an edge and a box that it passes.

function drawEdges(canvas, edges) {
  const origin = canvas.getBoundingClientRect();
  if (!origin.width) return; // Its disclosure is closed.

  function measure(box) {
    const { left, top, width, height } = box.getBoundingClientRect();
    const x = left - origin.left;
    const y = top - origin.top;
    return { box, left: x, right: x + width, middle: x + width / 2, top: y, bottom: y + height };
  }

  const scopes = [canvas.parentNode, ...canvas.parentNode.querySelectorAll(".frame")];
  const linesByScope = new Map(scopes.map((scope) => [scope, linesOf(scope, measure)]));
  // Everything is measured before anything is moved, so that the browser lays the page out only once.
  const routes = edges.map((edge) => {
    const literal = measure(edge.literal);
    const variable = measure(edge.variable);
    const share = shareOfBorder(edge, edges, measure);
    const port = { ...literal, middle: literal.left + share * (literal.right - literal.left) };
    const [upper, lower] = edge.goesDown ? [port, variable] : [variable, port];
    return { edge, share, points: route(upper, lower, linesByScope, edge.variable) };
  });
  for (const { edge, share } of routes) {
    edge.number.style.left = `${100 * share}%`;
    edge.number.style.top = edge.goesDown ? "100%" : "0";
  }
  const polylines = routes.map(({ edge, points }) => shape("polyline", { class: edge.colour, points: points.join(" ") }));
  canvas.replaceChildren(...polylines);
}

// How far along its literal's border an edge ends, from 0 to 1. The edges of one border are spread out evenly, in the
// order of their variables.
function shareOfBorder(edge, edges, measure) {
  const neighbours = edges
    .filter((other) => other.literal === edge.literal && other.goesDown === edge.goesDown)
    .sort((a, b) => measure(a.variable).middle - measure(b.variable).middle);
  return (neighbours.indexOf(edge) + 0.5) / neighbours.length;
}

// The boxes, frames and caption of a graph or a frame, in the lines that they have wrapped into.
function linesOf(scope, measure) {
  const { left, right } = measure(scope);
  const lines = [];
  for (const item of [...scope.querySelectorAll(":scope > .caption, :scope > .rank > *")].map(measure)) {
    const startsLine = !lines.length || item.top >= lines.at(-1).bottom;
    if (startsLine) lines.push({ left, right, top: item.top, bottom: 0, items: [], lanes: new Map() });
    const line = lines.at(-1);
    line.items.push(item);
    line.bottom = Math.max(line.bottom, item.bottom);
  }
  return lines;
}

// The points from the bottom of one box to the top of a lower one, which is in the same scope or in a frame within it.
function route(upper, lower, linesByScope, variable) {
  const scopeOf = (box) => box.parentNode.closest(".ranks");
  const scopes = [scopeOf(lower.box)]; // The outermost will be first.
  while (scopes[0] !== scopeOf(upper.box)) scopes.unshift(scopeOf(scopes[0]));
  const firstLine = linesByScope.get(scopes[0]).find((line) => line.items.some((item) => item.box === upper.box));
  const linesPassed = scopes
    .flatMap((scope) => linesByScope.get(scope))
    .filter((line) => line.top >= firstLine.bottom && line.bottom <= lower.top);
  const points = [[upper.middle, upper.bottom], [upper.middle, firstLine.bottom + CLEARANCE]];
  let x = upper.middle;
  for (const line of linesPassed) {
    x = takeLane(line, x, lower.middle, variable);
    points.push([x, line.top - CLEARANCE], [x, line.bottom + CLEARANCE]);
  }
  return [...points, [lower.middle, lower.top - 2 * CLEARANCE], [lower.middle, lower.top]];
}

// The free lane that is the least detour. Edges of one variable share a lane, and others do only if no lane is left.
function takeLane(line, from, to, variable) {
  let best = { x: to, cost: Infinity };
  for (let x = line.left + LANE_SPACING; x <= line.right - LANE_SPACING; x += LANE_SPACING) {
    if (line.items.some((item) => item.left - CLEARANCE < x && x < item.right + CLEARANCE)) continue;
    let cost = Math.abs(x - from) + 1.1 * Math.abs(x - to); // Of equal detours, the one nearer the end wins.
    if (line.lanes.get(x) === variable) cost -= 4 * LANE_SPACING; // Sharing is worth a small detour.
    else if (line.lanes.has(x)) cost += 2 * (line.right - line.left);
    if (cost < best.cost) best = { x, cost };
  }
  line.lanes.set(best.x, variable);
  return best.x;
}
