// The names and marks over the picture. They are the page's own text, so any script is legible.

const MAX_NAMES = { exit: 60, storey: Infinity, person: Infinity }; // with more in the picture, none is named
const MAX_OF_A_KIND = 12;
const MAX_MARKS = 40;

class Labels {
  element = part("labels");
  #scene;
  #layout;
  #nodes = new Map(); // by key: an element, with its text and its size

  constructor(scene, layout) {
    this.#scene = scene;
    this.#layout = layout;
  }

  /** `marked` lists the person followed and then their companions. `taken` are boxes to keep clear. */
  show(camera, crowd, marked, sheltered, byExit, taken) {
    const { axes, eye } = camera, used = new Set(), boxes = [...taken];
    const names = [];
    for (const person of marked.filter((each) => crowd.find(each) >= 0).slice(0, MAX_MARKS)) {
      const row = crowd.find(person);
      const [x, y, z] = crowd.feet(row), [left, top, scale] = camera.project([x, y, z + BODY.height + 0.1], axes);
      if (scale <= 0) continue;
      const first = person === marked[0], key = `mark ${first} ${used.size}`;
      this.#move(this.#node(key, first ? "gc-mark gc-first" : "gc-mark", "", used), left - 7, top - 12);
      const text = `id ${this.#scene.ids[person]}`;
      if (first) names.push({ key: "person", kind: "person", text, x: left, y: top - 12 });
    }
    names.push(...this.#signs(camera, axes, crowd.time, sheltered, byExit));
    const tally = {}, inside = names.filter(({ x, y }) => x >= 0 && y >= 0 && x <= camera.width && y <= camera.height);
    for (const { kind } of inside) tally[kind] = (tally[kind] ?? 0) + 1;
    for (const { key, kind, text, colour, x, y, point, side } of inside) {
      if (tally[kind] > (MAX_NAMES[kind] ?? MAX_OF_A_KIND) || (point && this.#layout.hides(point, eye))) continue;
      const node = this.#node(key, "gc-label", text, used), [width, height] = node.size;
      const left = clamp(x - ({ left: width + 4, corner: 0 }[side] ?? width / 2), 2, camera.width - width - 2);
      const top = Math.max(y - (side === "left" ? height / 2 : height + 2), 0);
      if (boxes.some(([l, t, r, b]) => left < r && l < left + width && top < b && t < top + height)) {
        used.delete(key);
        continue;
      }
      boxes.push([left, top, left + width, top + height]);
      node.element.style.background = css(colour ?? this.#scene.palette.signs[kind]);
      this.#move(node, left, top);
    }
    for (const [key, node] of this.#nodes) node.element.style.visibility = used.has(key) ? "" : "hidden";
  }

  *#signs(camera, axes, time, sheltered, byExit) {
    const layout = this.#layout, { signs, palette } = this.#scene;
    for (const floor of layout.storeys.filter((each) => layout.shown[each])) {
      const corners = layout.floors[floor].hull.map(([x, y]) => camera.project(layout.place(floor, x, y), axes));
      const [x, y, scale] = corners.reduce((best, each) => (each[0] < best[0] ? each : best));
      const top = Math.min(...corners.map((each) => each[1]));
      const where = layout.flat ? { side: "corner", y: top } : { side: "left", y };
      if (scale > 0) yield { key: `storey ${floor}`, kind: "storey", text: layout.floors[floor].name, x, ...where };
    }
    for (const [key, sign] of signs.entries()) {
      if (!layout.shown[sign.floor] || time < sign.stops) continue;
      const point = layout.place(sign.floor, sign.at[0], sign.at[1]);
      point[2] += sign.at[2];
      const [x, y, scale] = camera.project(point, axes);
      let text = sign.name, colour;
      if (sign.kind === "exit") colour = byExit ? palette.exits[sign.number] : palette.open;
      if (sign.gate && !isOpen(sign.gate, time)) [text, colour] = [`${text}: shut`, palette.shut];
      if (sign.kind === "escalator") text += ": stopped";
      if (sign.kind === "refuge") text += `: ${sheltered[sign.number]}`;
      if (Number.isFinite(sign.capacity)) text += ` of ${sign.capacity}`;
      if (scale > 0) yield { key, kind: sign.kind, text, colour, x, y, point };
    }
  }

  #node(key, className, text, used) {
    if (!this.#nodes.has(key)) {
      this.#nodes.set(key, { element: this.element.appendChild(element("div", { className })) });
    }
    const node = this.#nodes.get(key);
    if (node.text !== text) {
      node.text = node.element.textContent = text;
      node.size = [node.element.offsetWidth, node.element.offsetHeight];
    }
    used.add(key);
    return node;
  }

  #move(node, left, top) {
    node.element.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
  }
}
