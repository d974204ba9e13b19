// The building's triangles. solids.py describes their pieces.

const AT_DOOR = 0.05; // m between a car and a landing

const BUILDING_VERTEX = `
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 colour;
uniform mat4 view;
flat out vec3 paint;
void main() {
  gl_Position = view * vec4(corner, 1.0);
  paint = colour;
}`;
const BUILDING_FRAGMENT = `
flat in vec3 paint;
uniform float opacity;
out vec4 pixel;
void main() { pixel = vec4(paint, opacity); }`;

/** From a piece's coordinates to WebGL's, by columns. The sums are made here, in double precision. */
function viewMatrix({ axes, target, span, width, height, perspective, near, far }, shift) {
  const away = shift.map((each, k) => each - target[k]);
  const [right, up, back] = axes.map((axis) => [...axis, dot(axis, away)]);
  const steep = (2 * (1 - far * perspective)) / (near - far), one = [0, 0, 0, 1];
  return [0, 1, 2, 3].flatMap((k) => {
    const w = one[k] - back[k] * perspective;
    return [(2 * right[k] * height) / width / span, (2 * up[k]) / span, steep * (near * one[k] - back[k]) - w, w];
  });
}

class Building {
  #gl;
  #program;
  #array;
  #pieces;
  #opacity;

  constructor(gl, scene) {
    this.#gl = gl;
    this.#program = makeProgram(gl, BUILDING_VERTEX, BUILDING_FRAGMENT);
    this.#opacity = scene.palette.glassOpacity;
    let first = 0;
    this.#pieces = scene.pieces.map((piece) => ({ ...piece, first: (first += piece.count) - piece.count }));
    gl.bindVertexArray((this.#array = gl.createVertexArray()));
    [[scene.corners, gl.FLOAT], [scene.colours, gl.UNSIGNED_BYTE]].forEach(([values, type], location) => {
      gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
      gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, 3, type, true, 0, 0);
    });
  }

  /** The stretches of triangles to draw at this moment, and where. */
  stretches(site, { time, cars }, byExit) {
    const stretches = [];
    for (const piece of this.#pieces) {
      const isCar = "car" in piece, floor = isCar ? site.host(piece.car, cars[piece.car]) : piece.floor;
      if (floor === undefined ? !site.levels.every((level) => site.chosen[level]) : !(isCar ? site.chosen : site.shown)[floor]) continue;
      if (piece.gate && isOpen(piece.gate, time) !== piece.open) continue;
      if ((piece.byExit ?? byExit) !== byExit || time >= (piece.until ?? Infinity)) continue;
      if ("door" in piece && Math.abs(cars[piece.lift] - piece.door) < AT_DOOR) continue;
      const shift = floor === undefined ? [0, 0, 0] : site.place(floor, 0, 0, isCar ? cars[piece.car] : 0);
      const last = stretches.at(-1), { first, count, glass = false } = piece;
      if (last && last.first + last.count === first && last.glass === glass && shift.every((each, k) => each === last.shift[k])) {
        last.count += count;
      } else {
        stretches.push({ first, count, shift, glass });
      }
    }
    return stretches;
  }

  draw(stretches, lens) {
    const gl = this.#gl, program = this.#program;
    program.use();
    gl.bindVertexArray(this.#array);
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.CULL_FACE);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    for (const glass of [false, true]) {
      gl[glass ? "enable" : "disable"](gl.BLEND);
      gl.depthMask(!glass);
      gl.uniform1f(program.opacity, glass ? this.#opacity : 1);
      for (const { first, count, shift } of stretches.filter((each) => each.glass === glass)) {
        gl.uniformMatrix4fv(program.view, false, viewMatrix(lens, shift));
        gl.drawArrays(gl.TRIANGLES, 3 * first, 3 * count);
      }
    }
    gl.depthMask(true);
    gl.disable(gl.BLEND);
    gl.disable(gl.CULL_FACE);
  }
}
