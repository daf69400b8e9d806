// The page of a cross-validation: every method's curve, and the folds and the families of the chosen method.
const slider = byId("point"); // It holds a recall, in percent.
const radios = [...document.querySelectorAll("#methods input")];

const plot = chart(byId("chart"), data.chance, (recall) => {
  slider.value = Math.round(100 * recall);
  showRecall();
});

function showRecall() {
  const recall = slider.valueAsNumber / 100;
  const precisions = data.methods.map(({ curve }) => curve[Math.round(recall * (curve.length - 1))]);
  byId("recall").textContent = recall.toFixed(2);
  slider.setAttribute("aria-valuetext", recall.toFixed(2));
  document.querySelectorAll("#methods .at").forEach((cell, number) => {
    cell.textContent = precisions[number].toFixed(2);
  });
  plot.marks.replaceChildren(
    plot.path([[recall, 0], [recall, 1]], "chance"),
    ...precisions.map((precision, number) => plot.dot(recall, precision, 4.5, `dot ${colourClass(number)}`)),
  );
}

function showMethod() {
  const chosen = radios.findIndex((radio) => radio.checked);
  const method = data.methods[chosen];
  plot.lines.replaceChildren(
    ...method.folds.map((fold) => plot.curve(fold, `curve fold ${colourClass(chosen)}`)),
    ...data.methods.map(({ curve }, number) => plot.curve(curve, `curve ${colourClass(number)}`)),
  );
  byId("chosen").textContent = method.name;
  const clauses = clausesOf(method);
  const rows = method.families.map((family, number) => {
    const clause = clauses[family.clause];
    return clauseRow(clause, [familyNote(family, number), coverage(clause)]);
  });
  byId("families").replaceChildren(...rows);
}

slider.addEventListener("input", showRecall);
for (const radio of radios) radio.addEventListener("input", showMethod);
drawOnEveryVisit(() => {
  showMethod();
  showRecall();
});
