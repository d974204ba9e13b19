// Who is in the picture, and where.


const FIGURE_SCALE = 9; // CSS pixels a metre, from which a person is a figure and not a dot
const MOST_FIGURES = 3000; // with more than this in sight, the furthest stay dots

/** Those in the picture: their feet in CSS pixels and in metres towards the camera, and pixels a metre. */
class Sight {
  count = 0;
  figures = 0; // how many have a scale of `limit` or more
  limit = FIGURE_SCALE;

  constructor(wheelchair) {
    this.wheelchair = wheelchair;
    this.row = new Int32Array(wheelchair.length);
    this.seated = new Uint8Array(wheelchair.length);
    for (const name of ["x", "y", "towards", "scale"]) this[name] = new Float32Array(wheelchair.length);
  }

  take(crowd, site, { axes, target, span, width, height, perspective, near }) {
    const [[rx, ry], [ux, uy, uz], [bx, by, bz]] = axes, [tx, ty, tz] = target;
    const { offset, spread, shown, chosen, liftOf } = site, { x, y, z, floor } = crowd;
    let count = 0, figures = 0;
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
      this.scale[count] = scale;
      if (this.scale[count++] >= FIGURE_SCALE) figures++;
    }
    Object.assign(this, { count, figures, limit: FIGURE_SCALE, upright: uz });
    if (figures <= MOST_FIGURES) return;
    const large = this.scale.subarray(0, count).filter((scale) => scale >= FIGURE_SCALE).sort();
    this.limit = large.at(-MOST_FIGURES - 1) * 1.0001;
    this.figures = large.filter((scale) => scale >= this.limit).length;
  }

  /** The one who is drawn at a pixel, or else the nearest to it; −1 for nobody. */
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
