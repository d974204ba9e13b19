// The building's triangles. solids.py describes their pieces.

const AT_DOOR = 0.05; // m between a car and a landing
const DRAFT_TRIANGLES = 4000; // a draft has only so many: the largest

const BUILDING_VERTEX = `
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 colour;
uniform mat4 view;
uniform vec4 nearing;
flat out vec3 paint;
out float near;
void main() {
  gl_Position = view * vec4(corner, 1.0);
  near = dot(nearing, vec4(corner, 1.0));
  paint = colour;
}`;
const BUILDING_FRAGMENT = `
flat in vec3 paint;
in float near;
uniform float opacity;
${OUTPUTS_GLSL}
void main() { give(vec4(paint, opacity), near); }`;

/** The uniforms for a piece that is moved by `shift`. The sums are made here, in double precision. */
function viewOf({ axes, target, span, width, height, perspective, near, far }, shift) {
  const away = shift.map((each, k) => each - target[k]);
  const [right, up, back] = axes.map((axis) => [...axis, dot(axis, away)]);
  const steep = (2 * (1 - far * perspective)) / (near - far), one = [0, 0, 0, 1];
  const view = one.flatMap((unit, k) => {
    const w = unit - back[k] * perspective;
    return [(2 * right[k] * height) / width / span, (-2 * up[k]) / span, steep * (near * unit - back[k]) - w, w];
  });
  return { view, nearing: one.map((unit, k) => (NEAREST * (back[k] - far * unit)) / (near - far)) };
}

function inView({ axes, target, span, width, height, perspective }, centre, radius) {
  const away = centre.map((each, k) => each - target[k]), [x, y, z] = axes.map((axis) => dot(axis, away));
  const half = (span / 2) * (1 - (z - radius) * perspective);
  return Math.abs(x) - radius < (half * width) / height && Math.abs(y) - radius < half;
}

/** A sphere round some corners. */
function sphereOf(corners) {
  const low = [Infinity, Infinity, Infinity], high = low.map((each) => -each);
  corners.forEach((value, k) => {
    low[k % 3] = Math.min(low[k % 3], value);
    high[k % 3] = Math.max(high[k % 3], value);
  });
  return { centre: low.map((each, k) => (each + high[k]) / 2), radius: Math.hypot(...low.map((each, k) => each - high[k])) / 2 };
}

function areasOf(corners) {
  return Float32Array.from({ length: corners.length / 9 }, (_, triangle) => {
    const side = (k) => corners[9 * triangle + k] - corners[9 * triangle + (k % 3)];
    return Math.hypot(side(4) * side(8) - side(5) * side(7), side(5) * side(6) - side(3) * side(8), side(3) * side(7) - side(4) * side(6)) / 2;
  });
}

class Building {
  #gl;
  #program;
  #array;
  #pieces;
  #opacity;

  constructor(gl, { pieces, corners, colours, palette }) {
    this.#gl = gl;
    this.#program = makeProgram(gl, BUILDING_VERTEX, BUILDING_FRAGMENT);
    this.#opacity = palette.glassOpacity;
    // The buffers hold all the triangles, and then once more those of the draft. Gates and lifts stay whole in it.
    const areas = areasOf(corners), least = areas.slice().sort().at(-DRAFT_TRIANGLES) ?? 0, order = [...areas.keys()];
    let first = 0;
    this.#pieces = pieces.map((piece) => {
      const whole = [first, (first += piece.count)], start = order.length;
      for (let k = whole[0]; k < whole[1]; k++) if (areas[k] >= least || !piece.thinned) order.push(k);
      return { ...piece, ...sphereOf(corners.subarray(9 * whole[0], 9 * whole[1])), whole, draft: [start, order.length] };
    });
    gl.bindVertexArray((this.#array = gl.createVertexArray()));
    [[corners, gl.FLOAT], [colours, gl.UNSIGNED_BYTE]].forEach(([values, type], location) => {
      const ordered = new values.constructor(9 * order.length);
      order.forEach((triangle, k) => ordered.set(values.subarray(9 * triangle, 9 * triangle + 9), 9 * k));
      gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
      gl.bufferData(gl.ARRAY_BUFFER, ordered, gl.STATIC_DRAW);
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, 3, type, true, 0, 0);
    });
  }

  /** The stretches of triangles to draw at this moment, and where. */
  stretches(site, { time, cars }, byExit, lens) {
    const stretches = [], allChosen = site.levels.every((level) => site.chosen[level]);
    for (const piece of this.#pieces) {
      const isCar = "car" in piece, floor = isCar ? site.host(piece.car, cars[piece.car]) : piece.floor;
      if (floor === undefined ? !allChosen : !(isCar ? site.chosen : site.shown)[floor]) continue;
      if (piece.gate && isOpen(piece.gate, time) !== piece.open) continue;
      if ((piece.byExit ?? byExit) !== byExit || time >= (piece.until ?? Infinity)) continue;
      if ("door" in piece && Math.abs(cars[piece.lift] - piece.door) < AT_DOOR) continue;
      const shift = floor === undefined ? [0, 0, 0] : site.place(floor, 0, 0, isCar ? cars[piece.car] : 0);
      if (!inView(lens, piece.centre.map((each, k) => each + shift[k]), piece.radius)) continue;
      const last = stretches.at(-1), { whole, draft, glass = false } = piece;
      if (last?.whole[1] === whole[0] && last.glass === glass && shift.every((each, k) => each === last.shift[k])) {
        [last.whole[1], last.draft[1]] = [whole[1], draft[1]];
      } else {
        stretches.push({ whole: [...whole], draft: [...draft], shift, glass });
      }
    }
    return stretches;
  }

  draw(stretches, lens, isDraft) {
    const gl = this.#gl, program = this.#program;
    program.use();
    gl.bindVertexArray(this.#array);
    gl.enable(gl.CULL_FACE);
    gl.frontFace(gl.CW); // the picture is upside down
    for (const { whole, draft, shift, glass } of stretches) {
      const [first, end] = isDraft ? draft : whole, { view, nearing } = viewOf(lens, shift);
      gl.uniformMatrix4fv(program.view, false, view);
      gl.uniform4fv(program.nearing, nearing);
      gl.uniform1f(program.opacity, glass ? this.#opacity : 1);
      gl.drawArrays(gl.TRIANGLES, 3 * first, 3 * (end - first));
    }
    gl.disable(gl.CULL_FACE);
  }
}
