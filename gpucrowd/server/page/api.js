// Calls to the server, and the page's small helpers. Users' text only ever becomes text nodes.

export const BUSY = ["queued", "preparing", "running"];

export const $ = (id) => document.getElementById(id);
export const count = (number) => number.toLocaleString("en");
export const sleep = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

// Halves round to even, as they do in the command's output.
const TENTHS = { minimumFractionDigits: 1, maximumFractionDigits: 1, roundingMode: "halfEven" };
export const seconds = (time) => `${time.toLocaleString("en", TENTHS)} s`;

/** The colouring to begin with: by group for a run that has groups and has not started, and else by speed. */
export const firstColour = ({ status, group_sizes: sizes }) =>
  status === "ready" && Object.keys(sizes).some((size) => size > 1) ? "group" : "speed";

/** How many seconds to wait after so many failures in a row. */
export const backOff = (failures) => Math.min(0.25 * 2 ** failures, 5);

export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, attributes).append(...children);
  return made;
}

function noAnswer() {
  throw new Error("The server does not answer.");
}

/** Fetches the `headers` and `body`, read as `kind`. An error that it throws has the keys of the server's refusal. */
export async function request(address, kind, options) {
  const response = await fetch(address, options).catch(noAnswer);
  if (response.ok) return { headers: response.headers, body: await response[kind]().catch(noAnswer) };
  const { status, statusText } = response;
  if (status === 401) throw new Error("The server wants its token again. Reload this page.");
  const refusal = await response.json().catch(() => ({ error: `The server answers ${status} ${statusText}` }));
  throw Object.assign(new Error(refusal.error), refusal, { status });
}

export async function ask(path, method = "GET", body = null) {
  return (await request(`api/v1${path}`, method === "DELETE" ? "text" : "json", { method, body })).body;
}

/** Calls `attempt` until it succeeds, and returns its result. `onError` is called for each failure. */
export async function retry(attempt, onError) {
  for (let failures = 0; ; await sleep(backOff(++failures))) {
    try {
      return await attempt();
    } catch (error) {
      onError(error);
    }
  }
}
