// A clause as a graph. A variable is a box that lists what is said of it alone. Any other literal is a box that is
// joined to its variables, and stands below those that it takes and above those that it brings in. A negation or a
// count is a frame around its literals and its own variables.
//
// The boxes are HTML, so the browser measures their text and wraps them to fit. edges.js then joins them.
function graph(head, body, values = {}) {
  const edges = [];
  let colours = 0;

  // A scope is the whole graph or a frame. It holds its nodes by rank, and knows the variables that it can see.
  const newScope = (variables) => ({ ranks: [], variables: new Map(variables) });

  function addNode(scope, rank, box, parents) {
    const node = { scope, rank, box, parents };
    (scope.ranks[rank] ??= []).push(node);
    return node;
  }

  function addVariable(scope, name, rank, parents) {
    const colour = series(colours++), title = Object.hasOwn(values, name) ? `${name} = ${values[name]}` : name;
    const box = element("div", { class: `box variable ${colour}` }, element("strong", {}, title));
    scope.variables.set(name, Object.assign(addNode(scope, rank, box, parents), { colour }));
  }

  // The goal's variables that are drawn already, and the first rank of the scope that is below them.
  function placeFor(scope, goal) {
    const parents = variablesOf(goal).filter((name) => scope.variables.has(name)).map((name) => scope.variables.get(name));
    const ranks = parents.filter((parent) => parent.scope === scope).map((parent) => parent.rank);
    return { parents, rank: Math.max(0, ...ranks) + 1 };
  }

  // The box of the literal's only variable, unless that is outside the scope, and so outside its frame.
  function soleBox(scope, literal) {
    const variable = literal.ends?.length === 1 && scope.variables.get(literal.ends[0][1]);
    return variable && variable.scope === scope ? variable.box : null;
  }

  function addGoal(scope, goal) {
    const denied = goal.label === "not" && goal.inside?.[0], literal = denied || goal;
    const box = soleBox(scope, literal);
    if (box) box.append(element("div", { class: denied ? "negated" : "" }, denied && "not ", literal.label));
    else if (goal.inside) addFrame(scope, goal);
    else addLiteral(scope, goal);
  }

  function addFrame(scope, goal) {
    const { parents, rank } = placeFor(scope, goal), inner = newScope(scope.variables);
    for (const own of goal.inside) addGoal(inner, own);
    const caption = element("div", { class: "caption" }, goal.label);
    addNode(scope, rank, element("div", { class: `frame ranks ${goal.negated ? "negated" : ""}` }, caption, rankRows(inner)), parents);
  }

  function addLiteral(scope, goal) {
    const { parents, rank } = placeFor(scope, goal);
    const room = `min-width: min(100%, ${goal.ends.length * NUMBER_SPACING}px)`;
    const literal = addNode(scope, rank, element("div", { class: "box literal", style: room }, breakable(goal.label)), parents);
    for (const [place, name] of goal.ends) {
      if (!scope.variables.has(name)) addVariable(scope, name, rank + 1, [literal]);
      const variable = scope.variables.get(name);
      const number = element("span", { class: `number ${variable.colour}` }, String(place));
      if (goal.ends.length > 1) literal.box.append(number);
      edges.push({ literal: literal.box, variable: variable.box, number, colour: variable.colour, down: !parents.includes(variable) });
    }
  }

  const whole = newScope();
  for (const name of new Set(variablesOf(head.drawn))) {
    addVariable(whole, name, 0, []);
    whole.variables.get(name).box.classList.add("given");
  }
  for (const goal of body) addGoal(whole, goal.drawn);
  const canvas = shape("svg", { class: "edges" });
  const figure = element("div", { class: "graph ranks", role: "img", "aria-label": "The clause as a graph" }, canvas, rankRows(whole));
  new ResizeObserver(() => drawEdges(canvas, edges)).observe(figure);
  return figure;
}

const variablesOf = (goal) => (goal.inside ? goal.inside.flatMap(variablesOf) : goal.ends.map(([, name]) => name));

// A row for each rank, in which the nodes follow the order of their parents, so that few edges cross.
function rankRows(scope) {
  const pull = ({ parents }) => parents.reduce((sum, parent) => sum + (parent.across ?? 0.5), 0) / (parents.length || 1);
  return scope.ranks.filter(Boolean).map((nodes) => {
    nodes.sort((a, b) => pull(a) - pull(b));
    nodes.forEach((node, n) => (node.across = (n + 0.5) / nodes.length));
    return element("div", { class: "rank" }, nodes.map((node) => node.box));
  });
}
