// Who is in the picture, and where.

// A person's "scale" is the CSS pixels per metre where they stand. If there are few people and their mean scale is at
// least `mean`, everyone from `farOff` up is a figure. Otherwise only those from `closeBy` up are. The rest are dots.
const MAX_FIGURES = 3000;
const FIGURE_SCALES = { mean: 8, farOff: 4, closeBy: 24 };

/** Each person in the picture: their feet's `x` and `y` in CSS pixels, metres `towards` the camera, and `scale`. */
class VisiblePeople {
  count = 0;
  figures = 0; // how many have a scale of `limit` or more
  limit = Infinity;

  constructor(wheelchair) {
    this.wheelchair = wheelchair;
    this.row = new Int32Array(wheelchair.length);
    this.seated = new Uint8Array(wheelchair.length);
    for (const name of ["x", "y", "towards", "scale"]) this[name] = new Float32Array(wheelchair.length);
  }

  update(crowd, layout, { axes, target, span, width, height, perspective, near }) {
    const [[rx, ry], [ux, uy, uz], [bx, by, bz]] = axes, [tx, ty, tz] = target;
    const { offset, spread, shown, chosen, liftOf } = layout, { x, y, z, floor } = crowd;
    let count = 0, sum = 0, largest = 0;
    for (let row = 0; row < crowd.count; row++) {
      if (floor[row] < 0) continue;
      const riding = liftOf[floor[row]] >= 0, on = riding ? crowd.host(row) : floor[row];
      if (!(riding ? chosen : shown)[on]) continue;
      const px = x[row] + offset[3 * on] - tx, py = y[row] + offset[3 * on + 1] - ty;
      const pz = spread * z[row] + offset[3 * on + 2] - tz, towards = bx * px + by * py + bz * pz;
      const scale = height / span / (1 - towards * perspective);
      const right = (rx * px + ry * py) * scale, up = (ux * px + uy * py + uz * pz) * scale;
      if (towards > near || Math.abs(right) > width / 2 + scale || Math.abs(up) > height / 2 + 2 * scale) continue;
      this.row[count] = row;
      this.seated[count] = this.wheelchair[crowd.person[row]];
      this.x[count] = width / 2 + right;
      this.y[count] = height / 2 - up;
      this.towards[count] = towards;
      this.scale[count++] = scale;
      sum += scale;
      if (scale > largest) largest = scale;
    }
    const { mean, farOff, closeBy } = FIGURE_SCALES;
    const least = count <= MAX_FIGURES && sum >= mean * count ? farOff : closeBy;
    const large = this.scale.subarray(0, largest < least ? 0 : count).filter((scale) => scale >= least).sort();
    const limit = large.length > MAX_FIGURES ? large.at(-MAX_FIGURES - 1) * 1.0001 : (large[0] ?? Infinity);
    Object.assign(this, { count, limit, figures: large.filter((scale) => scale >= limit).length, upright: uz });
  }

  /** The index of whoever is drawn at a pixel, or else nearest to it within `reach`; −1 for nobody. */
  at(x, y, reach, isHidden) {
    let best = -1, least = reach;
    for (let i = 0; i < this.count; i++) {
      const tall = BODY.height * this.upright * this.scale[i];
      const along = y - clamp(y, this.y[i] - tall, this.y[i]);
      const gap = Math.max(Math.hypot(x - this.x[i], along) - (BODY.width / 2) * this.scale[i], 0);
      if ((gap < least || (gap === least && this.towards[i] > this.towards[best])) && !isHidden(this.row[i])) {
        [best, least] = [i, gap];
      }
    }
    return best;
  }
}
