// The floors: which are shown, and where each is drawn. scene.py describes them.
// A point (x, y, z) of floor f is drawn at (x, y, spread z) + offset[f].

const HEADROOM = 2.3; // m over a floor that the view takes in
const SHOULDER_HEIGHT = 1.4; // m

/** A gate's times are when it opens and when it closes, with null for never. */
function isOpen([opens, closes], time) {
  opens ??= Infinity;
  closes ??= Infinity;
  return opens <= closes ? opens <= time && time < closes : !(closes <= time && time < opens);
}

class FloorLayout {
  constructor(scene) {
    const { floors, spread, lifts, storeys } = scene;
    Object.assign(this, { floors, spread, lifts, storeys });
    this.planes = Float64Array.from(floors.flatMap((floor) => floor.plane));
    this.offset = new Float64Array(3 * floors.length);
    this.chosen = Uint8Array.from(scene.look.shown);
    this.shown = this.chosen.slice(); // those chosen, less any that would hide the person followed
    this.levels = [...floors.keys()].filter((number) => floors[number].kind === "level");
    this.liftOf = new Int32Array(floors.length).fill(-1);
    lifts.forEach((lift, number) => (this.liftOf[lift.floor] = number));
    this.columns = 1;
  }

  height(floor, x, y) {
    return this.planes[3 * floor] + this.planes[3 * floor + 1] * x + this.planes[3 * floor + 2] * y;
  }

  place(floor, x, y, z = this.height(floor, x, y)) {
    const offset = this.offset;
    return [x + offset[3 * floor], y + offset[3 * floor + 1], this.spread * z + offset[3 * floor + 2]];
  }

  /** The level with which a car is drawn: that of the nearest door. */
  host(lift, z) {
    const nearer = (best, door) => (Math.abs(door[1] - z) < Math.abs(best[1] - z) ? door : best);
    return this.lifts[lift].doors.reduce(nearer)[0];
  }

  /** Shows these levels, each with the flights that meet it. */
  choose(levels) {
    this.chosen.fill(0);
    for (const level of levels) for (const floor of [level, ...this.floors[level].meets]) this.chosen[floor] = 1;
    this.shown.set(this.chosen);
  }

  /** Points whose hull holds all that is chosen. */
  corners() {
    const chosen = [...this.floors.keys()].filter((floor) => this.chosen[floor] && this.liftOf[floor] < 0);
    const feet = (chosen.length ? chosen : this.levels).flatMap((floor) =>
      this.floors[floor].hull.map(([x, y]) => this.place(floor, x, y)),
    );
    for (const lift of this.lifts) {
      for (const [level, z] of lift.doors.filter(([level]) => this.chosen[level])) {
        feet.push(...this.floors[lift.floor].hull.map(([x, y]) => this.place(level, x, y, z)));
      }
    }
    return feet.flatMap(([x, y, z]) => [[x, y, z], [x, y, z + HEADROOM]]);
  }

  /** The storeys that are chosen, from the bottom up. */
  get stack() {
    return this.storeys.filter((floor) => this.chosen[floor]);
  }

  /**
   * Cuts the stack of storeys into columns that stand side by side along `right`, from the lowest.
   * With `flat`, for the view from the top, the storeys of a column lie in a row as well.
   */
  arrange(columns, right, flat) {
    const stack = this.stack, rows = Math.ceil(stack.length / columns);
    this.offset.fill(0);
    this.columns = columns;
    this.flat = flat && stack.length > 1;
    if (stack.length < 2) return;
    const corners = this.corners(), heights = stack.map((floor) => this.planes[3 * floor]);
    const extent = (way) => {
      const along = corners.map(([x, y]) => x * way[0] + y * way[1]).sort((a, b) => a - b);
      return 1.1 * (along.at(-1) - along[0]) + 4;
    };
    const across = extent(right), deep = extent([0, 1]);
    this.floors.forEach((floor, number) => {
      const lowest = Math.min(...floor.hull.map(([x, y]) => this.height(number, x, y)));
      const storey = Math.max(heights.findLastIndex((height) => height <= lowest + 0.01), 0);
      const column = flat ? storey % columns : Math.floor(storey / rows);
      const ahead = flat ? Math.floor(storey / columns) * deep : 0;
      const drop = this.spread * (heights[flat ? storey : column * rows] - heights[0]);
      this.offset.set([column * across * right[0], column * across * right[1] + ahead, -drop], 3 * number);
    });
  }

  /** Leaves out the floors that lie over someone at `feet`, or between them and the `eye`. */
  uncover(feet, eye) {
    this.shown.set(this.chosen);
    if (!feet) return;
    const head = [feet[0], feet[1], feet[2] + SHOULDER_HEIGHT], overhead = [feet[0], feet[1], feet[2] + 1e3];
    for (let floor = 0; floor < this.floors.length; floor++) {
      if (this.#covers(floor, head, eye, 1.5) || this.#covers(floor, head, overhead, 0)) this.shown[floor] = 0;
    }
  }

  /** Whether a level that is shown lies between a point and the eye. */
  hides(point, eye) {
    return this.levels.some((floor) => this.shown[floor] && this.#covers(floor, point, eye, 0));
  }

  /** Whether the line from a point up to the eye passes through a floor, or within `margin` of it. */
  #covers(floor, point, eye, margin) {
    const dx = this.offset[3 * floor], dy = this.offset[3 * floor + 1];
    const over = (at) => this.spread * this.height(floor, at[0] - dx, at[1] - dy) + this.offset[3 * floor + 2] - at[2];
    const overPoint = over(point), overEye = over(eye);
    if (overPoint <= 0 || overEye >= 0 || this.liftOf[floor] >= 0) return false;
    const share = overPoint / (overPoint - overEye);
    const x = point[0] + share * (eye[0] - point[0]) - dx, y = point[1] + share * (eye[1] - point[1]) - dy;
    let inside = false;
    for (const ring of this.floors[floor].rings) {
      for (let k = 1; k < ring.length; k++) {
        const ax = ring[k - 1][0] - x, ay = ring[k - 1][1] - y, ex = ring[k][0] - x - ax, ey = ring[k][1] - y - ay;
        if (ay > 0 !== ay + ey > 0 && ax - (ay * ex) / ey > 0) inside = !inside;
        const along = margin && clamp(-(ax * ex + ay * ey) / (ex * ex + ey * ey), 0, 1);
        if (margin && Math.hypot(ax + along * ex, ay + along * ey) < margin) return true;
      }
    }
    return inside;
  }
}
