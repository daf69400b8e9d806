// The clauses of a model, from the rows that page_data.py makes.
function clausesOf(model) {
  const goals = model.goals.map(([text, drawing, predicates, constants]) => ({ text, drawing, predicates, constants }));
  return model.clauses.map(([goalNumbers, positives, negatives, influence, weight, family, words]) => {
    const [head, ...body] = goalNumbers.map((number) => goals[number]);
    return { head, body, positives, negatives, influence, weight, family, words };
  });
}

// The clause as Prolog. `failing` has the texts of the goals to mark as those that fail.
function clauseCode({ head, body }, failing = []) {
  function styleOf(goal) {
    if (failing.includes(goal.text)) return "failing";
    return goal.drawing.negated ? "negated" : "";
  }
  const goals = body.map((goal, position) => {
    const punctuation = position === body.length - 1 ? "." : ",";
    return [" ", element("span", { class: styleOf(goal) }, goal.text + punctuation)];
  });
  const headCode = element("span", { class: "head" }, `${head.text} :-`);
  return element("code", { class: "clause" }, headCode, body.length ? goals : " true.");
}

// The clause in words. Only a model of tables has them.
const clauseWords = ({ words }) => (words === null ? [] : element("span", { class: "words" }, words));

const signed = (weight) => (weight > 0 ? "+" : "") + weight.toFixed(3);
const coverage = ({ positives, negatives }) => `${counted(positives, "positive")}, ${counted(negatives, "negative")}`;

function familyNote(family, number) {
  const text = `family ${number + 1}, ${percent(family.share)} of the model`;
  return family.lowersScore ? `${text}, lowers the score` : text;
}

// A clause in a list, above its bars and its notes. It opens to show its graph.
function clauseRow(clause, notes, bars = []) {
  const under = element("span", { class: "under" }, bars, element("span", { class: "note" }, notes.join(" · ")));
  return disclosure([clauseCode(clause), clauseWords(clause), under], () => graph(clause.head, clause.body));
}
