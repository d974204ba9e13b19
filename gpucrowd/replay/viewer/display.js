// The canvas with its camera and its labels: what is looked at, and from where.

const FOLLOW_SPAN = 14; // m from the bottom of the picture to its top
const PICK_PIXELS = 14; // CSS pixels within which a click finds someone
const NO_WEBGL = "This browser has no WebGL 2, so it cannot draw the building. The curve and the counts still work.";
const LOST_WEBGL = "The browser has taken WebGL away. Waiting for it to come back…";

class Display {
  marked = []; // the person followed, and then their companions
  problem = ""; // why there is no picture
  #canvas = element("canvas", { ariaLabel: "The building and its people in 3D", role: "img" });
  #scene;
  #layout;
  #crowd;
  #renderer = null;
  #labels;
  #corners;
  #view;
  // The view options to fit again whenever the size changes; null once the user has moved the camera. After the first
  // fit, its key `following` says whether someone was being followed then.
  #asked = null;
  #stop = [];

  /** `changed()` asks for a new picture, and `picked(person)` tells of a click on someone. */
  constructor(scene, layout, crowd, changed, picked) {
    this.#scene = scene;
    this.#layout = layout;
    this.#crowd = crowd;
    this.#labels = new Labels(scene, layout);
    this.camera = new Camera();
    this.element = part("screen", this.#canvas, this.#labels.element);
    this.#openRenderer(changed);
    const move = (how) => (...values) => {
      how(...values);
      if (this.#asked?.following !== undefined) this.#asked = null;
      changed();
    };
    const pan = (right, down) => this.#feet || this.camera.pan(right, down);
    const detach = gestures(this.#canvas, {
      orbit: move((right, down) => (this.#view === "top" ? pan(right, down) : this.camera.orbit(right, down))),
      pan: move(pan),
      zoom: move((factor, x, y) => this.#zoom(factor, x, y)),
      pick: (x, y) => this.#pick(x, y, picked),
    });
    const observer = new ResizeObserver(changed);
    observer.observe(this.element);
    this.#stop.push(detach, () => observer.disconnect());
  }

  #openRenderer(changed) {
    const gl = openContext();
    if (!gl) return void (this.problem = NO_WEBGL);
    this.#renderer = new Renderer(gl, this.#canvas, this.#scene);
    const listening = new AbortController(), { signal } = listening;
    const settle = (renderer, problem) => {
      this.#renderer = renderer;
      this.problem = problem;
      changed();
    };
    const lost = (event) => {
      event.preventDefault(); // or it would not be restored
      settle(null, LOST_WEBGL);
    };
    gl.canvas.addEventListener("webglcontextlost", lost, { signal });
    const restored = () => settle(new Renderer(gl, this.#canvas, this.#scene), "");
    gl.canvas.addEventListener("webglcontextrestored", restored, { signal });
    this.#stop.push(() => listening.abort(), () => closeContext(gl));
  }

  /** Whether the last picture was of reduced quality, so that it should be drawn again at rest. */
  get isRough() {
    return Boolean(this.#renderer) && !this.#renderer.isFinal;
  }

  /** Sets the view to "overview", "top" or "stack". `options` may hold azimuth, tilt, zoom and centre. */
  setView(view = this.#view, options = {}) {
    this.#view = view;
    this.#asked = { options };
  }

  /** Follows a person, or with −1 nobody. */
  follow(person) {
    const { group } = this.#scene, wasFollowing = this.marked.length > 0, { azimuth, tilt } = this.camera;
    this.marked = person < 0 ? [] : [person];
    group.forEach((each, other) => each === group[person] && other !== person && this.marked.push(other));
    if (wasFollowing !== person >= 0) this.setView(this.#view, person < 0 ? {} : { azimuth, tilt: Math.max(tilt, 40) });
  }

  /** Where the person followed is drawn; null while there is none on the plan. */
  get #feet() {
    const row = this.marked.length ? this.#crowd.find(this.marked[0]) : -1;
    return row < 0 ? null : this.#crowd.feet(row);
  }

  /** Draws the picture and its labels. Returns whether anything but the dots has moved. */
  draw(colours, sheltered, atRest, note) {
    const { camera, marked } = this, layout = this.#layout, crowd = this.#crowd, asked = this.#asked;
    const { clientWidth: width, clientHeight: height } = this.element;
    const following = Boolean(this.#feet || asked?.following);
    if (!width || !height) return false;
    const resized = width !== camera.width || height !== camera.height;
    Object.assign(camera, { width, height });
    if (asked && (resized || asked.following !== following)) this.#fit(asked.options, (asked.following = following));
    if (!this.#renderer) return false;
    const feet = this.#feet;
    if (feet) camera.target = [feet[0], feet[1], feet[2] + 1];
    layout.uncover(feet, camera.eye);
    const moved = this.#renderer.draw(layout, crowd, colours, camera.frustum(this.#corners), atRest);
    const taken = note.textContent ? [[0, note.offsetTop, note.offsetWidth, height]] : [];
    this.#labels.show(camera, crowd, marked, sheltered, colours.kind === "exit", taken);
    return moved;
  }

  #fit(options, following) {
    const { camera } = this, { origin } = this.#scene, { centre } = options;
    this.#corners = frameView(camera, this.#layout, this.#scene, this.#view, options, following);
    if (centre) camera.target = [centre[0] - origin[0], centre[1] - origin[1], camera.target[2]];
    if (following) camera.span = FOLLOW_SPAN * Math.max(camera.height / camera.width, 1);
    camera.span /= options.zoom ?? 1;
  }

  /** Zooming in closes on the people under the pointer, at whatever distance they are. */
  #zoom(factor, x = this.camera.width / 2, y = this.camera.height / 2) {
    if (this.#feet) return this.camera.zoom(factor);
    const visible = this.#renderer?.visible;
    const near = factor > 1 && visible ? visible.at(x, y, 4 * PICK_PIXELS, this.#isHidden) : -1;
    if (near >= 0) this.camera.focus(this.camera.local(this.#crowd.feet(visible.row[near]))[2]);
    this.camera.zoom(factor, x, y);
  }

  #isHidden = (row) => {
    const [x, y, z] = this.#crowd.feet(row);
    return this.#layout.hides([x, y, z + BODY.height], this.camera.eye);
  };

  #pick(x, y, picked) {
    const visible = this.#renderer?.visible, found = visible?.at(x, y, PICK_PIXELS, this.#isHidden) ?? -1;
    if (found >= 0) picked(this.#crowd.person[visible.row[found]]);
  }

  destroy() {
    for (const stop of this.#stop) stop();
  }
}
