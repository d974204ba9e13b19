// The picture. The building is drawn into a layer that is kept until it or the camera moves.

const FIGURE_SCALE = 9; // CSS pixels a metre, from which a person is a figure and not a dot
const MOST_FIGURES = 3000; // with more than this in sight, the furthest stay dots
const PICK = 14; // CSS pixels within which a click finds someone

/** Those in the picture: their feet in CSS pixels and in metres towards the camera, and pixels a metre. */
class Sight {
  count = 0;

  constructor(wheelchair) {
    this.wheelchair = wheelchair;
    this.row = new Int32Array(wheelchair.length);
    this.seated = new Uint8Array(wheelchair.length);
    for (const name of ["x", "y", "towards", "scale"]) this[name] = new Float32Array(wheelchair.length);
  }

  take(crowd, site, { axes, target, span, width, height, perspective, near }) {
    const [[rx, ry], [ux, uy, uz], [bx, by, bz]] = axes, [tx, ty, tz] = target;
    const { offset, spread, shown, chosen, liftOf } = site, { x, y, z, floor } = crowd;
    let count = 0;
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
    }
    this.count = count;
    this.upright = uz;
  }

  /** The scale from which people are figures. */
  get limit() {
    const large = this.scale.subarray(0, this.count).filter((scale) => scale >= FIGURE_SCALE);
    return large.length > MOST_FIGURES ? large.sort().at(-MOST_FIGURES) * 1.0001 : FIGURE_SCALE;
  }

  /** The one who is drawn at a pixel, or else the nearest to it; −1 for nobody. */
  at(x, y, reach, isHidden = () => false) {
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

class Stage {
  isSmooth = false; // whether the building's edges are
  #gl;
  #sky;
  #building;
  #dots;
  #figures;
  #layer = null;
  #drawn = ""; // what the layer shows

  constructor(gl, scene) {
    this.#gl = gl;
    this.#sky = scene.palette.sky.map((each) => each / 255);
    this.#building = new Building(gl, scene);
    this.#dots = new Dots(gl);
    this.#figures = new Figures(gl, scene.ids.length);
    this.sight = new Sight(scene.wheelchair);
  }

  /** Returns whether the building has moved. If it has not, `smooth` asks for its edges to be smoothed. */
  draw(site, crowd, colours, lens, smooth) {
    const gl = this.#gl, stretches = this.#building.stretches(site, crowd, colours.kind === "exit");
    this.#resize(lens);
    const wanted = JSON.stringify([stretches, lens]), moved = wanted !== this.#drawn;
    if (moved) this.#drawBuilding(this.#layer.plain, stretches, lens);
    if (!moved && smooth && !this.isSmooth) this.#smooth(stretches, lens);
    this.isSmooth = !moved && (smooth || this.isSmooth);
    this.#drawn = wanted;
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    this.sight.take(crowd, site, lens);
    const limit = this.sight.limit;
    this.#dots.draw(this.sight, limit, colours.values, lens);
    this.#figures.draw(this.sight, limit, colours.values, lens, crowd);
    return moved;
  }

  #drawBuilding(framebuffer, stretches, lens) {
    const gl = this.#gl;
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.clearColor(...this.#sky, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    this.#building.draw(stretches, lens);
  }

  #smooth(stretches, lens) {
    const gl = this.#gl, { plain, sampled, width, height } = this.#layer;
    this.#drawBuilding(sampled, stretches, lens);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, plain);
    gl.blitFramebuffer(0, 0, width, height, 0, 0, width, height, gl.COLOR_BUFFER_BIT, gl.NEAREST);
  }

  #resize(lens) {
    const gl = this.#gl, ratio = Math.min(devicePixelRatio, 2, 2560 / Math.max(lens.width, lens.height));
    const [width, height] = [lens.width, lens.height].map((side) => Math.max(Math.round(side * ratio), 1));
    if (width === this.#layer?.width && height === this.#layer.height) return;
    this.#layer?.free();
    Object.assign(gl.canvas, { width, height });
    gl.viewport(0, 0, width, height);
    const plain = gl.createFramebuffer(), sampled = gl.createFramebuffer();
    const made = [[UNITS.colour, gl.RGBA8, gl.COLOR_ATTACHMENT0], [UNITS.depth, gl.DEPTH_COMPONENT32F, gl.DEPTH_ATTACHMENT]].map(
      ([unit, format, attachment]) => {
        const texture = makeTexture(gl, unit, format, width, height), samples = gl.createRenderbuffer();
        gl.bindFramebuffer(gl.FRAMEBUFFER, plain);
        gl.framebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, texture, 0);
        gl.bindRenderbuffer(gl.RENDERBUFFER, samples);
        gl.renderbufferStorageMultisample(gl.RENDERBUFFER, 4, format, width, height);
        gl.bindFramebuffer(gl.FRAMEBUFFER, sampled);
        gl.framebufferRenderbuffer(gl.FRAMEBUFFER, attachment, gl.RENDERBUFFER, samples);
        return [texture, samples];
      },
    );
    const free = () => {
      for (const each of [plain, sampled]) gl.deleteFramebuffer(each);
      for (const [texture, samples] of made) {
        gl.deleteTexture(texture);
        gl.deleteRenderbuffer(samples);
      }
    };
    this.#layer = { plain, sampled, width, height, free };
    this.#dots.resize(width, height);
    this.#drawn = "";
  }
}
