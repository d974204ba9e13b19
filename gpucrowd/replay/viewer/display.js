// The canvas with its camera and its labels: what is looked at, and from where.

const FOLLOW_SPAN = 14; // m from the bottom of the picture to its top
const PICK = 14; // CSS pixels within which a click finds someone
const NO_WEBGL = "This browser has no WebGL 2, so it cannot draw the building. The curve and the counts still work.";
const LOST_WEBGL = "The browser has taken WebGL away. Waiting for it to come back…";

class Display {
  marked = []; // the person followed, and then their companions
  problem = ""; // why there is no picture
  #canvas = element("canvas", { ariaLabel: "The building and its people in 3D", role: "img" });
  #scene;
  #site;
  #crowd;
  #stage = null;
  #labels;
  #corners;
  #view;
  #asked = null; // the look to fit whenever the size changes, until the user moves the camera
  #stop = [];

  /** `changed()` asks for a new picture, and `picked(person)` tells of a click on someone. */
  constructor(scene, site, crowd, changed, picked) {
    this.#scene = scene;
    this.#site = site;
    this.#crowd = crowd;
    this.#labels = new Labels(scene, site);
    this.camera = new Camera();
    this.element = part("screen", this.#canvas, this.#labels.element);
    this.#openStage(changed);
    const move = (how) => (...values) => {
      how(...values);
      this.#asked = null;
      changed();
    };
    const pan = (right, down) => {
      picked(-1, true);
      this.camera.pan(right, down);
    };
    const detach = gestures(this.#canvas, {
      orbit: move((right, down) => (this.#view === "top" ? pan(right, down) : this.camera.orbit(right, down))),
      pan: move(pan),
      zoom: move((factor, x, y) => this.#zoom(factor, x, y)),
      pick: (x, y) => picked(this.#personAt(x, y)),
    });
    const observer = new ResizeObserver(changed);
    observer.observe(this.element);
    this.#stop.push(detach, () => observer.disconnect());
  }

  #openStage(changed) {
    const gl = openContext();
    if (!gl) return void (this.problem = NO_WEBGL);
    this.#stage = new Stage(gl, this.#canvas, this.#scene);
    const listening = new AbortController(), { signal } = listening;
    const settle = (stage, problem) => {
      this.#stage = stage;
      this.problem = problem;
      changed();
    };
    gl.canvas.addEventListener("webglcontextlost", (event) => settle(event.preventDefault(), LOST_WEBGL), { signal });
    gl.canvas.addEventListener("webglcontextrestored", () => settle(new Stage(gl, this.#canvas, this.#scene), ""), { signal });
    this.#stop.push(() => listening.abort(), () => closeContext(gl));
  }

  /** Whether a picture at rest could be better than the last. */
  get isRough() {
    return Boolean(this.#stage) && !this.#stage.isSmooth;
  }

  /** "overview", "top" or "stack", with any of a look's azimuth, tilt, zoom and centre. */
  setView(view = this.#view, look = {}) {
    this.#view = view;
    this.#asked = { look, fitted: false };
  }

  /** Follows a person, or with −1 nobody. With `stay`, the camera stays where it is. */
  follow(person, stay) {
    const { group } = this.#scene, wasFollowing = this.marked.length > 0;
    this.marked = person < 0 ? [] : [person];
    if (person >= 0) group.forEach((each, other) => each === group[person] && other !== person && this.marked.push(other));
    if (!stay && wasFollowing !== person >= 0) {
      const { azimuth, tilt } = this.camera;
      this.setView(this.#view, person < 0 ? {} : { azimuth, tilt: Math.max(tilt, 40) });
    }
  }

  /** Returns whether anything but the dots has moved. */
  draw(colours, sheltered, atRest, note) {
    const { camera, marked } = this, site = this.#site, crowd = this.#crowd;
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width || !height) return false;
    if (this.#asked && (!this.#asked.fitted || width !== camera.width || height !== camera.height)) {
      this.#fit(Object.assign(camera, { width, height }), this.#asked.look);
      this.#asked.fitted = true;
    }
    Object.assign(camera, { width, height });
    if (!this.#stage) return false;
    const row = marked.length ? crowd.find(marked[0]) : -1, feet = row < 0 ? null : crowd.feet(row);
    if (feet) camera.target = [feet[0], feet[1], feet[2] + 1];
    site.uncover(feet, camera.eye);
    const moved = this.#stage.draw(site, crowd, colours, camera.lens(this.#corners), atRest);
    const taken = note.textContent ? [[0, note.offsetTop, note.offsetWidth, height]] : [];
    this.#labels.show(camera, crowd, marked, sheltered, colours.kind === "exit", taken);
    return moved;
  }

  #fit(camera, look) {
    const following = this.marked.length > 0, { origin } = this.#scene;
    this.#corners = frame(camera, this.#site, this.#scene, this.#view, look, following);
    if (look.centre) camera.target = [look.centre[0] - origin[0], look.centre[1] - origin[1], camera.target[2]];
    if (following) camera.span = FOLLOW_SPAN * Math.max(camera.height / camera.width, 1);
    camera.span /= look.zoom ?? 1;
  }

  /** Zooming in closes on the people under the pointer, at whatever distance they are. */
  #zoom(factor, x = this.camera.width / 2, y = this.camera.height / 2) {
    if (this.marked.length) return this.camera.zoom(factor);
    const sight = this.#stage?.sight, near = factor > 1 && sight ? sight.at(x, y, 4 * PICK, this.#isHidden) : -1;
    if (near >= 0) this.camera.focus(this.camera.local(this.#crowd.feet(sight.row[near]))[2]);
    this.camera.zoom(factor, x, y);
  }

  #isHidden = (row) => {
    const [x, y, z] = this.#crowd.feet(row);
    return this.#site.hides([x, y, z + BODY.height], this.camera.eye);
  };

  #personAt(x, y) {
    const sight = this.#stage?.sight, found = sight?.at(x, y, PICK, this.#isHidden) ?? -1;
    return found < 0 ? null : this.#crowd.person[sight.row[found]];
  }

  destroy() {
    for (const stop of this.#stop) stop();
  }
}
