// The page of a model: its curve, and all that changes with the operating point.
const clauses = clausesOf(data);
const sliders = [...document.querySelectorAll(".slider input")]; // Each holds the number of the operating point.
const PRECISION_DISCOUNT = 3; // Dragging across the chart mostly follows recall, since precision zigzags.

const plot = chart(byId("chart"), data.chance, (recall, precision) => {
  const distances = data.points.map((point) =>
    Math.hypot(point.recall - recall, (point.precision - precision) / PRECISION_DISCOUNT));
  const nearest = distances.indexOf(Math.min(...distances));
  if (nearest !== sliders[0].valueAsNumber) showPoint(nearest);
});
plot.lines.append(
  plot.path(data.estimatedCurve, "curve estimate"),
  plot.curve(data.curve, "curve"),
  ...data.points.map((point) => plot.dot(point.recall, point.precision, 2.2, "dot")),
);

function showPoint(number) {
  const point = data.points[number];
  const description = `recall ${point.recall.toFixed(2)}, precision ${point.precision.toFixed(2)}`;
  byId("here").textContent = description;
  for (const slider of sliders) {
    slider.value = number;
    slider.setAttribute("aria-valuetext", description);
  }
  plot.marks.replaceChildren(plot.dot(point.recall, point.precision, 7, "chosen"));
  showFigures(point);
  showFamilies(point);
  showExamples(point);
}

function showFigures(point) {
  for (const name of ["recall", "precision", "f1"]) byId(name).textContent = point[name].toFixed(2);
  for (const name of ["threshold", "needs", "estimate"]) byId(name).textContent = point[name];
  document.querySelectorAll("#confusion tbody td").forEach((cell, number) => {
    cell.textContent = withCommas(point.counts[number]);
  });
}

// The families that cover some example that is called positive. The one that accounts for most is first.
function showFamilies(point) {
  const [allTrue, allFalse] = point.counts;
  const families = data.families.map((family, number) => {
    const [truePositives, falsePositives] = point.families[number];
    return { ...family, number, truePositives, falsePositives };
  });
  const rows = families
    .filter((family) => family.truePositives + family.falsePositives > 0)
    .sort((a, b) => b.share * b.truePositives - a.share * a.truePositives)
    .map((family) => {
      const bars = [
        shareBar(family.truePositives, allTrue, "good", "true"),
        shareBar(family.falsePositives, allFalse, "bad", "false"),
      ];
      return clauseRow(clauses[family.clause], [familyNote(family, family.number)], bars);
    });
  byId("families").replaceChildren(...rows);
}

function shareBar(part, whole, style, word) {
  const length = element("span", { style: `width: ${percent(part / Math.max(whole, 1))}` });
  const bar = element("span", { class: "bar" }, length);
  return element("span", { class: `share ${style}` }, bar, `${withCommas(part)} ${word}`);
}

function showExamples(point) {
  for (const [list, numbers] of Object.entries(point.examples)) {
    const rows = numbers.map((number) => exampleRow(data.examples[number], list === "misses"));
    if (!rows.length) rows.push(note("None at this point."));
    byId(list).replaceChildren(...rows);
  }
}

for (const slider of sliders) slider.addEventListener("input", () => showPoint(slider.valueAsNumber));
drawOnEveryVisit(() => {
  showPoint(sliders[0].valueAsNumber);
  listClauses();
});
