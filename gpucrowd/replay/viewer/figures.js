// People near enough for a figure. Each is one rectangle that faces the camera, on which the
// fragment shader draws limbs, trunk and head as capsules. The model has no limbs: they are decoration.

const FIGURE_WORDS = 8; // at each corner: feet (x, y, towards), scale, heading, stride, seated, colour
const FIGURE_CORNERS = [0, 1, 2, 2, 1, 3];
const GAIT = 5.4; // radians of the legs' swing each second

const FIGURE_VERTEX = `
layout(location = 0) in vec4 feet;
layout(location = 1) in vec3 pose;
layout(location = 2) in vec3 colour;
uniform vec2 size, tilt;
out vec2 at;
flat out vec4 body;
flat out vec4 paint;
void main() {
  float top = float(gl_VertexID >> 1 & 1), reach = 0.28 + 0.4 * abs(pose.y) + 0.24 * pose.z;
  float shoulder = 1.38 * tilt.x + reach * tilt.y; // from above, this is the highest in the picture
  at.x = reach * float(2 * (gl_VertexID & 1) - 1);
  at.y = mix(-0.05 - reach * tilt.y, max(1.64 * tilt.x + 0.14, shoulder), top);
  gl_Position = vec4(2.0 * (feet.xy + at * vec2(1.0, -1.0) * feet.w) / size - 1.0, 0.0, 1.0);
  body = vec4(cos(pose.x), sin(pose.x), pose.yz);
  paint = vec4(colour, feet.z);
}`;
const FIGURE_FRAGMENT = `
in vec2 at;
flat in vec4 body;
flat in vec4 paint;
uniform highp vec2 tilt;
uniform vec3 range; // the frustum's near, far and perspective
${OUTPUTS_GLSL}
float nearest = -9.0, light;
vec3 tone;

// From (ahead, left, up) of the person to (right, up, towards) of the camera.
vec3 seen(vec3 p) {
  vec2 plan = p.x * body.xy + p.y * vec2(-body.y, body.x);
  return vec3(plan.x, plan.y * tilt.y + p.z * tilt.x, p.z * tilt.y - plan.y * tilt.x);
}

void capsule(vec3 from, vec3 to, float radius, vec3 colour) {
  vec3 a = seen(from), way = seen(to) - a;
  vec3 axis = a + way * clamp((dot(at - a.xy, way.xy) + 1e-5) / (dot(way.xy, way.xy) + 1e-5), 0.0, 1.0);
  vec2 off = (at - axis.xy) / radius;
  float left = 1.0 - dot(off, off), bulge = sqrt(max(left, 0.0));
  if (left > 0.0 && axis.z + radius * bulge > nearest) {
    nearest = axis.z + radius * bulge;
    light = 0.66 + 0.36 * bulge + dot(off, vec2(-0.08, 0.1));
    tone = colour;
  }
}

void main() {
  vec3 trunk = paint.rgb, legs = 0.72 * trunk, head = mix(trunk, vec3(1.0), 0.45);
  float swing = body.z, seated = body.w, drop = 0.4 * seated;
  for (float side = -1.0; side < 2.0; side += 2.0) {
    vec3 foot = vec3(side * swing + 0.36 * seated, 0.09 * side, 0.08);
    capsule(foot, vec3(0.25 * seated, 0.09 * side, 0.9 - drop), 0.085, legs);
    vec3 hand = mix(vec3(-0.6 * side * swing, 0.21 * side, 0.85), vec3(-0.2, 0.28 * side, 0.3), seated);
    vec3 shoulder = mix(vec3(0.0, 0.18 * side, 1.38), vec3(0.15, 0.28 * side, 0.3), seated);
    capsule(hand, shoulder, mix(0.06, 0.17, seated), mix(trunk, vec3(0.17, 0.2, 0.24), seated));
    capsule(vec3(0.0, 0.05 * side, 0.98 - drop), vec3(0.0, 0.075 * side, 1.34 - drop), 0.125, trunk);
  }
  capsule(vec3(0.02, 0.0, 1.6 - drop), vec3(0.02, 0.0, 1.64 - drop), 0.11, head);
  float towards = paint.a + nearest + 0.03, near = (towards - range.y) / (range.x - range.y);
  if (nearest < -8.0 || near >= 1.0) discard;
  gl_FragDepth = (1.0 - near) * (1.0 - range.y * range.z) / (1.0 - towards * range.z);
  writePixel(vec4(light * tone, 1.0), ${NEAREST}.0 * near);
}`;

