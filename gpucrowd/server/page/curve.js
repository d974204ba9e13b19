// The evacuation curve, with lines at the alarm and at the moment that the picture shows.

const LEFT = 46, RIGHT = 278, TOP = 8, BOTTOM = 158;

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.textContent = text;
  return made;
}

function ticks(most) {
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = Math.max(1, [1, 2, 5, 10].map((k) => k * power).find((k) => most / k <= 5));
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, k) => k * step);
}

export function drawCurve(svg, curve, { placed, sheltered, alarm_at: alarm }, now) {
  const end = Math.max(curve.time.at(-1), 10);
  const x = (time) => LEFT + (time / end) * (RIGHT - LEFT);
  const y = (count) => BOTTOM - (count / (placed || 1)) * (BOTTOM - TOP);
  const points = (counts) => curve.time.map((time, k) => `${x(time)},${y(counts[k])}`).join(" ");
  const cursor = x(Math.min(now, end));
  svg.replaceChildren(
    ...ticks(placed || 1).flatMap((count) => [
      shape("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y(count), y2: y(count) }),
      shape("text", { x: LEFT - 6, y: y(count) + 4, "text-anchor": "end" }, count.toLocaleString("en")),
    ]),
    ...ticks(end).map((time) =>
      shape("text", { x: x(time), y: BOTTOM + 16, "text-anchor": "middle" }, `${time} s`)),
    shape("line", { class: "now", x1: cursor, x2: cursor, y1: TOP, y2: BOTTOM }),
    shape("polyline", { class: "out", points: points(curve.evacuated) }),
  );
  if (sheltered) svg.append(shape("polyline", { class: "sheltered", points: points(curve.sheltered) }));
  if (alarm !== null && alarm <= end) {
    svg.append(shape("line", { class: "alarm", x1: x(alarm), x2: x(alarm), y1: TOP, y2: BOTTOM }));
  }
}
