// The edges of a graph whose boxes the browser has placed. An edge goes straight down through each line of boxes that it
// passes, in a lane that no box takes, and slants only between lines.
const NUMBER_SPACING = 22, LANE_SPACING = 5, CLEARANCE = 4;

function drawEdges(canvas, edges) {
  const origin = canvas.getBoundingClientRect();
  if (!origin.width) return; // its disclosure is closed
  const measure = (box) => {
    const { left, top, width, height } = box.getBoundingClientRect(), x = left - origin.left, y = top - origin.top;
    return { box, left: x, right: x + width, middle: x + width / 2, top: y, bottom: y + height };
  };
  const scopes = [canvas.parentNode, ...canvas.parentNode.querySelectorAll(".frame")];
  const lines = new Map(scopes.map((scope) => [scope, linesOf(scope, measure)]));
  const routes = edges.map((edge) => {
    const literal = measure(edge.literal), variable = measure(edge.variable);
    const neighbours = edges
      .filter((other) => other.literal === edge.literal && other.down === edge.down)
      .sort((a, b) => measure(a.variable).middle - measure(b.variable).middle);
    const share = (neighbours.indexOf(edge) + 0.5) / neighbours.length;
    const port = { ...literal, middle: literal.left + share * (literal.right - literal.left) };
    const points = edge.down ? route(port, variable, lines, edge.variable) : route(variable, port, lines, edge.variable);
    return { edge, share, points };
  });
  for (const { edge, share } of routes) Object.assign(edge.number.style, { left: `${100 * share}%`, top: edge.down ? "100%" : "0" });
  canvas.replaceChildren(...routes.map(({ edge, points }) => shape("polyline", { class: edge.colour, points: points.join(" ") })));
}

// The boxes, frames and caption of a graph or a frame, in the lines that they have wrapped into.
function linesOf(scope, measure) {
  const { left, right } = measure(scope), lines = [];
  for (const item of [...scope.querySelectorAll(":scope > .caption, :scope > .rank > *")].map(measure)) {
    if (!lines.length || item.top >= lines.at(-1).bottom) lines.push({ left, right, top: item.top, bottom: 0, items: [], lanes: new Map() });
    const line = lines.at(-1);
    line.items.push(item);
    line.bottom = Math.max(line.bottom, item.bottom);
  }
  return lines;
}

// From the bottom of one box to the top of a lower one, which is in the same scope or in a frame within that.
function route(upper, lower, lines, variable) {
  const scopeOf = (box) => box.parentNode.closest(".ranks");
  const scopes = [scopeOf(lower.box)];
  while (scopes[0] !== scopeOf(upper.box)) scopes.unshift(scopeOf(scopes[0]));
  const start = lines.get(scopes[0]).find((line) => line.items.some((item) => item.box === upper.box));
  const passed = scopes.flatMap((scope) => lines.get(scope)).filter((line) => line.top >= start.bottom && line.bottom <= lower.top);
  const points = [[upper.middle, upper.bottom], [upper.middle, start.bottom + CLEARANCE]];
  for (const line of passed) {
    const x = takeLane(line, points.at(-1)[0], lower.middle, variable);
    points.push([x, line.top - CLEARANCE], [x, line.bottom + CLEARANCE]);
  }
  return [...points, [lower.middle, lower.top - 2 * CLEARANCE], [lower.middle, lower.top]];
}

// The free lane that is the least detour. Edges of one variable share a lane, and others do only if no lane is left.
function takeLane(line, from, to, variable) {
  let best = to, least = Infinity;
  for (let x = line.left + LANE_SPACING; x <= line.right - LANE_SPACING; x += LANE_SPACING) {
    if (line.items.some((item) => item.left - CLEARANCE < x && x < item.right + CLEARANCE)) continue;
    let cost = Math.abs(x - from) + 1.1 * Math.abs(x - to);
    if (line.lanes.get(x) === variable) cost -= 4 * LANE_SPACING;
    else if (line.lanes.has(x)) cost += 2 * (line.right - line.left);
    if (cost < least) [best, least] = [x, cost];
  }
  line.lanes.set(best, variable);
  return best;
}
