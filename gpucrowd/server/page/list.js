// The list of runs, newest first.

import { $, element, seconds } from "./api.js";

let shown = "";
let marked = "";

function clock(stamp) {
  const moment = new Date(stamp), today = moment.toDateString() === new Date().toDateString();
  const day = today ? {} : { day: "numeric", month: "short" };
  return moment.toLocaleString("en-GB", { ...day, hour: "2-digit", minute: "2-digit" });
}

function row({ id, name, status, seed, submitted, evacuation_time: time }) {
  const outcome = status === "finished" ? `finished in ${seconds(time)}` : status;
  return element("li", {}, element(
    "a",
    { href: `#${id}`, title: name, ariaCurrent: `#${id}` === location.hash },
    element("span", {}, name),
    element("time", { dateTime: submitted }, clock(submitted)),
    element("small", {}, seed === null ? outcome : `seed ${seed}, ${outcome}`),
  ));
}

export function showList(jobs) {
  const state = JSON.stringify([jobs, location.hash]);
  if (state === shown) return;
  shown = state;
  const list = $("jobs"), focused = list.contains(document.activeElement) && document.activeElement.hash;
  list.replaceChildren(...jobs.toReversed().map(row));
  $("runs").hidden = !jobs.length;
  const link = (hash) => [...list.querySelectorAll("a")].find((each) => each.hash === hash);
  link(focused)?.focus({ preventScroll: true });
  if (marked !== location.hash && link(location.hash)) {
    link((marked = location.hash)).scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}
