// A chart of recall-precision space, with empty layers for the caller's lines and marks.
// `onPick` is given the recall and the precision under the pointer, while a button is held.
function chart(container, chance, onPick) {
  const area = { left: 48, top: 10, width: 400, height: 290 }; // The margins hold the labels.
  const x = (recall) => area.left + recall * area.width;
  const y = (precision) => area.top + (1 - precision) * area.height;

  function path(points, style) {
    const coordinates = points.map(([recall, precision]) => `${x(recall).toFixed(1)},${y(precision).toFixed(1)}`);
    return shape("polyline", { points: coordinates.join(" "), class: style });
  }

  // The precisions are those at equally spaced recalls from 0 to 1.
  function curve(precisions, style) {
    return path(precisions.map((precision, step) => [step / (precisions.length - 1), precision]), style);
  }

  function dot(recall, precision, radius, style) {
    return shape("circle", { cx: x(recall), cy: y(precision), r: radius, class: style });
  }

  function axes() {
    const ticks = [0, 0.2, 0.4, 0.6, 0.8, 1].map((tick) => [
      path([[tick, 0], [tick, 1]], "grid"),
      path([[0, tick], [1, tick]], "grid"),
      shape("text", { x: x(tick), y: y(0) + 17, "text-anchor": "middle" }, String(tick)),
      shape("text", { x: x(0) - 7, y: y(tick) + 4, "text-anchor": "end" }, String(tick)),
    ]);
    return [
      ticks,
      shape("text", { x: x(0.5), y: y(0) + 35, "text-anchor": "middle" }, "recall"),
      shape("text", { transform: `translate(12 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" }, "precision"),
    ];
  }

  function chanceLine() {
    const labelOffset = chance > 0.9 ? 14 : -5; // Near the top, the label fits only below the line.
    return [
      path([[0, chance], [1, chance]], "chance"),
      shape("text", { x: x(0.01), y: y(chance) + labelOffset }, "chance"),
    ];
  }

  function pick(event) {
    if (!event.buttons) return;
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    onPick((at.x - area.left) / area.width, 1 - (at.y - area.top) / area.height);
  }

  const lines = shape("g", {});
  const marks = shape("g", {});
  const attributes = { viewBox: "0 0 460 340", class: "chart", role: "img", "aria-label": "Precision against recall" };
  const svg = shape("svg", attributes, axes(), chanceLine(), lines, marks);
  svg.addEventListener("pointerdown", pick);
  svg.addEventListener("pointermove", pick);
  container.append(svg);
  return { lines, marks, path, curve, dot };
}
