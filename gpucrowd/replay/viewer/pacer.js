// Makes one picture at a time, at the browser's pace. Each serves all who have asked for one meanwhile.

const AT_REST = 200; // ms without a move, after which the picture's edges are smoothed
const RETRY = 1000; // ms after a failure

class Pacer {
  stopped = false;
  #draw;
  #isRough;
  #fail;
  #waiting = [];
  #busy = false;
  #timer = 0;

  /** `draw()` is async, and `fail(error)` hears if it throws. While `isRough()`, a rest brings another picture. */
  constructor(draw, isRough, fail) {
    this.#draw = draw;
    this.#isRough = isRough;
    this.#fail = fail;
  }

  /** The promise is kept once a picture that was begun after this call is done. */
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
        await new Promise((resume) => setTimeout(resume, RETRY));
      }
    }
    this.#busy = false;
    if (this.#isRough()) this.#timer = setTimeout(() => this.request(), AT_REST);
  }
}
