// Mouse, touch and keyboard, turned into three moves of a camera.

const KEY_STEP = 24; // pixels
const KEY_ZOOM = 1.25;
const WHEEL_ZOOM = 0.002; // for each pixel that is scrolled: a mouse's notch gives about a quarter
const PINCH_ZOOM = 0.01; // a trackpad's pinch comes as a wheel with Ctrl, in smaller steps
const TAP_PIXELS = 5; // pixels that a pointer may move in a click
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": KEY_ZOOM, "=": KEY_ZOOM, "-": 1 / KEY_ZOOM, _: 1 / KEY_ZOOM };

/**
 * Calls `orbit(right, down)` and `pan(right, down)` with pixels, `zoom(factor, x, y)` with a factor
 * over 1 to come nearer, and `pick(x, y)`, if it is given, for a click or a tap. (x, y) is from the
 * element's top left, and keys give none. Returns a function that takes the gestures away again.
 */
function gestures(target, { orbit, pan, zoom, pick }) {
  const stop = new AbortController(), pointers = new Map();
  const on = (type, listener) => target.addEventListener(type, listener, { signal: stop.signal, passive: false });
  let travelled = 0;

  function place({ clientX, clientY }) {
    const { left, top } = target.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  if (!target.hasAttribute("tabindex")) target.tabIndex = 0;
  target.style.touchAction = "none";
  on("contextmenu", (event) => event.preventDefault());
  on("pointerdown", (event) => {
    target.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, place(event));
    travelled = pointers.size > 1 || event.button ? Infinity : 0;
  });
  on("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const [x0, y0] = pointers.get(event.pointerId), [x, y] = place(event);
    pointers.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - x0, y - y0);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const gap = (px, py) => Math.max(Math.hypot(px - other[0], py - other[1]), 10);
      pan((x - x0) / 2, (y - y0) / 2);
      zoom(gap(x, y) / gap(x0, y0), (x + other[0]) / 2, (y + other[1]) / 2);
    } else if (travelled > TAP_PIXELS) {
      (event.shiftKey || event.buttons & 6 ? pan : orbit)(x - x0, y - y0);
    }
  });
  on("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && travelled <= TAP_PIXELS) pick?.(...place(event));
  });
  on("pointercancel", (event) => pointers.delete(event.pointerId));
  on("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * [1, 33, 400][event.deltaMode];
    if (pixels) zoom(Math.exp(clamp(-pixels * (event.ctrlKey ? PINCH_ZOOM : WHEEL_ZOOM), -0.7, 0.7)), ...place(event));
  });
  on("keydown", (event) => {
    const arrow = ARROWS[event.key], factor = ZOOM_KEYS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(arrow || factor)) return;
    event.preventDefault();
    if (factor) zoom(factor);
    else (event.shiftKey ? pan : orbit)(KEY_STEP * arrow[0], KEY_STEP * arrow[1]);
  });
  return () => stop.abort();
}
