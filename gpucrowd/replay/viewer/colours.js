// People's colours, as rendering/colouring.py gives them to the videos. A colour is 0xBBGGRR.

const SAME_FLOOR = 1.5; // m in height

const packColour = ([red, green, blue]) => red | (green << 8) | (blue << 16);

class Colours {
  kind;
  #scene;
  #tables = {};
  #groupSize;
  #density;
  #counted = ""; // the moment that `#density` is of

  constructor(scene, kind) {
    this.#scene = scene;
    this.kind = kind;
    this.values = new Int32Array(scene.ids.length);
    this.#density = new Float32Array(scene.ids.length);
    for (const name of ["ramp", "groups", "exits"]) {
      this.#tables[name] = Int32Array.from(scene.palette[name], packColour);
    }
    this.#groupSize = new Int32Array(scene.group.reduce((most, group) => Math.max(most, group + 1), 0));
    for (const group of scene.group) this.#groupSize[group]++;
  }

  /** Fills `values`. While `hurried`, densities are counted only once between two frames. */
  paint(crowd, hurried) {
    const { palette, group } = this.#scene, { ramp, groups, exits } = this.#tables, { values } = this;
    const alone = packColour(palette.alone), last = ramp.length - 1, rows = crowd.count;
    const shade = (share) => ramp[clamp((last * share + 0.5) | 0, 0, last)];
    if (this.kind === "speed") {
      for (let row = 0; row < rows; row++) values[row] = shade(crowd.speed[row] / palette.topSpeed);
    } else if (this.kind === "density") {
      const moment = `${crowd.version} ${hurried || crowd.time}`;
      if (moment !== this.#counted) this.#countNeighbours(crowd, palette.densityRadius);
      this.#counted = moment;
      for (let row = 0; row < rows; row++) values[row] = shade(1 - this.#density[row] / palette.topDensity);
    } else if (this.kind === "exit") {
      for (let row = 0; row < rows; row++) values[row] = crowd.exit[row] < 0 ? alone : exits[crowd.exit[row]];
    } else {
      for (let row = 0; row < rows; row++) {
        const own = group[crowd.person[row]];
        values[row] = this.#groupSize[own] > 1 ? groups[own % groups.length] : alone;
      }
    }
  }

  /** People in the disc about each person, that one included, over its whole area. */
  #countNeighbours({ count: rows, x, y, z, floor }, radius) {
    const buckets = new Buckets(rows), density = this.#density, each = 1 / (Math.PI * radius ** 2);
    // Cells are two radii wide, so a disc meets four. Those side by side have keys side by side.
    const cell = (value) => Math.floor(value / (2 * radius));
    const key = (column, line) => (column + Math.imul(line, 7919)) & buckets.mask;
    const { start, items } = buckets.fill((add) => {
      for (let row = 0; row < rows; row++) if (floor[row] >= 0) add(key(cell(x[row]), cell(y[row])), row);
    });
    for (const row of items) {
      const px = x[row], py = y[row], pz = z[row], column = cell(px - radius), line = cell(py - radius);
      let near = 0;
      for (let k = 0; k < 4; k++) {
        const bucket = key(column + (k & 1), line + (k >> 1));
        for (let at = start[bucket], end = start[bucket + 1]; at < end; at++) {
          const other = items[at], dx = x[other] - px, dy = y[other] - py;
          near += (dx * dx + dy * dy <= radius * radius) & (Math.abs(z[other] - pz) < SAME_FLOOR);
        }
      }
      density[row] = near * each;
    }
  }
}
