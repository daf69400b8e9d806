// Recall-precision space. `onPick` is given the recall and precision under the pointer.
function chart(container, chance, onPick) {
  const left = 48, top = 10, width = 400, height = 290;
  const x = (recall) => left + recall * width, y = (precision) => top + (1 - precision) * height;
  const path = (points, style) =>
    shape("polyline", { points: points.map(([r, p]) => `${x(r).toFixed(1)},${y(p).toFixed(1)}`).join(" "), class: style });
  const ticks = [0, 0.2, 0.4, 0.6, 0.8, 1].map((tick) => [
    path([[tick, 0], [tick, 1]], "grid"),
    path([[0, tick], [1, tick]], "grid"),
    shape("text", { x: x(tick), y: y(0) + 17, "text-anchor": "middle" }, String(tick)),
    shape("text", { x: left - 7, y: y(tick) + 4, "text-anchor": "end" }, String(tick)),
  ]);
  const lines = shape("g", {}), marks = shape("g", {});
  const svg = shape(
    "svg", { viewBox: "0 0 460 340", class: "chart", role: "img", "aria-label": "Precision against recall" },
    ticks,
    shape("text", { x: x(0.5), y: y(0) + 35, "text-anchor": "middle" }, "recall"),
    shape("text", { transform: `translate(12 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" }, "precision"),
    path([[0, chance], [1, chance]], "chance"),
    shape("text", { x: x(0.01), y: y(chance) + (chance > 0.9 ? 14 : -5) }, "chance"),
    lines, marks,
  );
  const pick = (event) => {
    if (!event.buttons) return;
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    onPick((at.x - left) / width, 1 - (at.y - top) / height);
  };
  svg.addEventListener("pointerdown", pick);
  svg.addEventListener("pointermove", pick);
  container.append(svg);
  return {
    lines, marks, path,
    curve: (heights, style) => path(heights.map((height, n) => [n / (heights.length - 1), height]), style),
    dot: (recall, precision, r, style) => shape("circle", { cx: x(recall), cy: y(precision), r, class: style }),
  };
}
