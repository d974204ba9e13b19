// Everyone on the plan at one moment. Each has a row, and positions are local to the plan.
//
// Between two frames people move in a straight line, on the plane of their floor. Where that line
// would cross a wall, skip a floor or enter a moving car, they stay put and then jump, at half time.

const CAR_AT_REST = 0.05; // m between two frames

class Crowd {
  count = 0; // rows, which include those who have left since the earlier frame
  #scene;
  #layout;
  #walls;
  #block = null;
  #frame = -1;
  #jumpsKnown = false;

  constructor(scene, layout) {
    const most = scene.ids.length;
    this.#scene = scene;
    this.#layout = layout;
    this.#walls = new Walls(scene.walls, scene.wallFloor);
    for (const name of ["person", "exit", "floor", "fromFloor", "toFloor"]) this[name] = new Int32Array(most);
    const measures = ["x", "y", "z", "speed", "fromX", "fromY", "dx", "dy", "fromSpeed", "toSpeed", "leaves"];
    for (const name of measures) this[name] = new Float32Array(most);
    this.floorChange = new Float32Array(most); // the share of the move at which each changes floor
    this.jumps = new Uint8Array(most);
    this.rowOf = new Int32Array(most);
    this.version = 0; // it changes whenever the rows do
  }

  /** Moves everyone to `time`, which must be in `block`. Afterwards `floor` is −1 for those who have left. */
  moveTo(block, time) {
    const { times } = block, frame = Math.max(times.findLastIndex((each) => each <= time + 1e-6), 0);
    const next = Math.min(frame + 1, times.length - 1);
    if (block !== this.#block || frame !== this.#frame) this.#loadInterval(block, frame, next);
    this.interval = times[next] - times[frame];
    const elapsed = clamp(time - times[frame], 0, this.interval), share = elapsed > 1e-6 ? elapsed / this.interval : 0;
    if (share && !this.#jumpsKnown) this.#findJumps(block.cars[frame], block.cars[next]);
    this.time = time;
    this.cars = block.cars[frame].map((height, lift) => height + share * (block.cars[next][lift] - height));
    const gone = this.#place(share, elapsed);
    this.out = block.out[frame] + gone;
    this.present = this.count - gone;
  }

  /** Someone's row, or −1 while they are not on the plan. */
  find(person) {
    const row = this.rowOf[person];
    return row >= 0 && this.floor[row] >= 0 ? row : -1;
  }

  /** The floor with which a row is drawn: its own or, in a lift car, the level of the nearest door. */
  host(row) {
    const lift = this.#layout.liftOf[this.floor[row]];
    return lift < 0 ? this.floor[row] : this.#layout.host(lift, this.z[row]);
  }

  feet(row) {
    return this.#layout.place(this.host(row), this.x[row], this.y[row], this.z[row]);
  }

  /** Everyone on the plan as a list of objects, in the scene's coordinates. */
  list() {
    const { ids, origin, floors } = this.#scene, { person, x, y, z, floor } = this, people = [];
    for (let row = 0; row < this.count; row++) {
      if (floor[row] < 0) continue;
      const place = { x: x[row] + origin[0], y: y[row] + origin[1], z: z[row] };
      people.push({ id: ids[person[row]], ...place, level: floors[floor[row]].name });
    }
    return people;
  }

  /** Fills the rows with each person's move from one frame to the next. */
  #loadInterval(block, frame, next) {
    const { step, speedStep } = this.#scene, { x, y, floor, speed, person, exit, leaves } = block;
    const people = person.length, began = block.times[frame];
    let row = 0;
    this.rowOf.fill(-1);
    for (let i = 0, a = frame * people, b = next * people; i < people; i++, a++, b++) {
      if (!floor[a]) continue;
      const stays = floor[b] > 0;
      this.rowOf[(this.person[row] = person[i])] = row;
      this.exit[row] = exit[i] - 1;
      this.fromFloor[row] = floor[a] - 1;
      this.toFloor[row] = floor[stays ? b : a] - 1;
      this.fromX[row] = x[a] * step;
      this.fromY[row] = y[a] * step;
      this.dx[row] = (x[b] - x[a]) * step;
      this.dy[row] = (y[b] - y[a]) * step;
      this.fromSpeed[row] = speed[a] * speedStep;
      this.toSpeed[row] = speed[stays ? b : a] * speedStep;
      this.leaves[row++] = stays ? 0 : Math.max(leaves[i] - began, 1e-5);
    }
    this.count = row;
    this.floorChange.fill(1);
    this.version++;
    this.#block = block;
    this.#frame = frame;
    this.#jumpsKnown = false;
  }

  /** Finds who jumps, and the share of the way at which each changes floor. */
  #findJumps(cars, nextCars) {
    const layout = this.#layout, walls = this.#walls;
    const { fromFloor, toFloor, fromX, fromY, dx, dy, floorChange, jumps } = this;
    for (let row = 0; row < this.count; row++) {
      const from = fromFloor[row], to = toFloor[row];
      const x0 = fromX[row], y0 = fromY[row], x1 = x0 + dx[row], y1 = y0 + dy[row];
      let jump = (x0 !== x1 || y0 !== y1) && walls.cross(from, x0, y0, x1, y1);
      floorChange[row] = 0.5;
      if (from !== to) {
        const lift = Math.max(layout.liftOf[from], layout.liftOf[to]);
        jump ||= !layout.floors[from].meets.includes(to) || walls.cross(to, x0, y0, x1, y1);
        if (lift >= 0) {
          jump ||= Math.abs(nextCars[lift] - cars[lift]) > CAR_AT_REST;
        } else if (!jump) { // the two planes meet at the seam
          const before = layout.height(to, x0, y0) - layout.height(from, x0, y0);
          const after = layout.height(to, x1, y1) - layout.height(from, x1, y1);
          if (before !== after) floorChange[row] = clamp(before / (before - after), 1e-6, 1);
        }
      }
      jumps[row] = jump;
    }
    this.#jumpsKnown = true;
  }

  /** Places everyone at this share of the interval, and returns how many have left in it. */
  #place(share, elapsed) {
    const { planes, liftOf } = this.#layout, { x, y, z, floor, speed, leaves, jumps, floorChange, cars } = this;
    const { fromX, fromY, dx, dy, fromFloor, toFloor, fromSpeed, toSpeed } = this;
    let gone = 0;
    for (let row = 0; row < this.count; row++) {
      let way = leaves[row] ? elapsed / leaves[row] : share;
      if (leaves[row] && way >= 1) {
        floor[row] = -1;
        gone++;
        continue;
      }
      if (jumps[row]) way = share < 0.5 || leaves[row] ? 0 : 1;
      const on = (floor[row] = way < floorChange[row] ? fromFloor[row] : toFloor[row]);
      const px = (x[row] = fromX[row] + way * dx[row]), py = (y[row] = fromY[row] + way * dy[row]);
      z[row] = liftOf[on] < 0 ? planes[3 * on] + planes[3 * on + 1] * px + planes[3 * on + 2] * py : cars[liftOf[on]];
      speed[row] = fromSpeed[row] + share * (toSpeed[row] - fromSpeed[row]);
    }
    return gone;
  }
}
