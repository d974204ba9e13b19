// Geometry of triangles and of the camera's frustum.

/** The shader's uniforms for a piece that is moved by `shift`. They are computed here, in double precision. */
function viewOf({ axes, target, span, width, height, perspective, near, far }, shift) {
  const away = shift.map((each, k) => each - target[k]);
  const [right, up, back] = axes.map((axis) => [...axis, dot(axis, away)]);
  const steep = (2 * (1 - far * perspective)) / (near - far), one = [0, 0, 0, 1];
  const view = one.flatMap((unit, k) => {
    const w = unit - back[k] * perspective;
    return [(2 * right[k] * height) / width / span, (-2 * up[k]) / span, steep * (near * unit - back[k]) - w, w];
  });
  return { view, nearnessRow: one.map((unit, k) => (NEAREST * (back[k] - far * unit)) / (near - far)) };
}

function inView({ axes, target, span, width, height, perspective }, centre, radius) {
  const away = centre.map((each, k) => each - target[k]), [x, y, z] = axes.map((axis) => dot(axis, away));
  const half = (span / 2) * (1 - (z - radius) * perspective);
  return Math.abs(x) - radius < (half * width) / height && Math.abs(y) - radius < half;
}

/** A bounding sphere of some corners. */
function sphereOf(corners) {
  const low = [Infinity, Infinity, Infinity], high = low.map((each) => -each);
  corners.forEach((value, k) => {
    low[k % 3] = Math.min(low[k % 3], value);
    high[k % 3] = Math.max(high[k % 3], value);
  });
  const radius = Math.hypot(...low.map((each, k) => each - high[k])) / 2;
  return { centre: low.map((each, k) => (each + high[k]) / 2), radius };
}

function areasOf(corners) {
  return Float32Array.from({ length: corners.length / 9 }, (_, triangle) => {
    const side = (k) => corners[9 * triangle + k] - corners[9 * triangle + (k % 3)];
    const cross = (i, j) => side(3 + i) * side(6 + j) - side(3 + j) * side(6 + i);
    return Math.hypot(cross(1, 2), cross(2, 0), cross(0, 1)) / 2;
  });
}
