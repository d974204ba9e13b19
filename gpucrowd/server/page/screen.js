// The view of the chosen run: the WebGL viewer, or the server's pictures where that cannot run.

import { $ } from "./api.js";
import { drawCurve } from "./curve.js";
import { Live } from "./live.js";
import { Pictures } from "./pictures.js";

export class Screen {
  #job = null;
  #view;

  constructor() {
    const say = (text) => this.say(text);
    const pictures = () => new Pictures(say, () => this.#drawCurve());
    const giveUp = (error) => {
      $("no-webgl").textContent = `The 3D viewer failed, so the server draws pictures instead. ${error.message}`;
      this.#view = pictures();
      this.show(this.#job);
    };
    this.#view = GpucrowdViewer.supported() ? new Live(say, giveUp) : pictures();
  }

  /** Takes a job's newest info, or null. */
  show(job) {
    this.#job = job?.summary ? job : null;
    this.#view.show(this.#job);
    this.#drawCurve();
  }

  /** Puts a message over the view, or with "" takes it away. */
  say(text) {
    if ($("waiting").textContent !== text) $("waiting").textContent = text;
    $("waiting").hidden = !text;
  }

  /** Draws the curve. Its time is marked only for the server's pictures, as the viewer has a curve of its own. */
  #drawCurve() {
    if (this.#job) drawCurve($("curve"), this.#job.curve, this.#job.summary, this.#view.time ?? 0);
  }
}
