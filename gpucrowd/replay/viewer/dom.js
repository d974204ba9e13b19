// Small helpers. Users' text only ever becomes text nodes.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const radians = (degrees) => (degrees * Math.PI) / 180;
const count = (number) => number.toLocaleString("en");
const css = (colour) => `rgb(${colour.join(" ")})`;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const part = (name, ...children) => element("div", { className: `gc-${name}` }, ...children);

/** Sets an element's text only if it differs, as each write makes the browser lay it out again. */
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** A time as minutes and seconds, such as 3:01.4. */
function clock(time) {
  const tenths = Math.round(10 * time);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
