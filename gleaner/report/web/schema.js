// In the drawing of the tables, the one under the pointer or in focus stands out with its references.
function pickOutTable(name) {
  const linked = new Set([name]);
  for (const arrow of document.querySelectorAll(".schema .reference")) {
    const { start, end } = arrow.dataset;
    const touches = start === name || end === name;
    if (touches) linked.add(start).add(end);
    arrow.classList.toggle("faded", name !== null && !touches);
  }
  for (const table of document.querySelectorAll(".schema .table")) {
    table.classList.toggle("faded", name !== null && !linked.has(table.dataset.table));
  }
}

for (const table of document.querySelectorAll(".schema .table")) {
  for (const event of ["mouseenter", "focus"]) table.addEventListener(event, () => pickOutTable(table.dataset.table));
  for (const event of ["mouseleave", "blur"]) table.addEventListener(event, () => pickOutTable(null));
}
