// An example on the page of a model. It opens to show why it has its score.
function exampleRow(example, isMiss) {
  const summary = [element("span", { class: "score" }, example.score), element("code", {}, breakable(example.text))];
  if (example.sentence.length) summary.push(element("span", { class: "sentence" }, example.sentence.map(segment)));
  return disclosure(summary, () => explanation(example, isMiss));
}

// A piece of a sentence, with the names of the arguments that it belongs to. They are counted from 1.
function segment([text, argumentNumbers]) {
  if (!argumentNumbers.length) return text;
  const names = argumentNumbers.map((number) => data.arguments[number - 1]).join(", ");
  return element("mark", { class: `argument${argumentNumbers[0]}` }, text, element("sub", {}, ` ${names}`));
}

function explanation(example, isMiss) {
  const parts = [];
  if (isMiss && example.nearest.length) {
    parts.push(note("The nearest clauses that would raise its score:"), example.nearest.map(nearMiss));
  }
  let text = `Its probability is ${example.probability.toPrecision(3)}.`;
  text += ` It matches ${counted(example.matched, "clause")}.`;
  if (example.matched > 1) text += " What tells most:";
  parts.push(note(text), example.matches.map(proof));
  return element("div", {}, parts);
}

function proof(match) {
  const clause = clauses[match.clause];
  return element(
    "div",
    { class: "proof" },
    weightOf(clause),
    clauseCode(clause),
    clauseWords(clause),
    factList("proof", match.proof, match.proofCount - match.proof.length),
    factList("because", match.facts, match.factCount - match.facts.length),
    factList("absent", match.absent),
    disclosure("as a graph", () => graph(clause.head, clause.body, match.values)),
  );
}

function nearMiss(miss) {
  const clause = clauses[miss.clause];
  const failing = miss.failures.map((failure) => failure.literal);
  const reasons = miss.failures.map(({ goal, facts }) => [factList("fails at", [goal]), factList("because", facts)]);
  const texts = [clauseCode(clause, failing), clauseWords(clause)];
  return element("div", { class: "proof near" }, weightOf(clause), texts, reasons);
}

function weightOf(clause) {
  return clause.weight === null ? [] : element("strong", {}, signed(clause.weight));
}

function factList(opening, facts, leftOut = 0) {
  if (!facts.length) return [];
  const items = facts.map((fact) => [element("code", { class: "fact" }, breakable(fact)), " "]);
  if (leftOut) items.push(`and ${withCommas(leftOut)} more`);
  return element("p", {}, `${opening} `, items);
}
