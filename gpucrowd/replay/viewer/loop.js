// Draws one picture at a time, on the browser's animation frames. One picture answers all the requests before it.

const AT_REST_MS = 200; // after this long without a move, the picture is drawn again at full quality
const RETRY_MS = 1000; // the wait after a failure

class RenderLoop {
  stopped = false;
  #draw;
  #isRough;
  #fail;
  #waiting = [];
  #busy = false;
  #timer = 0;

  /** `draw()` is async, and `fail(error)` is called if it throws. While `isRough()`, a pause brings a redraw. */
  constructor(draw, isRough, fail) {
    this.#draw = draw;
    this.#isRough = isRough;
    this.#fail = fail;
  }

  /** The promise resolves once a picture that was begun after this call is done. */
  request() {
    if (this.stopped) return Promise.resolve();
    const done = new Promise((resolve) => this.#waiting.push(resolve));
    if (!this.#busy) this.#work();
    return done;
  }

  stop() {
    this.stopped = true;
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  async #work() {
    this.#busy = true;
    clearTimeout(this.#timer);
    while (this.#waiting.length) {
      await new Promise(requestAnimationFrame);
      const served = this.#waiting.length;
      try {
        if (served) await this.#draw();
        for (const resolve of this.#waiting.splice(0, served)) resolve();
      } catch (error) {
        this.#fail(error);
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
      }
    }
    this.#busy = false;
    if (this.#isRough()) this.#timer = setTimeout(() => this.request(), AT_REST_MS);
  }
}
