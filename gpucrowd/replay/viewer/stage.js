// The picture. WebGL draws the building and the figures into a layer, which is read back and kept
// for as long as neither moves. The dots go into a copy of it, and that is put on the canvas.
// So a large crowd plays without any work for WebGL, which may be running in software.

// A layer that moves is smoothed if that takes under QUICK. If even a plain one takes longer, the building
// is a draft. A close-up has no draft, so past SLOW it gets half the pixels each way while it moves.
const QUICK = 25; // ms
const SLOW = 100;
const MOST_PIXELS = 2.4e6;
const NOTHING = [0, 0, 0, 0];

class Stage {
  isFinal = false; // whether the layer is as good as it will get
  #gl;
  #canvas;
  #sky;
  #building;
  #figures;
  #plain = null; // framebuffers: of the picture's size, and twice as wide and high
  #fine = null;
  #layer;
  #picture;
  #drawn = ""; // what the layer shows
  #isDraft = false;
  #took = { plain: 0, smooth: Infinity }; // ms, the last time

  constructor(gl, canvas, scene) {
    this.#gl = gl;
    this.#canvas = canvas;
    this.#sky = [...scene.palette.sky.map((each) => each / 255), 1];
    this.#building = new Building(gl, scene);
    this.#figures = new Figures(gl, scene.ids.length);
    this.sight = new Sight(scene.wheelchair);
  }

  /** Returns whether the layer has changed. If it has not, `atRest` has it smoothed. */
  draw(site, crowd, colours, lens, atRest) {
    const { sight } = this, stretches = this.#building.stretches(site, crowd, colours.kind === "exit", lens);
    sight.take(crowd, site, lens);
    const hasDots = sight.count > sight.figures, took = this.#took;
    const people = sight.figures && [crowd.version, crowd.time, colours.kind, site.shown.join("")];
    const wanted = JSON.stringify([stretches, lens, people, hasDots, devicePixelRatio]), moved = wanted !== this.#drawn;
    const isDue = moved || (atRest && !this.isFinal);
    if (isDue) {
      this.isFinal = !moved || took.smooth < QUICK;
      this.#isDraft = !this.isFinal && took.plain > QUICK && this.#building.hasDraft && !sight.figures;
      const isCoarse = !this.isFinal && took.plain > SLOW && sight.figures > 0;
      this.#resize(lens, isCoarse ? 0.5 : 1);
      const paint = () => this.#paint(stretches, lens, () => this.#figures.draw(sight, colours.values, lens, crowd));
      if (this.#isDraft) this.#beginDraft(stretches, lens);
      else this.#drawLayer(paint, isCoarse ? 4 : 1);
      this.#drawn = wanted;
    }
    const picture = this.#picture, layer = this.#layer;
    if (this.#isDraft) { // WebGL draws it while the dots are stamped
      picture.nearness.fill(0);
      stampDots(picture, sight, colours.values, lens);
      if (isDue) this.#read(0, layer.pixels);
      this.#building.develop(layer.pixels, picture);
    } else {
      picture.pixels.set(layer.pixels);
      if (hasDots) picture.nearness.set(layer.nearness);
      stampDots(picture, sight, colours.values, lens);
    }
    this.#canvas.getContext("2d", { alpha: false, willReadFrequently: true }).putImageData(picture.image, 0, 0);
    return moved;
  }

  #beginDraft(stretches, lens) {
    this.#clear(this.#plain, [NOTHING]);
    this.#building.draw(stretches, lens, true);
    this.#gl.flush();
  }

  /** The whole picture has `times` as many pixels. */
  #drawLayer(paint, times) {
    const gl = this.#gl, plain = this.#plain, fine = this.#fine, began = performance.now();
    this.#clear(plain, [this.#sky, NOTHING]);
    paint();
    if (this.sight.count > this.sight.figures) this.#read(1, this.#layer.nearness);
    this.#read(0, this.#layer.pixels);
    this.#took.plain = times * (performance.now() - began);
    if (!this.isFinal) return;
    this.#clear(fine, [this.#sky]);
    paint();
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, plain.framebuffer);
    gl.drawBuffers([gl.COLOR_ATTACHMENT0]);
    gl.blitFramebuffer(0, 0, fine.width, fine.height, 0, 0, plain.width, plain.height, gl.COLOR_BUFFER_BIT, gl.LINEAR);
    this.#read(0, this.#layer.pixels);
    this.#took.smooth = performance.now() - began;
  }

  /** Drawing then goes to as many outputs as there are colours. */
  #clear({ framebuffer, attachments, width, height }, colours) {
    const gl = this.#gl;
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.viewport(0, 0, width, height);
    gl.drawBuffers(attachments.slice(0, colours.length));
    colours.forEach((colour, output) => gl.clearBufferfv(gl.COLOR, output, colour));
    gl.clear(gl.DEPTH_BUFFER_BIT);
    gl.enable(gl.DEPTH_TEST);
  }

  #read(output, values) {
    const gl = this.#gl, { framebuffer, attachments, width, height } = this.#plain;
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.readBuffer(attachments[output]);
    gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(values.buffer));
  }

  /** Glass comes last, and hides nothing. */
  #paint(stretches, lens, drawFigures) {
    const gl = this.#gl, glass = stretches.filter((each) => each.glass);
    this.#building.draw(stretches.filter((each) => !each.glass), lens, false);
    drawFigures();
    if (!glass.length) return;
    gl.drawBuffers([gl.COLOR_ATTACHMENT0]);
    gl.enable(gl.BLEND);
    gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ZERO, gl.ONE);
    gl.depthMask(false);
    this.#building.draw(glass, lens, false);
    gl.depthMask(true);
    gl.disable(gl.BLEND);
  }

  #resize(lens, share) {
    const gl = this.#gl, widest = gl.getParameter(gl.MAX_RENDERBUFFER_SIZE) / 2 / Math.max(lens.width, lens.height);
    const ratio = share * Math.min(devicePixelRatio, 2, widest, Math.sqrt(MOST_PIXELS / lens.width / lens.height));
    const [width, height] = [lens.width, lens.height].map((side) => Math.max(Math.floor(side * ratio), 1));
    if (width === this.#plain?.width && height === this.#plain.height) return;
    this.#plain?.free();
    this.#fine?.free();
    this.#plain = makeFramebuffer(gl, 2, width, height);
    this.#fine = makeFramebuffer(gl, 1, 2 * width, 2 * height);
    Object.assign(this.#canvas, { width, height });
    const image = new ImageData(width, height), blank = () => new Int32Array(width * height);
    this.#layer = { pixels: blank(), nearness: blank() };
    this.#picture = { image, pixels: new Int32Array(image.data.buffer), nearness: blank(), width, height };
  }
}
