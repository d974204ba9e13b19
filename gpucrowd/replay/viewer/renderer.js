// Draws the picture. WebGL draws the building and the figures into a layer, which is read back and kept
// for as long as neither moves. The dots go into a copy of it, and that is put on the canvas.
// So a large crowd plays without any work for WebGL, which may be running in software.

// While the layer moves, its quality depends on how long it took the last time. It is smoothed (antialiased) if that
// takes under QUICK_MS. If even a plain layer takes longer, the building is drawn as a draft. A view with figures has
// no draft, so past SLOW_MS it gets half the pixels each way.
const QUICK_MS = 25;
const SLOW_MS = 100;
const MAX_PIXELS = 2.4e6;
const NOTHING = [0, 0, 0, 0];

class Renderer {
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
    this.visible = new VisiblePeople(scene.wheelchair);
  }

  /** Returns whether the layer has changed. If it has not and the view is `atRest`, it is drawn at full quality. */
  draw(layout, crowd, colours, frustum, atRest) {
    const { visible } = this, batches = this.#building.batches(layout, crowd, colours.kind === "exit", frustum);
    visible.update(crowd, layout, frustum);
    const hasDots = visible.count > visible.figures, took = this.#took;
    const people = visible.figures && [crowd.version, crowd.time, colours.kind, layout.shown.join("")];
    const wanted = JSON.stringify([batches, frustum, people, hasDots, devicePixelRatio]);
    const moved = wanted !== this.#drawn;
    const isDue = moved || (atRest && !this.isFinal);
    if (isDue) {
      this.isFinal = !moved || took.smooth < QUICK_MS;
      this.#isDraft = !this.isFinal && took.plain > QUICK_MS && this.#building.hasDraft && !visible.figures;
      const isCoarse = !this.isFinal && took.plain > SLOW_MS && visible.figures > 0;
      this.#resize(frustum, isCoarse ? 0.5 : 1);
      const drawFigures = () => this.#figures.draw(visible, colours.values, frustum, crowd);
      const paint = () => this.#paint(batches, frustum, drawFigures);
      if (this.#isDraft) this.#beginDraft(batches, frustum);
      else this.#drawLayer(paint, isCoarse ? 4 : 1);
      this.#drawn = wanted;
    }
    const picture = this.#picture, layer = this.#layer;
    if (this.#isDraft) { // WebGL draws it while the script draws the dots
      picture.nearness.fill(0);
      drawDots(picture, visible, colours.values, frustum);
      if (isDue) this.#read(0, layer.pixels);
      this.#building.compositeDraft(layer.pixels, picture);
    } else {
      picture.pixels.set(layer.pixels);
      if (hasDots) picture.nearness.set(layer.nearness);
      drawDots(picture, visible, colours.values, frustum);
    }
    this.#canvas.getContext("2d", { alpha: false, willReadFrequently: true }).putImageData(picture.image, 0, 0);
    return moved;
  }

  #beginDraft(batches, frustum) {
    this.#clear(this.#plain, [NOTHING]);
    this.#building.draw(batches, frustum, true);
    this.#gl.flush();
  }

  /** Draws the layer and times it. The time is multiplied by `times`, to stand for a layer of full size. */
  #drawLayer(paint, times) {
    const gl = this.#gl, plain = this.#plain, fine = this.#fine, began = performance.now();
    this.#clear(plain, [this.#sky, NOTHING]);
    paint();
    if (this.visible.count > this.visible.figures) this.#read(1, this.#layer.nearness);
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

  /** Binds and clears a framebuffer, with one output for each of the `colours`. */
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
  #paint(batches, frustum, drawFigures) {
    const gl = this.#gl, glass = batches.filter((each) => each.glass);
    this.#building.draw(batches.filter((each) => !each.glass), frustum, false);
    drawFigures();
    if (!glass.length) return;
    gl.drawBuffers([gl.COLOR_ATTACHMENT0]);
    gl.enable(gl.BLEND);
    gl.blendFuncSeparate(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA, gl.ZERO, gl.ONE);
    gl.depthMask(false);
    this.#building.draw(glass, frustum, false);
    gl.depthMask(true);
    gl.disable(gl.BLEND);
  }

  #resize(frustum, share) {
    const gl = this.#gl;
    const widest = gl.getParameter(gl.MAX_RENDERBUFFER_SIZE) / 2 / Math.max(frustum.width, frustum.height);
    const ratio = share * Math.min(devicePixelRatio, 2, widest, Math.sqrt(MAX_PIXELS / frustum.width / frustum.height));
    const [width, height] = [frustum.width, frustum.height].map((side) => Math.max(Math.floor(side * ratio), 1));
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
