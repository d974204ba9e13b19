// Calls to the server, and the page's small helpers. Users' text only ever becomes text nodes.

export const BUSY = ["queued", "preparing", "running"];

export const $ = (id) => document.getElementById(id);
export const count = (number) => number.toLocaleString("en");
export const sleep = (seconds) => new Promise((resume) => setTimeout(resume, 1000 * seconds));

// Halves round to even, as they do in the command's output.
const TENTHS = { minimumFractionDigits: 1, maximumFractionDigits: 1, roundingMode: "halfEven" };
export const seconds = (time) => `${time.toLocaleString("en", TENTHS)} s`;

/** Before a run starts, its groups are what there is to see. */
export const firstColour = ({ status, group_sizes: sizes }) =>
  status === "ready" && Object.keys(sizes).some((size) => size > 1) ? "group" : "speed";

/** How many seconds to wait after so many failures in a row. */
export const backOff = (failures) => Math.min(0.25 * 2 ** failures, 5);

export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, attributes).append(...children);
  return made;
}

function silence() {
  throw new Error("The server does not answer.");
}

/** The answer's `headers` and `body`, read as `kind`. A refusal's keys are kept on its error. */
export async function request(address, kind, options) {
  const response = await fetch(address, options).catch(silence);
  if (response.ok) return { headers: response.headers, body: await response[kind]().catch(silence) };
  const { status, statusText } = response;
  if (status === 401) throw new Error("The server wants its token again. Reload this page.");
  const refusal = await response.json().catch(() => ({ error: `The server answers ${status} ${statusText}` }));
  throw Object.assign(new Error(refusal.error), refusal, { status });
}

export async function ask(path, method = "GET", body = null) {
  return (await request(`api/v1${path}`, method === "DELETE" ? "text" : "json", { method, body })).body;
}

/** The answer of `attempt`, which is tried until it gives one. `complain` hears of each failure. */
export async function insist(attempt, complain) {
  for (let failures = 0; ; await sleep(backOff(++failures))) {
    try {
      return await attempt();
    } catch (error) {
      complain(error);
    }
  }
}
