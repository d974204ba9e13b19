// The buttons and fields. Each calls the viewer, which in turn sets what they show.

const SPEEDS = [0.25, 0.5, 1, 2, 5, 10, 20, 50, 100];
const VIEWS = [["overview", "3D"], ["top", "From above"], ["stack", "3D, one stack"]];
const HELP = [
  "Drag to turn. Right-drag, Shift-drag or drag two fingers to move. Scroll or pinch to zoom.",
  "Click a person to follow them. Their companions get pink marks.",
  "Keys, once the picture has the focus: the arrows turn, and with Shift move. + and − zoom. Space plays.",
  "Comma and full stop step by a frame. Esc stops following, and R resets the view.",
];

const button = (text, onclick) => element("button", { type: "button", onclick }, text);
const menu = (summary, ...rows) => element("details", {}, summary, part("menu", ...rows));

function choice(ariaLabel, options, onchange) {
  const select = element("select", { ariaLabel }, ...options.map(([value, text]) => new Option(text, value)));
  select.onchange = () => onchange(select.value);
  return select;
}

class Controls {
  #boxes = new Map(); // by level
  #summary = element("summary");

  constructor(viewer, scene, layout, curve) {
    const speeds = [...new Set([...SPEEDS, viewer.speed])].sort((a, b) => a - b).map((each) => [each, `${each} ×`]);
    const kinds = Object.keys(scene.legends).map((kind) => [kind, `By ${kind}`]);
    this.play = button("Play", () => viewer.toggle());
    this.speed = choice("Playback speed", speeds, (value) => (viewer.speed = +value));
    this.colour = choice("Colour", kinds, (kind) => viewer.setColour(kind));
    this.view = choice("View", VIEWS.slice(0, layout.storeys.length > 1 ? 3 : 2), (name) => viewer.setView(name));
    this.follow = element("input", { type: "search", placeholder: "Follow an id", ariaLabel: "Follow an id" });
    this.follow.oninput = () => {
      this.follow.setCustomValidity("");
      if (!this.follow.value) viewer.follow(null);
    };
    this.follow.onchange = () => {
      try {
        viewer.follow(this.follow.value.trim() || null);
      } catch (error) {
        this.follow.setCustomValidity(error.message);
        this.follow.reportValidity();
      }
    };
    const help = menu(element("summary", { ariaLabel: "Help" }, "?"), element("p", {}, HELP.join(" ")));
    const levels = layout.levels.length > 1 ? [this.#levels(viewer, layout)] : [];
    const reset = button("Reset view", () => viewer.reset());
    this.tools = part("tools", this.colour, this.view, ...levels, this.follow, reset, help);
    this.player = part("player", part("buttons", this.play, this.speed), curve.element);

    const { slider } = curve;
    slider.oninput = () => {
      viewer.play(false);
      viewer.seek(slider.valueAsNumber);
    };
  }

  #levels(viewer, layout) {
    const ticked = () => layout.levels.filter((level) => this.#boxes.get(level).checked);
    const show = (levels) => viewer.showLevels(levels.map((level) => layout.floors[level].name));
    const rows = layout.levels.map((level) => {
      this.#boxes.set(level, element("input", { type: "checkbox", onchange: () => show(ticked()) }));
      const { name } = layout.floors[level], only = button("only", () => show([level]));
      only.ariaLabel = `Only ${name}`;
      return part("row", element("label", {}, this.#boxes.get(level), name), only);
    });
    const highestFirst = layout.storeys.length ? rows.reverse() : rows;
    return menu(this.#summary, button("Show all", () => show(layout.levels)), ...highestFirst);
  }

  showLevels(layout) {
    for (const [level, box] of this.#boxes) box.checked = layout.chosen[level];
    const shown = layout.levels.filter((level) => layout.chosen[level]).length;
    write(this.#summary, shown === layout.levels.length ? "Levels" : `Levels: ${shown} of ${layout.levels.length}`);
  }

  /** Shuts the menus that do not hold this element. */
  shutMenus(target) {
    for (const each of this.tools.querySelectorAll("details[open]")) each.open = each.contains(target);
  }
}
