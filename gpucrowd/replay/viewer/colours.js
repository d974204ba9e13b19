// People's colours, as rendering/colouring.py gives them to the videos. A colour is 0xBBGGRR.

const SAME_FLOOR = 1.5; // m in height

const packColour = ([red, green, blue]) => red | (green << 8) | (blue << 16);

class Colours {
  kind;
  #scene;
  #tables = {};
  #groupSize;
  #density;
  #counted = ""; // identifies the time for which `#density` was counted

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

  /** Fills `values` with each row's colour. While `playing`, densities are counted only once for each frame. */
  paint(crowd, playing) {
    const { palette, group } = this.#scene, { ramp, groups, exits } = this.#tables, { values } = this;
    const alone = packColour(palette.alone), last = ramp.length - 1, rows = crowd.count;
    const shade = (share) => ramp[clamp((last * share + 0.5) | 0, 0, last)];
    if (this.kind === "speed") {
      for (let row = 0; row < rows; row++) values[row] = shade(crowd.speed[row] / palette.topSpeed);
    } else if (this.kind === "density") {
      const moment = `${crowd.version} ${playing || crowd.time}`;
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

  /** Counts the people per m² in the disc round each person, who counts too. */
  #countNeighbours({ count: rows, x, y, z, floor }, radius) {
    const buckets = new SpatialHash(rows), density = this.#density, each = 1 / (Math.PI * radius ** 2);
    // Cells are two radii wide, so a disc meets four. Neighbouring cells in a row have consecutive keys.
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
