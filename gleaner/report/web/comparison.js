const slider = byId("point"), radios = [...document.querySelectorAll("#methods input")];

const plot = chart(byId("chart"), data.chance, (recall) => {
  slider.value = Math.round(100 * recall);
  showRecall();
});

function showRecall() {
  const recall = slider.valueAsNumber / 100;
  const heights = data.methods.map(({ curve }) => curve[Math.round(recall * (curve.length - 1))]);
  byId("recall").textContent = recall.toFixed(2);
  slider.setAttribute("aria-valuetext", recall.toFixed(2));
  document.querySelectorAll("#methods .at").forEach((cell, n) => (cell.textContent = heights[n].toFixed(2)));
  plot.marks.replaceChildren(
    plot.path([[recall, 0], [recall, 1]], "chance"),
    ...heights.map((height, n) => plot.dot(recall, height, 4.5, `dot ${series(n)}`)),
  );
}

function showMethod() {
  const number = radios.findIndex((radio) => radio.checked), method = data.methods[number], leaders = clausesOf(method);
  plot.lines.replaceChildren(
    ...method.folds.map((heights) => plot.curve(heights, `curve fold ${series(number)}`)),
    ...data.methods.map(({ curve }, n) => plot.curve(curve, `curve ${series(n)}`)),
  );
  byId("chosen").textContent = method.name;
  byId("families").replaceChildren(
    ...method.families.map(([n, share, against]) => clauseRow(leaders[n], [familyNote(n, share, against), coverage(leaders[n])])),
  );
}

slider.addEventListener("input", showRecall);
for (const radio of radios) radio.addEventListener("input", showMethod);
drawOnEveryVisit(() => {
  showMethod();
  showRecall();
});
