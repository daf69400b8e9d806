// The clauses of a model, from the rows that pages.py makes.
function clausesOf(model) {
  const goals = model.goals.map(([text, drawn, predicates, constants]) => ({ text, drawn, predicates, constants }));
  return model.clauses.map(([numbers, positives, negatives, influence, weight, family]) => {
    const [head, ...body] = numbers.map((number) => goals[number]);
    return { head, body, positives, negatives, influence, weight, family };
  });
}

// `failing` has the texts of the goals to mark.
function clauseCode({ head, body }, failing = []) {
  const goals = body.map(({ text, drawn }, n) => [
    " ",
    element("span", { class: failing.includes(text) ? "failing" : drawn.negated ? "negated" : "" }, text + (n + 1 < body.length ? "," : ".")),
  ]);
  return element("code", { class: "clause" }, element("span", { class: "head" }, `${head.text} :-`), body.length ? goals : " true.");
}

const signed = (weight) => (weight > 0 ? "+" : "") + weight.toFixed(3);
const coverage = ({ positives, negatives }) => `${counted(positives, "positive")}, ${counted(negatives, "negative")}`;
const familyNote = (number, share, against) =>
  `family ${number + 1}, ${percent(share)} of the model${against ? ", lowers the score" : ""}`;

function clauseRow(clause, notes, ...more) {
  const note = element("span", { class: "note" }, notes.filter(Boolean).join(" · "));
  return disclosure([clauseCode(clause), element("span", { class: "under" }, more, note)], () => graph(clause.head, clause.body));
}
