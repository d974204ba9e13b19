// A camera that looks at `target`, as in rendering/cameras.py. `span` is the picture's height there, in metres.

const DEGREES_PER_PIXEL = 0.3; // degrees for each pixel of a drag
const SPANS = [2, 1e5];

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

class Camera {
  target = [0, 0, 0];
  azimuth = 0; // degrees: 0 looks along +y, and 90 along −x
  tilt = 45; // degrees above the horizon; at 90 the projection is parallel
  span = 1;
  width = 1; // in CSS pixels
  height = 1;
  viewAngle = 26; // degrees, from the bottom of the picture to its top

  get slope() {
    return Math.tan(radians(this.viewAngle / 2));
  }

  get distance() {
    return this.span / 2 / this.slope;
  }

  /** By how much of its size at the target a thing shrinks for each metre further off. */
  get perspective() {
    return this.tilt === 90 ? 0 : 1 / this.distance;
  }

  /** Right, up, and back towards the camera. */
  get axes() {
    const cos = Math.cos(radians(this.azimuth)), sin = Math.sin(radians(this.azimuth));
    const level = Math.cos(radians(this.tilt)), steep = Math.sin(radians(this.tilt));
    return [[cos, sin, 0], [-sin * steep, cos * steep, level], [sin * level, -cos * level, steep]];
  }

  get eye() {
    const back = this.axes[2], distance = this.perspective ? this.distance : 1e4;
    return this.target.map((each, k) => each + distance * back[k]);
  }

  /** A point's coordinates along the camera's axes, from the target. */
  local(point, axes = this.axes) {
    const away = point.map((each, k) => each - this.target[k]);
    return axes.map((axis) => dot(axis, away));
  }

  /** A point's pixel from the top left, and the pixels per metre there, which are negative behind the eye. */
  project(point, axes = this.axes) {
    const [x, y, z] = this.local(point, axes), scale = this.height / this.span / (1 - z * this.perspective);
    return [this.width / 2 + x * scale, this.height / 2 - y * scale, scale];
  }

  orbit(right, down) {
    this.azimuth = (this.azimuth - DEGREES_PER_PIXEL * right) % 360;
    this.tilt = clamp(this.tilt + DEGREES_PER_PIXEL * down, 5, 89);
  }

  /** Moves what is at the target's distance by so many pixels. */
  pan(right, down) {
    const [across, up] = this.axes, metres = this.span / this.height;
    this.target = this.target.map((each, k) => each + metres * (down * up[k] - right * across[k]));
  }

  /** Slides the target along the line of sight, with no change in the picture. */
  focus(nearer) {
    const back = this.axes[2];
    this.target = this.target.map((each, k) => each + nearer * back[k]);
    this.span *= 1 - nearer * this.perspective;
  }

  /** Zooms so that what is at the pixel (x, y) stays there. */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const span = clamp(this.span / factor, ...SPANS), share = 1 - span / this.span;
    this.pan(share * (this.width / 2 - x), share * (this.height / 2 - y));
    this.span = span;
  }

  /** Aims so that the corners fill the picture, but for margins in pixels at the sides, top and bottom. */
  fit(corners, [side, top, bottom]) {
    const axes = this.axes, room = [Math.max(this.width - 2 * side, 20), Math.max(this.height - top - bottom, 20)];
    const middle = (values) => (values.reduce((a, b) => Math.min(a, b)) + values.reduce((a, b) => Math.max(a, b))) / 2;
    this.target = [0, 1, 2].map((k) => middle(corners.map((corner) => corner[k])));
    for (let round = 0; round < 10; round++) {
      const nearer = this.tilt === 90 ? 0 : 2 * this.slope;
      this.span = corners.reduce((span, corner) => {
        const [x, y, z] = this.local(corner, axes);
        return Math.max(span, 2 * this.height * Math.max(Math.abs(x) / room[0], Math.abs(y) / room[1]) + z * nearer);
      }, SPANS[0]);
      const pixels = corners.map((corner) => this.project(corner, axes));
      const [x, y] = [0, 1].map((k) => middle(pixels.map((pixel) => pixel[k])));
      this.pan(0.7 * (this.width / 2 - x), 0.7 * (this.height / 2 - y));
    }
    this.pan(0, (top - bottom) / 2);
  }

  /**
   * The view volume, for drawing. `near` and `far` are in metres from the target towards the camera, and enclose the
   * corners.
   */
  frustum(corners) {
    const axes = this.axes, perspective = this.perspective, from = dot(this.target, axes[2]);
    let near = -Infinity, far = Infinity;
    for (const corner of corners) {
      const towards = dot(corner, axes[2]) - from;
      near = Math.max(near, towards + 8);
      far = Math.min(far, towards - 8);
    }
    if (perspective) near = Math.min(near, 0.95 * this.distance);
    const { target, span, width, height } = this;
    return { axes, target, span, width, height, perspective, near, far: Math.min(far, near - 1) };
  }
}
