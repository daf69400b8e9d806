const clauses = clausesOf(data), sliders = [...document.querySelectorAll(".slider input")];

const plot = chart(byId("chart"), data.chance, (recall, precision) => {
  const distances = data.stops.map((stop) => Math.hypot(stop.recall - recall, (stop.precision - precision) / 3));
  const nearest = distances.indexOf(Math.min(...distances));
  if (nearest !== sliders[0].valueAsNumber) showPoint(nearest);
});
plot.lines.append(
  plot.path(data.promised, "curve estimate"),
  plot.curve(data.curve, "curve"),
  ...data.stops.map((stop) => plot.dot(stop.recall, stop.precision, 2.2, "dot")),
);

function showPoint(number) {
  const stop = data.stops[number];
  plot.marks.replaceChildren(plot.dot(stop.recall, stop.precision, 7, "chosen"));
  for (const name of ["recall", "precision", "f1"]) byId(name).textContent = stop[name].toFixed(2);
  byId("here").textContent = `recall ${stop.recall.toFixed(2)}, precision ${stop.precision.toFixed(2)}`;
  for (const slider of sliders) {
    slider.value = number;
    slider.setAttribute("aria-valuetext", byId("here").textContent);
  }
  byId("threshold").textContent = stop.threshold;
  byId("needs").textContent = stop.needs;
  byId("promise").textContent = stop.promise;
  document.querySelectorAll("#confusion tbody td").forEach((cell, n) => (cell.textContent = count(stop.counts[n])));
  showFamilies(stop);
  ["hits", "false", "misses"].forEach((id, n) => {
    const rows = stop.cases[n].map((number) => caseRow(data.cases[number], id === "misses"));
    byId(id).replaceChildren(...(rows.length ? rows : [element("p", { class: "note" }, "None at this point.")]));
  });
}

function showFamilies(stop) {
  const bar = (part, whole, style, word) =>
    element("span", { class: `share ${style}` },
      element("span", { class: "bar" }, element("span", { style: `width: ${percent(part / (whole || 1))}` })),
      `${count(part)} ${word}`);
  const rows = data.families
    .map(([leader, share, against], n) => ({ leader, share, note: familyNote(n, share, against), counts: stop.families[n] }))
    .filter(({ counts }) => counts[0] + counts[1])
    .sort((a, b) => b.share * b.counts[0] - a.share * a.counts[0])
    .map(({ leader, note, counts }) =>
      clauseRow(clauses[leader], [note], bar(counts[0], stop.counts[0], "good", "true"), bar(counts[1], stop.counts[1], "bad", "false")));
  byId("families").replaceChildren(...rows);
}

// A stretch of a sentence, with the names of the arguments that it belongs to.
function stretch([text, among]) {
  if (!among.length) return text;
  const names = among.map((place) => data.arguments[place - 1]).join(", ");
  return element("mark", { class: `argument${among[0]}` }, text, element("sub", {}, ` ${names}`));
}

function caseRow(found, missed) {
  const sentence = found.sentence.map(stretch);
  const listing = (word, items, more) =>
    items.length > 0 && element("p", {}, `${word} `, items.map((item) => [element("code", { class: "fact" }, breakable(item)), " "]), more > 0 && `and ${count(more)} more`);
  const weight = (clause) => clause.weight !== null && element("strong", {}, signed(clause.weight));
  const proofs = () => found.matches.map(([number, facts, total, absent, values]) =>
    element("div", { class: "proof" },
      weight(clauses[number]), clauseCode(clauses[number]),
      listing("because", facts, total - facts.length), listing("absent", absent),
      disclosure("as a graph", () => graph(clauses[number].head, clauses[number].body, values))));
  const nearest = () => found.nearest.map(([number, fails]) =>
    element("div", { class: "proof near" },
      weight(clauses[number]), clauseCode(clauses[number], fails.map(([literal]) => literal)),
      fails.map(([, goal, facts]) => [listing("fails at", [goal]), listing("because", facts)])));
  return disclosure(
    [element("span", { class: "score" }, found.score), element("code", {}, breakable(found.example)),
      sentence.length > 0 && element("span", { class: "sentence" }, sentence)],
    () => element("div", {},
      missed && found.nearest.length > 0 && [element("p", { class: "note" }, "The nearest clauses that would raise its score:"), nearest()],
      element("p", { class: "note" }, `Its probability is ${found.probability.toPrecision(3)}. It matches ${counted(found.matched, "clause")}.${found.matched > 1 ? " What tells most:" : ""}`),
      proofs()),
  );
}

const orders = {
  influence: (clause) => -Math.abs(clause.influence),
  weight: (clause) => -clause.weight,
  precision: (clause) => -clause.positives / (clause.positives + clause.negatives || 1),
  positives: (clause) => -clause.positives,
  negatives: (clause) => -clause.negatives,
  length: (clause) => clause.body.reduce((sum, goal) => sum + goal.predicates.length, 0),
};
let listed = [];

function listClauses() {
  const family = byId("family").value, order = orders[byId("order").value], sign = byId("reverse").checked ? -1 : 1;
  listed = search(clauses, byId("search").value)
    .filter((clause) => !family || clause.family === family - 1)
    .map((clause) => [sign * order(clause), clause])
    .sort((a, b) => a[0] - b[0])
    .map(([, clause]) => clause);
  byId("found").textContent = `${count(listed.length)} of ${counted(clauses.length, "clause")}`;
  byId("clauses").replaceChildren();
  listMore();
}

function listMore() {
  const shown = byId("clauses").childElementCount;
  const rows = listed.slice(shown, shown + 20).map((clause) =>
    clauseRow(clause, [
      clause.weight !== null && `weight ${signed(clause.weight)}`,
      coverage(clause),
      `precision ${(-orders.precision(clause)).toFixed(2)}`,
      clause.family >= 0 && `family ${clause.family + 1}`,
    ]));
  byId("clauses").append(...rows);
  byId("more").hidden = shown + rows.length >= listed.length;
  return rows;
}

for (const slider of sliders) slider.addEventListener("input", () => showPoint(slider.valueAsNumber));
for (const id of ["search", "order", "family", "reverse"]) byId(id).addEventListener("input", listClauses);
byId("more").addEventListener("click", () => listMore()[0].firstChild.focus());
drawOnEveryVisit(() => {
  showPoint(sliders[0].valueAsNumber);
  listClauses();
});
