// The viewer, and all that other scripts see of it:
//
//   GpucrowdViewer.supported()   whether the browser has WebGL 2. Without it a viewer says so, and draws nobody
//   GpucrowdViewer.create(element, source, {colour, live})   a promise of a Viewer that fills the element
//   GpucrowdViewer.gestures(element, {orbit, pan, zoom})   see gestures.js
//
// `source` has the async functions scene(), progress() and block(index). They give what the methods
// of feed.py's Feed give, with a block as an ArrayBuffer. With `live`, playing waits at the end for
// more frames.
// Nothing here needs inline styles, inline scripts or eval.

const DEFAULT_SECONDS = 120; // s: the default speed plays a run in no longer than this

class Viewer {
  playing = false;
  #scene;
  #frames;
  #live;
  #layout;
  #crowd;
  #colours;
  #display;
  #curve;
  #readout;
  #controls;
  #root;
  #message = element("p", { className: "gc-message", role: "status" });
  #wanted; // the time that is to be drawn next
  #loop = new RenderLoop(
    () => this.#draw(),
    () => this.#display.isRough,
    (error) => write(this.#message, `This moment cannot be shown. ${error.message}`),
  );
  #ticked = 0; // when playing last moved the time on
  #moved = 0; // when the building last moved in the picture

  constructor(parent, scene, frames, { colour, live = false }) {
    const { look: initial } = scene, { start, end } = frames.progress;
    this.#scene = scene;
    this.#frames = frames;
    this.#live = live;
    this.time = this.#wanted = clamp(initial.time ?? start, start, end); // `time` is that of the picture on show
    const brisk = SPEEDS.find((each) => each >= 1 && each * DEFAULT_SECONDS >= end - start) ?? SPEEDS.at(-1);
    this.speed = initial.speed ?? (live ? 1 : brisk);
    const layout = (this.#layout = new FloorLayout(scene));
    this.#crowd = new Crowd(scene, layout);
    this.#colours = new Colours(scene);
    const changed = () => this.#loop.request();
    this.#display = new Display(scene, layout, this.#crowd, changed, (person) => this.#follow(person));
    this.#curve = new Curve(scene);
    this.#readout = new Readout(scene);
    const controls = (this.#controls = new Controls(this, scene, layout, this.#curve));
    this.#display.element.append(this.#readout.note, this.#message);
    this.#root = part("viewer", controls.tools, this.#display.element, this.#readout.element, controls.player);
    this.#root.onkeydown = (event) => this.#press(event);
    this.#root.onpointerdown = ({ target }) => controls.shutMenus(target);
    parent.append(this.#root);
    controls.speed.value = this.speed;
    controls.showLevels(layout);
    this.#curve.plot(frames.progress);
    this.#follow(initial.follow ?? -1);
    const inPerspective = initial.spread && layout.storeys.length > 1 ? "stack" : "overview";
    this.setView(initial.camera === "top" ? "top" : inPerspective, initial);
    this.setColour(colour ?? initial.colour);
  }

  /** Reads the source's progress again. */
  async refresh() {
    const before = JSON.stringify(this.#frames.progress);
    await this.#frames.refresh();
    if (JSON.stringify(this.#frames.progress) === before) return;
    this.#curve.plot(this.#frames.progress);
    this.#loop.request();
  }

  /** The promise resolves once that time is drawn. */
  seek(time) {
    this.#wanted = time;
    this.#ticked = Infinity;
    return this.#loop.request();
  }

  play(on = true) {
    if (on !== this.playing) this.#ticked = Infinity;
    this.playing = on;
    write(this.#controls.play, on ? "Pause" : "Play");
    return this.#loop.request();
  }

  /** Plays or pauses. At the end of a run that is no longer being written, it plays from the start. */
  toggle() {
    const { start, end, status } = this.#frames.progress;
    if (!this.playing && this.#wanted >= end && status !== "running") this.#wanted = start;
    return this.play(!this.playing);
  }

  reset() {
    this.#follow(-1);
    return this.setView(this.#controls.view.value);
  }

  /** "speed", "density", "group" or "exit". */
  setColour(kind) {
    this.#readout.showLegend(kind);
    this.#colours.kind = this.#controls.colour.value = kind;
    return this.#loop.request();
  }

  /** Fits the plan in the view "overview", "top" or "stack". `options` may hold azimuth, tilt, zoom and centre. */
  setView(view, options) {
    this.#display.setView((this.#controls.view.value = view), options);
    return this.#loop.request();
  }

  showLevels(names) {
    this.#layout.choose(this.#layout.levels.filter((level) => names.includes(this.#layout.floors[level].name)));
    this.#controls.showLevels(this.#layout);
    this.#display.setView();
    return this.#loop.request();
  }

  /** Follows the person with this id, or with null nobody. */
  follow(id) {
    const { ids } = this.#scene, person = id === null ? -1 : ids.indexOf(String(id));
    const hint = ids.length ? ` The ids begin ${ids.slice(0, 3).join(", ")}.` : "";
    if (id !== null && person < 0) throw new Error(`Nobody has the id ${id}.${hint}`);
    return this.#follow(person);
  }

  get camera() {
    return this.#display.camera;
  }

  /** Everyone on the plan in the picture on show, in the scene's coordinates. Ids are text. */
  people() {
    return this.#crowd.list();
  }

  destroy() {
    this.#loop.stop();
    this.#display.destroy();
    this.#root.remove();
  }

  get #mayGrow() {
    return this.#live && ["running", "interrupted"].includes(this.#frames.progress.status);
  }

  #follow(person) {
    this.#display.follow(person);
    this.#controls.follow.value = this.#scene.ids[person] ?? "";
    return this.#loop.request();
  }

  #press(event) {
    if (event.key === "Escape") this.#controls.shutMenus(null);
    if (!event.target.matches("canvas, [type=range]") || event.ctrlKey || event.metaKey || event.altKey) return;
    const { start, end, interval } = this.#frames.progress, frame = (this.#wanted - start) / interval;
    const stepTo = (time) => this.play(false) && this.seek(time);
    const action = {
      " ": () => this.toggle(),
      ",": () => stepTo(start + interval * Math.ceil(frame - 1.001)),
      ".": () => stepTo(start + interval * Math.floor(frame + 1.001)),
      Home: () => stepTo(start),
      End: () => stepTo(end),
      r: () => this.reset(),
      Escape: () => this.#follow(-1),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  async #draw() {
    const { start, end, sheltered } = this.#frames.progress, now = performance.now();
    const elapsed = this.playing ? clamp((now - this.#ticked) / 1000, 0, 0.5) : 0;
    const time = (this.#wanted = clamp(this.#wanted + elapsed * this.speed, start, end));
    this.#ticked = time < end ? now : Infinity;
    if (this.playing && time >= end && !this.#mayGrow) this.play(false);
    if (this.playing && time < end) this.#loop.request();
    const block = await this.#frames.at(time, this.playing);
    if (this.#loop.stopped) return;
    const crowd = this.#crowd, display = this.#display;
    // A seek is drawn quickly, and only then at full quality.
    const atRest = now - this.#moved >= AT_REST_MS && (this.playing || time === this.time);
    crowd.moveTo(block, (this.time = time));
    const inRefuges = sheltered.map((times) => times.findLastIndex((each) => each <= time) + 1);
    this.#colours.paint(crowd, this.playing);
    if (display.draw(this.#colours, inRefuges, atRest, this.#readout.note)) this.#moved = now;
    this.#readout.showCounts(crowd, inRefuges);
    this.#readout.showNote(this.#layout, crowd, display.marked);
    if (this.#wanted === time) this.#curve.mark(time);
    write(this.#message, display.problem);
  }
}

async function create(parent, source, options = {}) {
  const frames = new Frames(source);
  const [{ parcel: packed }] = await Promise.all([source.scene(), frames.refresh()]);
  const scene = await unpack(fromBase64(packed));
  const { start, end } = frames.progress;
  await frames.at(clamp(scene.look.time ?? start, start, end)); // so that a failure is the caller's to see
  const viewer = new Viewer(parent, scene, frames, options);
  await viewer.seek(viewer.time);
  return viewer;
}

globalThis.GpucrowdViewer = { supported, create, gestures, fromBase64 };
