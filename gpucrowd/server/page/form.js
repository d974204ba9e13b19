// The form for a new run: the user's files, the choice of their scene, and the upload.

import { $, ask, count, element } from "./api.js";
import { droppedPick, filePick, filesOf, folderPick } from "./picks.js";

// macOS's `._` files hold no scene of the user's.
const isScene = ({ path }) => /\.toml$/i.test(path) && !/(^|\/)\._/.test(path);
const isZip = ({ path }) => /^[^/]*\.zip$/i.test(path);
const isRunFile = ({ path }) => /\.h5$/i.test(path);
const folded = (text) => text.toLowerCase().normalize("NFC");

export class Form {
  #picks = [];
  #about;
  #changing = Promise.resolve();

  /** `attempt(work)` runs the work, and shows its error if it fails. */
  constructor(about, attempt) {
    this.#about = about;
    for (const [name, title] of Object.entries(about.examples)) {
      $("example").append(element("option", { title, selected: name === "room" }, name));
    }
    const most = about.max_files;
    $("limits").textContent = `, of up to ${count(about.max_upload / 1e6)}\u00a0MB and ${count(most)} files`;
    $("example").onchange = () => this.#show();
    // Reading a folder takes a while, so changes wait for one another.
    const change = (work) => (this.#changing = this.#changing.then(() => attempt(work)));
    const inputs = { files: (files) => files.map(filePick), folder: (files) => [folderPick(files, most)] };
    for (const [id, picksOf] of Object.entries(inputs)) {
      $(`add-${id}`).onclick = () => $(id).click();
      $(id).onchange = () => {
        const files = [...$(id).files];
        $(id).value = ""; // or picking the same again would be no change
        if (files.length) change(() => this.#add(picksOf(files)));
      };
    }
    $("picks").onclick = ({ target }) => target.pick && change(() => this.#remove(target.pick));
    document.ondragover = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      $("drop").classList.add("over");
    };
    document.ondragleave = () => $("drop").classList.remove("over");
    document.ondrop = (event) => {
      $("drop").classList.remove("over");
      const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
      const picks = items.map((item) => droppedPick(item, most));
      if (!picks.length) return;
      event.preventDefault();
      change(() => this.#add(picks));
    };
  }

  /** Uploads the form, and returns the new job. */
  async submit() {
    await this.#changing;
    const body = new FormData($("new"));
    body.append("start", "false");
    if ($("example").value) body.append("example", $("example").value);
    else await this.#pack(body);
    $("note").textContent = "";
    return ask("/jobs", "POST", body).catch((error) => {
      if (error.scenes) throw this.#askForScene(error.scenes); // only the server opens zip files
      throw error;
    });
  }

  async #pack(body) {
    const all = await filesOf(this.#picks), scenes = all.filter(isScene);
    let chosen = $("scene").value;
    if (!all.some(isZip)) {
      if (!scenes.length) throw new Error("Add a scene: none of these files is a .toml or a .zip file.");
      if (scenes.length === 1) chosen = scenes[0].path;
      if (!scenes.some(({ path }) => path === chosen)) throw this.#askForScene(scenes.map(({ path }) => path));
    }
    const scene = scenes.find(({ path }) => path === chosen);
    const files = scene ? await neededBy(scene, all) : all.filter((file) => !isRunFile(file));
    const sizes = await Promise.all(files.map(({ read }) => read((file) => file.size)));
    const size = sizes.reduce((sum, each) => sum + each, 0), limit = this.#about.max_upload;
    if (size > limit) {
      const largest = files[sizes.indexOf(Math.max(...sizes))].path;
      throw new Error(
        `The upload has ${count(size)} bytes; the limit is ${count(limit)}. Its largest file is "${largest}".`);
    }
    // The files are read first. If the browser read them while sending, a changed file would look like a dead server.
    for (const { path, read } of files) {
      body.append("files", new Blob([await read((file) => file.arrayBuffer())]), path);
    }
    body.append("scene", chosen);
  }

  async #add(picks) {
    const files = await filesOf(picks), replaced = [];
    for (const pick of picks) {
      if (this.#picks.some(({ name }) => name === pick.name)) replaced.push(`"${pick.name}"`);
      this.#picks = [...this.#picks.filter(({ name }) => name !== pick.name), pick];
      const paths = (await pick.list()).map(({ path }) => path);
      Object.assign(pick, { files: paths.length, scenes: paths.filter((path) => isScene({ path })) });
    }
    $("note").textContent = replaced.length
      ? `Replaced the earlier ${replaced.join(", ")}. To send two of one name, add the folder that holds both.`
      : "";
    // The newest scene is the one that is meant. Those in a zip file are not yet known.
    const scenes = files.filter(isScene).map(({ path }) => path), before = $("scene").value;
    if (files.some(isZip)) this.#offer(this.#scenes, "");
    else if (scenes.length === 1) this.#offer(this.#scenes, scenes[0]);
    else if (scenes.length) this.#offer(this.#scenes, scenes.find((each) => each === before));
    $("example").value = "";
    this.#show();
  }

  #remove(gone) {
    this.#picks = this.#picks.filter((pick) => pick !== gone);
    this.#offer(this.#scenes, $("scene").value);
    $("note").textContent = "";
    if (!this.#picks.length && !$("example").value) $("example").value = "room";
    this.#show();
  }

  get #scenes() {
    return this.#picks.flatMap(({ scenes }) => scenes).sort();
  }

  #offer(scenes, chosen) {
    const options = scenes.map((path) => new Option(path, path, false, path === chosen));
    $("scene").replaceChildren(new Option("choose…", ""), ...options);
  }

  #askForScene(scenes) {
    this.#offer(scenes.toSorted(), "");
    this.#show();
    $("scene").focus();
    return new Error(`These files hold ${scenes.length} scenes. Choose one under "Scene file".`);
  }

  #show() {
    const row = (pick) => {
      const files = pick.isFolder ? `${count(pick.files)} file${pick.files === 1 ? "" : "s"}` : "";
      const remove = { type: "button", className: "plain", ariaLabel: `Remove ${pick.name}`, pick };
      const name = element("span", {}, pick.name + (pick.isFolder ? "/" : ""));
      return element("li", {}, name, element("small", {}, files), element("button", remove, "×"));
    };
    const unused = Boolean($("example").value);
    $("picks").replaceChildren(...this.#picks.toReversed().map(row));
    $("picks").classList.toggle("unused", unused);
    $("own").hidden = $("own").disabled = !this.#picks.length;
    $("choice").hidden = unused || $("scene").length <= 2;
  }
}

/** A project's folder also holds runs, exports and videos. Only what the scene mentions is sent. */
async function neededBy(scene, files) {
  const spelt = (_, short, long) => String.fromCodePoint(parseInt(short ?? long, 16));
  const typed = await scene.read((file) => file.text());
  const text = folded(typed + typed.replace(/\\u([\da-fA-F]{4})|\\U(000[\da-fA-F]{5})/g, spelt));
  const isMentioned = ({ path }) => text.includes(folded(path.split("/").at(-1)));
  return files.filter((file) => file === scene || isZip(file) || (isMentioned(file) && !isRunFile(file)));
}
