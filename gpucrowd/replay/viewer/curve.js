// The evacuation curve. The time slider lies over it, so its thumb marks the moment on show.

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

class Curve {
  slider = element("input", { type: "range", step: "any", ariaLabel: "Time" });
  #area = svg("path", { class: "gc-area" });
  #line = svg("path", { class: "gc-line" });
  #alarm = svg("path", { class: "gc-alarm" });
  #title = element("span");
  #ends = [element("span"), element("span")];
  #scene;

  constructor(scene) {
    this.#scene = scene;
    const frame = { viewBox: "0 0 1000 100", preserveAspectRatio: "none", "aria-label": "Evacuation curve" };
    const plot = part("plot", svg("svg", frame, this.#area, this.#line, this.#alarm), this.slider);
    this.element = part("curve", plot, part("axis", this.#ends[0], this.#title, this.#ends[1]));
  }

  plot({ start, end, curve }) {
    const { ids, alarm } = this.#scene, across = (time) => ((1000 * (time - start)) / (end - start || 1)).toFixed(1);
    const line = curve.map(([time, out]) => `${across(time)},${(100 - (100 * out) / (ids.length || 1)).toFixed(1)}`);
    const rings = alarm !== null && start < alarm && alarm <= end;
    this.#line.setAttribute("d", `M${line.join("L")}`);
    this.#area.setAttribute("d", `M0,100L${line.join("L")}V100Z`);
    this.#alarm.setAttribute("d", rings ? `M${across(alarm)},0V100` : "");
    write(this.#title, `People out, of ${count(ids.length)}${rings ? `; alarm at ${clock(alarm)}` : ""}`);
    [start, end].forEach((time, k) => write(this.#ends[k], clock(time)));
    Object.assign(this.slider, { min: start, max: end });
  }

  mark(time) {
    this.slider.value = time;
    this.slider.ariaValueText = clock(time);
  }
}
