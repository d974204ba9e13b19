// The view with WebGL: the replay's viewer, fed from the run file while that is being written.

import { $, BUSY, backOff, element, firstColour, request, sleep } from "./api.js";

export class Live {
  #showing = null;
  #say;
  #giveUp;

  /** `say(text)` puts a message over the view. `giveUp(error)` is called if the viewer cannot run. */
  constructor(say, giveUp) {
    this.#say = say;
    this.#giveUp = giveUp;
  }

  /** Takes the newest info of a job that has people, or null. */
  show(job) {
    if (job?.id !== this.#showing?.job.id) {
      this.#close();
      if (job) this.#open(job);
    }
    if (job) this.#showing.job = job;
  }

  #close() {
    this.#showing?.viewer?.destroy();
    this.#showing?.host.remove();
    this.#showing = null;
  }

  async #open(job) {
    const host = element("div", { className: "viewer-host" });
    const showing = (this.#showing = { job, host, viewer: null, failing: new Set() });
    const part = (path, kind) => this.#fetch(showing, `page/jobs/${job.id}/${path}`, kind);
    const source = {
      scene: () => part("scene", "json"),
      progress: async () => {
        // At the end of an interrupted run the viewer waits for more, which only a busy job will bring.
        const busy = BUSY.includes(showing.job.status), progress = await part("progress", "json");
        return progress.status === "interrupted" && !busy ? { ...progress, status: "stopped" } : progress;
      },
      block: (index) => part(`blocks/${index}`, "arrayBuffer"),
    };
    $("screen").prepend(host);
    this.#say("Loading the run…");
    try {
      const colour = firstColour(job);
      showing.viewer = await GpucrowdViewer.create(host, source, { colour, live: true });
      if (showing !== this.#showing) return showing.viewer.destroy();
      this.#say("");
      await this.#keepUp(showing);
    } catch (error) {
      if (showing !== this.#showing) return;
      this.#close();
      this.#giveUp(error);
    }
  }

  async #keepUp(showing) {
    for (let seen = null; showing === this.#showing; await sleep(0.3)) {
      const { job, viewer } = showing, growing = BUSY.includes(job.status);
      if (job === seen) continue; // a large run reports seldom, so it is refreshed seldom too
      await viewer.refresh();
      if (growing && !BUSY.includes(seen?.status)) viewer.play(true);
      seen = job;
    }
  }

  /** Tries until it has the answer, or another run is chosen. Meanwhile the view says what is wrong. */
  async #fetch(showing, address, kind) {
    for (let failures = 0; showing === this.#showing; await sleep(backOff(++failures))) {
      try {
        const { body } = await request(address, kind);
        if (showing.failing.delete(address) && !showing.failing.size && showing === this.#showing) this.#say("");
        return body;
      } catch (error) {
        showing.failing.add(address);
        if (showing === this.#showing) this.#say(error.message);
      }
    }
    throw new Error("Another run has been chosen.");
  }
}