class Figures {
  #gl;
  #program;
  #array;
  #buffer;
  #corners = new Float32Array(0);
  #heading; // of each person, which they keep while they stand

  constructor(gl, people) {
    this.#gl = gl;
    this.#heading = new Float32Array(people);
    this.#program = makeProgram(gl, FIGURE_VERTEX, FIGURE_FRAGMENT);
    gl.bindVertexArray((this.#array = gl.createVertexArray()));
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bindBuffer(gl.ARRAY_BUFFER, (this.#buffer = gl.createBuffer()));
    [[4, gl.FLOAT, 0], [3, gl.FLOAT, 16], [3, gl.UNSIGNED_BYTE, 28]].forEach(([size, type, offset], location) => {
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, size, type, true, 4 * FIGURE_WORDS, offset);
    });
  }

  /** Draws those in `visible` who are large enough. */
  draw(visible, colours, frustum, crowd) {
    if (!visible.figures) return;
    const gl = this.#gl, program = this.#program, [[cos, sin], [, , upright], [, , steep]] = frustum.axes;
    const near = [];
    for (let i = 0; i < visible.count; i++) if (visible.scale[i] >= visible.limit) near.push(i);
    gl.bindVertexArray(this.#array);
    this.#makeRoom(near.length);
    const corners = this.#corners, words = new Uint32Array(corners.buffer), turn = Math.atan2(sin, cos);
    near.forEach((i, figure) => {
      const row = visible.row[i], person = crowd.person[row], at = 4 * figure * FIGURE_WORDS;
      const dx = crowd.dx[row], dy = crowd.dy[row];
      if (Math.hypot(dx, dy) > Math.max(0.15 * crowd.interval, 0.03)) this.#heading[person] = Math.atan2(dy, dx);
      const phase = GAIT * crowd.time + person;
      const swing = visible.seated[i] ? 0 : 0.24 * Math.min(crowd.speed[row], 1.2) * Math.sin(phase);
      const pose = [this.#heading[person] - turn, swing, visible.seated[i]];
      corners.set([visible.x[i], visible.y[i], visible.towards[i], visible.scale[i], ...pose], at);
      words[at + 7] = colours[row];
      for (let k = 1; k < 4; k++) words.copyWithin(at + k * FIGURE_WORDS, at, at + FIGURE_WORDS);
    });
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#buffer);
    gl.bufferData(gl.ARRAY_BUFFER, corners.subarray(0, 4 * FIGURE_WORDS * near.length), gl.STREAM_DRAW);
    program.use();
    gl.uniform2f(program.size, frustum.width, frustum.height);
    gl.uniform2f(program.tilt, upright, steep);
    gl.uniform3f(program.range, frustum.near, frustum.far, frustum.perspective);
    gl.drawElements(gl.TRIANGLES, 6 * near.length, gl.UNSIGNED_INT, 0);
  }

  #makeRoom(figures) {
    if (this.#corners.length >= 4 * FIGURE_WORDS * figures) return;
    this.#corners = new Float32Array(8 * FIGURE_WORDS * figures);
    const order = Uint32Array.from({ length: 12 * figures }, (_, k) => 4 * Math.floor(k / 6) + FIGURE_CORNERS[k % 6]);
    this.#gl.bufferData(this.#gl.ELEMENT_ARRAY_BUFFER, order, this.#gl.STATIC_DRAW);
  }
}
