// The building's triangles. replay/solids.py describes their pieces.

const AT_DOOR = 0.05; // m between a car and a landing
const DRAFT_TRIANGLES = 4000; // a draft, the quick picture of a slow machine, has only the largest triangles

const BUILDING_VERTEX = `
layout(location = 0) in vec3 corner;
layout(location = 1) in vec3 colour;
uniform mat4 view;
uniform vec4 nearnessRow;
flat out vec3 paint;
out float near;
void main() {
  gl_Position = view * vec4(corner, 1.0);
  near = dot(nearnessRow, vec4(corner, 1.0));
  paint = colour;
}`;
const BUILDING_FRAGMENT = `
flat in vec3 paint;
in float near;
uniform float opacity;
${OUTPUTS_GLSL}
void main() { writePixel(vec4(paint, opacity), near); }`;

// A draft has one output in place of two, which halves the work. It holds an index into a table of colours in two
// bytes, and the nearness in the other two.
const DRAFT_FRAGMENT = `
flat in vec3 paint;
in float near;
out vec4 pixel;
${BYTES_GLSL}
void main() { pixel = vec4(paint.xy, bytesOf(near)); }`;

class Building {
  #gl;
  #programs;
  #draftColours;
  #array;
  #pieces;
  #opacity;

  constructor(gl, { pieces, corners, colours, palette }) {
    this.#gl = gl;
    this.#programs = [BUILDING_FRAGMENT, DRAFT_FRAGMENT].map((fragment) => makeProgram(gl, BUILDING_VERTEX, fragment));
    this.#opacity = palette.glassOpacity;
    // The buffers hold all the triangles, and then a copy of those in the draft. Only pieces that are marked `thinned`
    // lose triangles in it, and glass is left out.
    const areas = areasOf(corners), least = areas.slice().sort().at(-DRAFT_TRIANGLES) ?? 0, order = [...areas.keys()];
    this.hasDraft = areas.length > DRAFT_TRIANGLES;
    let first = 0;
    this.#pieces = pieces.map((piece) => {
      const whole = [first, (first += piece.count)], start = order.length;
      for (let k = whole[0]; k < whole[1]; k++) if (piece.thinned ? areas[k] >= least : !piece.glass) order.push(k);
      const sphere = sphereOf(corners.subarray(9 * whole[0], 9 * whole[1]));
      return { ...piece, ...sphere, whole, draft: [start, order.length] };
    });
    const [places, paints] = [corners, colours].map((values) => {
      const ordered = new values.constructor(9 * order.length);
      order.forEach((triangle, k) => ordered.set(values.subarray(9 * triangle, 9 * triangle + 9), 9 * k));
      return ordered;
    });
    const numbers = new Map([[packColour(palette.sky), 0]]);
    for (let at = colours.length; at < paints.length; at += 3) {
      const colour = packColour(paints.subarray(at, at + 3));
      if (!numbers.has(colour)) numbers.set(colour, numbers.size);
      paints.set([numbers.get(colour), numbers.get(colour) >> 8], at);
    }
    this.#draftColours = Int32Array.from(numbers.keys(), (colour) => OPAQUE | colour);
    gl.bindVertexArray((this.#array = gl.createVertexArray()));
    [[places, gl.FLOAT], [paints, gl.UNSIGNED_BYTE]].forEach(([values, type], location) => {
      gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
      gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, 3, type, true, 0, 0);
    });
  }

  /** The ranges of triangles to draw at this time, each with its shift. Adjacent ranges are merged. */
  batches(layout, { time, cars }, byExit, frustum) {
    const batches = [], allChosen = layout.levels.every((level) => layout.chosen[level]);
    for (const piece of this.#pieces) {
      const isCar = "car" in piece, floor = isCar ? layout.host(piece.car, cars[piece.car]) : piece.floor;
      if (floor === undefined ? !allChosen : !(isCar ? layout.chosen : layout.shown)[floor]) continue;
      if (piece.gate && isOpen(piece.gate, time) !== piece.open) continue;
      if ((piece.byExit ?? byExit) !== byExit || time >= (piece.until ?? Infinity)) continue;
      if ("door" in piece && Math.abs(cars[piece.lift] - piece.door) < AT_DOOR) continue;
      const shift = floor === undefined ? [0, 0, 0] : layout.place(floor, 0, 0, isCar ? cars[piece.car] : 0);
      if (!inView(frustum, piece.centre.map((each, k) => each + shift[k]), piece.radius)) continue;
      const last = batches.at(-1), { whole, draft, glass = false } = piece;
      if (last?.whole[1] === whole[0] && last.glass === glass && shift.every((each, k) => each === last.shift[k])) {
        [last.whole[1], last.draft[1]] = [whole[1], draft[1]];
      } else {
        batches.push({ whole: [...whole], draft: [...draft], shift, glass });
      }
    }
    return batches;
  }

  draw(batches, frustum, isDraft) {
    const gl = this.#gl, program = this.#programs[+isDraft];
    program.use();
    gl.bindVertexArray(this.#array);
    gl.enable(gl.CULL_FACE);
    gl.frontFace(gl.CW); // the picture is upside down
    for (const { whole, draft, shift, glass } of batches) {
      const [first, end] = isDraft ? draft : whole, { view, nearnessRow } = viewOf(frustum, shift);
      gl.uniformMatrix4fv(program.view, false, view);
      gl.uniform4fv(program.nearnessRow, nearnessRow);
      if (!isDraft) gl.uniform1f(program.opacity, glass ? this.#opacity : 1);
      gl.drawArrays(gl.TRIANGLES, 3 * first, 3 * (end - first));
    }
    gl.disable(gl.CULL_FACE);
  }

  /** Copies a draft, as read back from WebGL, into a picture wherever that has nothing nearer. */
  compositeDraft(draft, { pixels, nearness }) {
    const colours = this.#draftColours;
    for (let at = 0; at < draft.length; at++) {
      if (draft[at] >>> 16 >= nearness[at]) pixels[at] = colours[draft[at] & 0xffff];
    }
  }
}
