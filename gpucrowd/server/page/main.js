// Keeps the page in step with the server. The chosen run's id stands in the address after #.

import { $, BUSY, ask, retry, sleep } from "./api.js";
import { download } from "./downloads.js";
import { Form } from "./form.js";
import { showList } from "./list.js";
import { STATUS, showPanel } from "./panel.js";
import { Screen } from "./screen.js";

let job = null;
let serverError = "";
let actionError = ""; // of the user's last action
let updates = 0;
let shownUpdate = 0;

function showError() {
  const text = serverError || actionError || job?.error || "";
  if ($("error").textContent !== text) $("error").textContent = text; // so that it can be selected
  $("error").hidden = !text;
}

function showJob(next) {
  const isNew = next?.id !== job?.id;
  if (JSON.stringify(next) === JSON.stringify(job)) return;
  job = next;
  showPanel(job);
  screen.show(job);
  if (isNew && job) $("head").scrollIntoView(); // a narrow window has the form above it
}

async function update() {
  const mine = ++updates, hash = location.hash;
  try {
    const jobs = await ask("/jobs");
    const chosen = jobs.find(({ id }) => `#${id}` === hash);
    const next = chosen ? await ask(`/jobs/${chosen.id}`) : null;
    if (mine < shownUpdate || hash !== location.hash) return; // a newer update has overtaken this one
    shownUpdate = mine;
    serverError = "";
    showList(jobs);
    showJob(next);
    if (!next?.summary) screen.say(STATUS[next?.status] ?? invitation(hash));
  } catch (error) {
    if (mine > shownUpdate) serverError = error.message;
  }
  showError();
}

const invitation = (hash) =>
  `${hash ? "That run is no longer on the server. " : ""}Pick an example, or add a scene of your own.`;

async function attempt(work) {
  actionError = "";
  await work().catch((error) => (actionError = error.message));
  await update();
}

/** An event handler that marks its button as busy while it works, and ignores clicks meanwhile. */
const action = (button, work) => async (event) => {
  event.preventDefault();
  if ($(button).ariaBusy) return;
  $(button).ariaBusy = true;
  await attempt(work);
  $(button).ariaBusy = null;
};

const about = await retry(() => ask(""), (error) => {
  serverError = error.message;
  showError();
});
const form = new Form(about, attempt);
const screen = new Screen();

// The first click may have changed what lies under the pointer, so a double click counts as one.
for (const part of [$("new"), $("head")]) {
  const once = (event) => {
    if (event.detail < 2 || !event.target.closest("button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  part.addEventListener("click", once, { capture: true });
}
$("new").onsubmit = action("load", async () => (location.hash = (await form.submit()).id));
$("start").onclick = action("start", () => ask(`/jobs/${job.id}/start`, "POST"));
$("cancel").onclick = action("cancel", () => ask(`/jobs/${job.id}/cancel`, "POST"));
$("delete").onclick = action("delete", async () => {
  const { id, name } = job;
  if (!confirm(`Delete "${name}" and its run file?`)) return;
  await ask(`/jobs/${id}`, "DELETE");
  if (location.hash === `#${id}`) history.replaceState(null, "", location.pathname);
});
for (const kind of ["report", "replay"]) {
  $(kind).onclick = (event) => {
    event.preventDefault();
    attempt(() => download(job, kind, update));
  };
}
onhashchange = () => {
  actionError = "";
  update();
};

$("version").textContent = about.gpucrowd;
$("new").inert = false;
for (;;) {
  await update();
  const isBuilding = Object.values(job?.downloads ?? {}).some(({ status }) => status === "making");
  await sleep(isBuilding || BUSY.includes(job?.status) ? 0.4 : 1.5);
}
