// A clause as a graph. A variable is a box that lists what is said of it alone. Any other literal is a label that is
// joined to its variables, and stands below those that it takes and above those that it brings in.
function graph(head, body, values = {}) {
  const letter = 7.3, line = 16, gap = 18, rowGap = 34;
  const nodes = [], edges = [], variables = new Map();
  const add = (node) => (nodes.push(node), node);
  const variable = (name, row, style) => {
    const title = name in values ? `${name} = ${values[name]}` : name;
    if (!variables.has(name)) variables.set(name, add({ lines: [title], row, style: `variable ${style}` }));
    return variables.get(name);
  };
  for (const name of head.literals.flatMap(([, names]) => names)) variable(name, 0, "given");
  for (const goal of body) {
    const style = goal.negated ? "negated" : "", own = new Set();
    const prefix = (goal.negated ? "not " : "") + (goal.atLeast > 1 ? `${goal.atLeast}+ of ` : "");
    goal.literals.forEach(([text, names], place) => {
      const label = (place ? "" : prefix) + text, known = names.filter((name) => variables.has(name));
      if (names.length === 1 && known.length && (goal.literals.length === 1 || own.has(names[0]))) {
        variables.get(names[0]).lines.push(label);
        return;
      }
      const row = Math.max(0, ...known.map((name) => variables.get(name).row)) + 1;
      const literal = add({ lines: [label], row, style: `literal ${style}` });
      names.forEach((name, n) => {
        if (!variables.has(name)) own.add(name);
        edges.push({ literal, end: variable(name, row + 1, style), style, number: names.length > 1 ? String(n + 1) : "" });
      });
    });
  }

  const rows = [];
  for (const node of nodes) {
    node.width = Math.max(...node.lines.map((text) => text.length)) * letter + 20;
    node.height = node.lines.length * line + 10;
    (rows[node.row] ??= []).push(node);
  }
  const span = (row) => row.reduce((sum, node) => sum + node.width + gap, 0);
  const width = Math.max(0, ...rows.flatMap(span));
  const pull = (node) => {
    const above = edges.flatMap(({ literal, end }) => (literal === node ? [end] : end === node ? [literal] : []))
      .filter((other) => other.row < node.row);
    return above.reduce((sum, other) => sum + other.x, 0) / (above.length || 1);
  };
  let top = 4;
  rows.forEach((row) => {
    const spare = (width - span(row)) / row.length;
    let left = 0;
    for (const node of row.sort((a, b) => pull(a) - pull(b))) {
      Object.assign(node, { x: left + (node.width + gap + spare) / 2, y: top });
      left += node.width + gap + spare;
    }
    top += Math.max(...row.map((node) => node.height)) + rowGap;
  });

  const drawEdge = ({ literal, end, style, number }) => {
    const down = end.row > literal.row;
    const x = literal.x + Math.max(-0.35, Math.min(0.35, (end.x - literal.x) / 150)) * literal.width;
    const y = literal.y + (down ? literal.height : 0), endY = end.y + (down ? 0 : end.height);
    // An edge that passes a row goes through its nearest gap, and not behind a box.
    const stops = rows.flatMap((row, n) => {
      if (n <= Math.min(end.row, literal.row) || n >= Math.max(end.row, literal.row)) return [];
      const straight = x + ((end.x - x) * (n - literal.row)) / (end.row - literal.row);
      const blocker = row.find((node) => Math.abs(node.x - straight) < node.width / 2 + 6);
      const across = blocker ? blocker.x + (straight < blocker.x ? -1 : 1) * (blocker.width / 2 + 6) : straight;
      return [[across, row[0].y - 4], [across, row[0].y + Math.max(...row.map((node) => node.height)) + 4]];
    });
    return shape("g", { class: style },
      shape("polyline", { points: [[x, y], ...(down ? stops : stops.reverse()), [end.x, endY]].join(" ") }),
      shape("text", { x: x + 4, y: y + (down ? 11 : -3), class: "number" }, number));
  };
  const drawNode = ({ x, y, width, height, lines, style }) =>
    shape("g", { class: style },
      shape("rect", { x: x - width / 2, y, width, height, rx: style.startsWith("literal") ? 13 : 4 }),
      lines.map((text, n) => shape("text", { x, y: y + 17 + n * line, "text-anchor": "middle" }, text)));
  const size = { width, height: top - rowGap + 4 };
  return element("div", { class: "scrolls" },
    shape("svg", { ...size, viewBox: `0 0 ${size.width} ${size.height}`, class: "graph", role: "img", "aria-label": "The clause as a graph" },
      edges.map(drawEdge), nodes.map(drawNode)));
}
