// A clause as a graph. A variable is a box that lists what is said of it alone. Any other literal is a box that is
// joined to its variables, and stands below those that it takes and above those that it brings in. A negation or a
// count is a frame around its literals and its own variables.
//
// The boxes are HTML, so the browser measures their text and wraps them to fit. edges.js then joins them.
// `values` may hold the value that each variable has in some proof.
function graph(head, body, values = {}) {
  const edges = [];
  let variableCount = 0;

  // A scope is the whole graph or a frame. It holds its nodes by rank, and knows the variables that it can see.
  const newScope = (variables) => ({ ranks: [], variables: new Map(variables) });

  function addNode(scope, rank, box, parents) {
    const node = { scope, rank, box, parents };
    scope.ranks[rank] ??= [];
    scope.ranks[rank].push(node);
    return node;
  }

  function addVariable(scope, name, rank, parents) {
    const colour = colourClass(variableCount++);
    const title = Object.hasOwn(values, name) ? `${name} = ${values[name]}` : name;
    const box = element("div", { class: `box variable ${colour}` }, element("strong", {}, title));
    const node = addNode(scope, rank, box, parents);
    node.colour = colour;
    scope.variables.set(name, node);
  }

  // The goal's variables that are drawn already, and the first rank of the scope that is below them.
  function placeFor(scope, goal) {
    const parents = variablesOf(goal)
      .filter((name) => scope.variables.has(name))
      .map((name) => scope.variables.get(name));
    const ranks = parents.filter((parent) => parent.scope === scope).map((parent) => parent.rank);
    return { parents, rank: Math.max(0, ...ranks) + 1 };
  }

  // The box of the literal's only variable, unless that is outside the scope, and so outside its frame.
  function soleBox(scope, literal) {
    if (literal.inside || literal.ends.length !== 1) return null;
    const [name] = variablesOf(literal);
    const variable = scope.variables.get(name);
    return variable?.scope === scope ? variable.box : null;
  }

  function addGoal(scope, goal) {
    const negatesOneGoal = goal.negated && goal.label === "not";
    const literal = negatesOneGoal ? goal.inside[0] : goal;
    const box = soleBox(scope, literal);
    if (box && negatesOneGoal) box.append(element("div", { class: "negated" }, `not ${literal.label}`));
    else if (box) box.append(element("div", {}, literal.label));
    else if (goal.inside) addFrame(scope, goal);
    else addLiteral(scope, goal);
  }

  function addFrame(scope, goal) {
    const { parents, rank } = placeFor(scope, goal);
    const inner = newScope(scope.variables);
    for (const innerGoal of goal.inside) addGoal(inner, innerGoal);
    const caption = element("div", { class: "caption" }, goal.label);
    const frame = element("div", { class: "frame ranks" }, caption, rankRows(inner));
    frame.classList.toggle("negated", goal.negated);
    addNode(scope, rank, frame, parents);
  }

  function addLiteral(scope, goal) {
    const { parents, rank } = placeFor(scope, goal);
    const room = `min-width: min(100%, ${goal.ends.length * NUMBER_SPACING}px)`;
    const box = element("div", { class: "box literal", style: room }, breakable(goal.label));
    const literal = addNode(scope, rank, box, parents);
    for (const [position, name] of goal.ends) {
      if (!scope.variables.has(name)) addVariable(scope, name, rank + 1, [literal]);
      const variable = scope.variables.get(name);
      const number = element("span", { class: `number ${variable.colour}` }, String(position));
      if (goal.ends.length > 1) box.append(number);
      const goesDown = !parents.includes(variable); // From the literal, to a variable that it brings in.
      edges.push({ literal: box, variable: variable.box, number, colour: variable.colour, goesDown });
    }
  }

  const whole = newScope();
  for (const name of new Set(variablesOf(head.drawing))) {
    addVariable(whole, name, 0, []);
    whole.variables.get(name).box.classList.add("given");
  }
  for (const goal of body) addGoal(whole, goal.drawing);
  const canvas = shape("svg", { class: "edges" });
  const attributes = { class: "graph ranks", role: "img", "aria-label": "The clause as a graph" };
  const figure = element("div", attributes, canvas, rankRows(whole));
  new ResizeObserver(() => drawEdges(canvas, edges)).observe(figure);
  return figure;
}

function variablesOf(goal) {
  if (goal.inside) return goal.inside.flatMap(variablesOf);
  return goal.ends.map(([, name]) => name);
}

// A row for each rank, in which the nodes follow the order of their parents, so that few edges cross.
function rankRows(scope) {
  return scope.ranks.filter(Boolean).map((nodes) => {
    nodes.sort((a, b) => meanPosition(a.parents) - meanPosition(b.parents));
    nodes.forEach((node, index) => {
      node.position = (index + 0.5) / nodes.length;
    });
    return element("div", { class: "rank" }, nodes.map((node) => node.box));
  });
}

// A position goes from 0 at the left of a row to 1 at its right. A node that has none yet counts as in the middle.
function meanPosition(nodes) {
  const sum = nodes.reduce((total, node) => total + (node.position ?? 0.5), 0);
  return sum / Math.max(nodes.length, 1);
}
