// The chosen run's downloads. The server makes the report and the replay when they are asked for.

import { $, BUSY, ask, element, retry, sleep } from "./api.js";

const LINKS = { report: "report.html", replay: "replay.html", download: "run.h5", groups: "groups.csv" };
const awaited = new Set();
const address = (job, file) => `api/v1/jobs/${job.id}/${file}`;

export function showDownloads(job) {
  for (const [id, file] of Object.entries(LINKS)) $(id).href = address(job, file);
  $("downloads").hidden = !job.summary || job.status === "ready" || BUSY.includes(job.status);
  const lines = Object.entries(job.downloads).flatMap(([file, { status, done, error }]) => {
    const what = file.split(".")[0];
    if (status === "ready") return [];
    if (status === "failed") return element("li", { className: "failure" }, `The ${what} could not be made: ${error}`);
    return element("li", {}, `Making the ${what}… `, element("progress", done === null ? {} : { value: done }));
  });
  $("builds").replaceChildren(...lines);
}

/** Asks the server to build a file, and saves it once it is ready, even if another run has been chosen meanwhile. */
export async function download(job, kind, onBegun) {
  const file = LINKS[kind], href = address(job, file);
  if (awaited.has(href)) return;
  awaited.add(href);
  try {
    let build = (await ask(`/jobs/${job.id}/${file}`, "POST")).downloads[file];
    onBegun();
    const poll = () => ask(`/jobs/${job.id}`).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    while (build?.status === "making") {
      await sleep(0.4);
      build = (await retry(poll, () => {}))?.downloads[file]; // the page says when the server is silent
    }
    if (build?.status === "ready") element("a", { href, download: "" }).click();
    if (build?.error && location.hash !== `#${job.id}`) {
      throw new Error(`The ${kind} of "${job.name}" could not be made: ${build.error}`);
    }
  } finally {
    awaited.delete(href);
  }
}
