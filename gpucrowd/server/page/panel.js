// The chosen run's status, buttons and figures.

import { $, BUSY, count, element, seconds } from "./api.js";
import { showDownloads } from "./downloads.js";

export const STATUS = {
  queued: "Waiting for its turn",
  preparing: "Setting up: people, groups and routes",
  ready: "Placed and grouped, ready to start",
  running: "Running",
  finished: "Finished: everyone is out",
  "out of time": "Time ran out with people still inside",
  stalled: "Stalled: nobody is getting anywhere",
  cancelled: "Cancelled",
  failed: "Failed",
};
const SHELTERED = "Finished, with people still in refuges";
const MAX_QUEUES = 5;

function fill(table, rows) {
  const cells = (row) => row.map((text) => element("td", {}, text));
  table.replaceChildren(...rows.map((row) => element("tr", {}, ...cells(row))));
}

export function showPanel(job) {
  $("job").hidden = !job;
  if (!job) return;
  const { summary, status } = job;
  $("name").textContent = job.name;
  $("status").textContent = status === "finished" && summary.sheltered ? SHELTERED : STATUS[status];
  for (const key of ["warnings", "notices"]) {
    $(key).replaceChildren(...job[key].map((text) => element("li", {}, text)));
  }
  // The buttons keep their places, so that none comes under a pointer that was meant for another.
  $("start").disabled = !["ready", "cancelled"].includes(status);
  $("start").textContent = status === "cancelled" && summary?.time ? "Go on" : "Start";
  $("cancel").disabled = !BUSY.includes(status);
  showDownloads(job);
  $("figures").hidden = $("results").hidden = !summary;
  if (summary) showFigures(job);
}

function showFigures({ summary, status, group_sizes: sizes, to_come: coming }) {
  const toCome = BUSY.includes(status) || status === "ready";
  const final = (time) => (toCome ? "…" : time === null ? "none" : seconds(time));
  const alarm = () => [["Alarm at", seconds(summary.alarm_at)], ["From the alarm", final(summary.time_from_alarm)]];
  fill($("figures"), [
    [status === "failed" ? "Recorded" : "Simulated", seconds(summary.time)],
    ["Out", `${count(summary.evacuated)} of ${count(summary.placed)}`],
    ...(Object.keys(summary.refuges).length ? [["In refuges", count(summary.sheltered)]] : []),
    ["Still inside", count(summary.inside - coming)],
    ...(coming ? [["Yet to come", count(coming)]] : []),
    ["Evacuation time", final(summary.evacuation_time)],
    ...(summary.alarm_at === null ? [] : alarm()),
    ["Back end, seed", `${summary.backend}, ${summary.seed}`],
  ]);
  const sizeName = (size) => (size === "1" ? "People alone" : `Groups of ${size}`);
  fill($("sizes"), Object.entries(sizes).map(([size, n]) => [sizeName(size), count(n)]));
  fill($("exits"), Object.entries(summary.exits).map(([name, n]) => [name, count(n)]));
  const queues = Object.entries(summary.service).map(([name, point]) => [name, point.longest_queue]);
  queues.sort(([, one], [, other]) => other - one);
  fill($("queues"), queues.slice(0, MAX_QUEUES).map(([name, n]) => [name, count(n)]));
  $("service").hidden = !queues.length;
}
