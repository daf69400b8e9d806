// The list of all clauses on the page of a model, with its search, its order and its filter.
const ROWS_AT_A_TIME = 20; // Thousands of rows would take long to draw.

const precisionOf = (clause) => clause.positives / Math.max(clause.positives + clause.negatives, 1);

// For each choice of order, a key by which the least comes first.
const sortKeys = {
  influence: (clause) => -Math.abs(clause.influence),
  weight: (clause) => -clause.weight,
  precision: (clause) => -precisionOf(clause),
  positives: (clause) => -clause.positives,
  negatives: (clause) => -clause.negatives,
  length: (clause) => clause.body.reduce((sum, goal) => sum + goal.predicates.length, 0),
};

let listed = []; // The clauses that the controls select, whether or not their rows are drawn yet.

function listClauses() {
  const family = byId("family").value; // It is counted from 1, and is empty for any family.
  const sortKey = sortKeys[byId("order").value];
  const direction = byId("reverse").checked ? -1 : 1;
  listed = search(clauses, byId("search").value)
    .filter((clause) => family === "" || clause.family === Number(family) - 1)
    .map((clause) => ({ clause, key: direction * sortKey(clause) }))
    .sort((a, b) => a.key - b.key)
    .map(({ clause }) => clause);
  byId("found").textContent = `${withCommas(listed.length)} of ${counted(clauses.length, "clause")}`;
  byId("clauses").replaceChildren();
  drawMoreRows();
}

// Returns the new rows.
function drawMoreRows() {
  const drawn = byId("clauses").childElementCount;
  const rows = listed.slice(drawn, drawn + ROWS_AT_A_TIME).map((clause) => clauseRow(clause, notesOn(clause)));
  byId("clauses").append(...rows);
  byId("more").hidden = drawn + rows.length >= listed.length;
  return rows;
}

function notesOn(clause) {
  const notes = [];
  if (clause.weight !== null) notes.push(`weight ${signed(clause.weight)}`);
  notes.push(coverage(clause), `precision ${precisionOf(clause).toFixed(2)}`);
  if (clause.family !== null) notes.push(`family ${clause.family + 1}`);
  return notes;
}

for (const id of ["search", "order", "family", "reverse"]) byId(id).addEventListener("input", listClauses);
byId("more").addEventListener("click", () => {
  const [firstNewRow] = drawMoreRows();
  firstNewRow.querySelector("summary").focus();
});
