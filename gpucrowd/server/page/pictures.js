// The view without WebGL. The server draws it; one picture is asked for at a time, whenever it would differ.

import { $, BUSY, backOff, firstColour, request, sleep } from "./api.js";

const TRAILS = 5; // s
const DEGREES_PER_PIXEL = 0.3; // of a drag
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const radians = (degrees) => (degrees * Math.PI) / 180;

export class Pictures {
  time = 0;
  #playing = false;
  #job = null;
  #view = {}; // azimuth, tilt, centre and zoom, once the user has moved the camera
  #shot = null; // what the server says of the picture on show
  #asked = "";
  #failures = 0; // in a row
  #retryAt = Infinity;
  #say;
  #onPicture;

  /** `say(text)` puts a message over the picture, or with "" takes it away. */
  constructor(say, onPicture) {
    this.#say = say;
    this.#onPicture = onPicture;
    $("no-webgl").hidden = $("look").hidden = $("player").hidden = false;
    GpucrowdViewer.gestures($("picture"), {
      orbit: (right, down) => this.#orbit(right, down),
      pan: (right, down) => this.#pan(right, down),
      zoom: (factor) => (this.#view.zoom = clamp((this.#view.zoom ?? 1) * factor, 0.1, 1000)),
    });
    $("reset").onclick = $("camera").onchange = $("level").onchange = () => {
      this.#view = {};
      $("following").hidden = $("camera").value !== "follow";
    };
    $("time").oninput = () => {
      this.#playing = false;
      this.time = $("time").valueAsNumber;
    };
    $("play").onclick = () => {
      this.#playing = !this.#playing;
      if (this.#playing && !this.#growing && this.time >= this.#end) this.time = 0;
    };
    this.show(null);
    this.#loop();
  }

  /** Takes the newest info of a job that has people, or null. */
  show(job) {
    if (job?.id !== this.#job?.id) {
      this.time = 0;
      this.#playing = false;
      this.#job = this.#shot = null;
      this.#view = {};
      this.#asked = $("follow").value = "";
      $("picture").hidden = true;
      $("level").replaceChildren(new Option("all", ""), ...(job?.levels ?? []).map((name) => new Option(name, name)));
      if (job) {
        $("colour").value = firstColour(job);
        this.#say("Drawing…");
      }
    }
    const wasGrowing = this.#growing;
    this.#job = job;
    if (this.#growing && !wasGrowing) this.#playing = true;
    $("look").inert = $("player").inert = !job;
  }

  get #growing() {
    return BUSY.includes(this.#job?.status);
  }

  get #end() {
    return this.#job.summary.time;
  }

  async #loop() {
    for (let last = performance.now(); ; ) {
      await sleep(0.02);
      const now = performance.now(), elapsed = Math.min((now - last) / 1000, 1);
      last = now;
      if (!this.#job || document.hidden) continue;
      this.time = Math.min(this.time + (this.#playing ? elapsed * $("speed").value : 0), this.#end);
      this.#playing &&= this.#growing || this.time < this.#end;
      $("play").textContent = this.#playing ? "Pause" : "Play";
      Object.assign($("time"), { max: this.#end, value: this.time });
      await this.#fetch();
    }
  }

  async #fetch() {
    const { id, status } = this.#job;
    const address = `api/v1/jobs/${id}/picture.jpg?${this.#query()}`;
    const asked = `${address} ${status} ${this.#shot?.time < this.time ? this.#end : ""}`;
    if (asked === this.#asked && performance.now() < this.#retryAt) return;
    this.#asked = asked;
    this.#retryAt = Infinity;
    try {
      const { headers, body } = await request(address, "blob");
      if (id !== this.#job?.id) return;
      this.#shot = JSON.parse(headers.get("Gpucrowd-Shot"));
      this.#failures = 0;
      URL.revokeObjectURL($("picture").src);
      Object.assign($("picture"), { src: URL.createObjectURL(body), hidden: false });
      this.#say("");
      this.#onPicture();
    } catch (error) {
      if (id !== this.#job?.id) return;
      this.#say(error.message);
      this.#retryAt = performance.now() + 1000 * backOff(++this.#failures);
      await sleep(0.5);
    }
  }

  #query() {
    const { clientWidth: width, clientHeight: height } = $("screen");
    const scale = Math.min(devicePixelRatio, 1600 / Math.max(width, height));
    const camera = $("camera").value;
    const query = {
      ...this.#view,
      time: this.time,
      size: [width, height].map((side) => Math.max(Math.round(side * scale), 160)).join("x"),
      colour: $("colour").value,
      camera,
      follow: camera === "follow" ? $("follow").value.trim() : "",
      level: $("level").value,
      trails: $("trails").checked ? TRAILS : "",
    };
    return new URLSearchParams(Object.entries(query).filter(([, value]) => value !== ""));
  }

  #orbit(right, down) {
    const { azimuth, tilt, centre } = { ...this.#shot, ...this.#view };
    if (tilt >= 90) return this.#pan(right, down); // the view from the top keeps north up
    this.#view.azimuth = (azimuth - DEGREES_PER_PIXEL * right) % 360;
    this.#view.tilt = clamp(tilt + DEGREES_PER_PIXEL * down, 5, 89);
    this.#view.centre = centre;
  }

  #pan(right, down) {
    const { azimuth, tilt, centre } = { ...this.#shot, ...this.#view };
    const metres = this.#shot.span / $("screen").clientHeight;
    const across = -right * metres, ahead = (down * metres) / Math.max(Math.sin(radians(tilt)), 0.3);
    const cos = Math.cos(radians(azimuth)), sin = Math.sin(radians(azimuth));
    this.#view.centre = [centre[0] + across * cos - ahead * sin, centre[1] + across * sin + ahead * cos];
  }
}
