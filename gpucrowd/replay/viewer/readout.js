// What the picture means: the clock, the counts, the legend and the person followed.

const MAX_KEYS = 40;

class Readout {
  #clock = element("strong", { className: "gc-clock" });
  #counts = element("span", { className: "gc-counts" });
  #legend = part("legend");
  #scene;
  note = part("note");

  constructor(scene) {
    this.#scene = scene;
    this.element = part("readout", part("now", this.#clock, this.#counts), this.#legend);
  }

  /** Everyone is counted once: as out, inside, in a refuge, or yet to come. */
  showCounts({ time, out, present }, sheltered) {
    const { ids, alarm } = this.#scene, safe = sheltered.reduce((sum, each) => sum + each, 0);
    const coming = ids.length - out - present, parts = [`${count(out)} out`, `${count(present - safe)} inside`];
    if (sheltered.length) parts.push(`${count(safe)} in refuges`);
    if (coming > 0) parts.push(`${count(coming)} yet to come`);
    if (alarm > 0 && time >= alarm) parts.push(`${clock(time - alarm)} since the alarm`);
    write(this.#clock, clock(time));
    write(this.#counts, parts.join(" · "));
  }

  showLegend(kind) {
    const { title, colours, ticks, keys } = this.#scene.legends[kind];
    const swatch = (className, paints) => {
      const made = element("i", { className });
      made.style.background = paints.length > 1 ? `linear-gradient(90deg, ${paints.map(css)})` : css(paints[0]);
      return made;
    };
    const entries = keys.slice(0, MAX_KEYS).map(([name, paints]) =>
      element("span", {}, ...paints.map((paint) => swatch("gc-key", [paint])), name),
    );
    if (keys.length > MAX_KEYS) entries.push(element("span", {}, `and ${count(keys.length - MAX_KEYS)} more`));
    if (ticks.length) {
      const numbers = part("ticks", ...ticks.map((tick) => element("span", {}, tick)));
      entries.push(part("scale", swatch("gc-ramp", colours), numbers));
    }
    this.#legend.replaceChildren(element("b", {}, title), ...entries);
  }

  /** Says who is followed, and how the picture differs from the building. */
  showNote(layout, crowd, marked) {
    const remarks = [], [person, ...companions] = marked;
    if (marked.length) {
      const row = crowd.find(person), inside = companions.filter((each) => crowd.find(each) >= 0).length;
      const hidden = () => (layout.chosen[crowd.host(row)] ? "" : " (hidden under Levels)");
      const walking = () => `${layout.floors[crowd.floor[row]].name}${hidden()}, ${crowd.speed[row].toFixed(1)} m/s`;
      const where = row < 0 ? "not in the building" : walking(), { length } = companions;
      const company = length ? `${inside} of ${length} companion${length > 1 ? "s" : ""} inside` : "alone";
      remarks.push(`id ${this.#scene.ids[person]}: ${where}; ${company}`);
    }
    if (layout.flat || layout.columns > 1) remarks.push("storeys side by side");
    if (layout.spread !== 1 && !layout.flat) remarks.push(`heights × ${layout.spread}`);
    write(this.note, remarks.join(" · "));
  }
}
