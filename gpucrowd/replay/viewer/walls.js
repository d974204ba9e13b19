// Whether a straight line crosses a wall, so that nobody is drawn walking through one.

const WALL_CELL = 1; // m

/** Items listed under the hashes of their cells. Two cells may share a list. */
class SpatialHash {
  constructor(items) {
    this.mask = 2 ** Math.ceil(Math.log2(2 * items + 2)) - 1;
    this.start = new Int32Array(this.mask + 3);
  }

  key(column, row, layer) {
    return (Math.imul(column, 73856093) ^ Math.imul(row, 19349663) ^ Math.imul(layer, 83492791)) & this.mask;
  }

  /** `each(add)` must call `add(key, item)` for every entry. It is called twice. */
  fill(each) {
    const start = this.start;
    each((key) => start[key + 2]++);
    for (let key = 2; key < start.length; key++) start[key] += start[key - 1];
    const items = (this.items = new Int32Array(start.at(-1)));
    each((key, item) => (items[start[key + 1]++] = item));
    return this;
  }
}

class Walls {
  #ends; // x0, y0, x1, y1 of each
  #floor;
  #buckets;

  constructor(ends, floor) {
    this.#ends = ends;
    this.#floor = floor;
    let entries = 0;
    this.#eachCell(() => entries++);
    const buckets = (this.#buckets = new SpatialHash(entries));
    buckets.fill((add) => this.#eachCell((column, row, wall) => add(buckets.key(column, row, floor[wall]), wall)));
  }

  #eachCell(visit) {
    for (let wall = 0; wall < this.#floor.length; wall++) {
      const [x0, y0, x1, y1] = this.#ends.subarray(4 * wall, 4 * wall + 4).map((each) => each / WALL_CELL);
      const [left, right] = [Math.min(x0, x1), Math.max(x0, x1)];
      for (let column = Math.floor(left); column <= right; column++) {
        const heights = [Math.max(column, left), Math.min(column + 1, right)].map(
          (x, end) => y0 + (y1 - y0) * (x0 === x1 ? end : (x - x0) / (x1 - x0)),
        );
        const top = Math.max(...heights);
        for (let row = Math.floor(Math.min(...heights)); row <= top; row++) visit(column, row, wall);
      }
    }
  }

  cross(floor, x0, y0, x1, y1) {
    const ends = this.#ends, buckets = this.#buckets, { start, items } = buckets, dx = x1 - x0, dy = y1 - y0;
    const right = Math.max(x0, x1) / WALL_CELL, top = Math.max(y0, y1) / WALL_CELL;
    for (let column = Math.floor(Math.min(x0, x1) / WALL_CELL); column <= right; column++) {
      for (let row = Math.floor(Math.min(y0, y1) / WALL_CELL); row <= top; row++) {
        const key = buckets.key(column, row, floor);
        for (let at = start[key]; at < start[key + 1]; at++) {
          const wall = items[at];
          const ax = ends[4 * wall] - x0, ay = ends[4 * wall + 1] - y0;
          const bx = ends[4 * wall + 2] - x0, by = ends[4 * wall + 3] - y0;
          // Two segments cross if each has its ends on opposite sides of the other.
          if ((dx * ay - dy * ax) * (dx * by - dy * bx) > 0 || this.#floor[wall] !== floor) continue;
          if ((ax * by - ay * bx) * ((ax - dx) * (by - dy) - (ay - dy) * (bx - dx)) < 0) return true;
        }
      }
    }
    return false;
  }
}
