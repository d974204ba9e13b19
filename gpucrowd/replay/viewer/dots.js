// People too small for a figure, as upright strokes over the building's picture.
//
// The script stamps them into an image, which one triangle then lays over the building wherever they
// are the nearer. WebGL without a graphics card takes several times as long to draw them as points.
// A pixel holds nearness in its high 16 bits, and a colour (5, 6 and 5 bits) in the low; 0 is nobody.

const BODY = { height: 1.75, seated: 1.35, width: 0.46, clearance: 0.25 }; // m
const LEAST_DOT = 2; // CSS pixels

const DOTS_VERTEX = `
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0); }`;
const DOTS_FRAGMENT = `
uniform sampler2D colour, depth;
uniform highp usampler2D dots;
out vec4 pixel;
${DEPTH_GLSL}
void main() {
  ivec2 at = ivec2(gl_FragCoord.xy);
  pixel = texelFetch(colour, at, 0);
  uint stamp = texelFetch(dots, at, 0).r;
  if (stamp != 0u) {
    if (depthOf(mix(range.y, range.x, float(stamp >> 16) / 65535.0)) < texelFetch(depth, at, 0).r) {
      pixel.rgb = vec3(uvec3(stamp, stamp >> 5, stamp >> 11) & uvec3(31, 63, 31)) / vec3(31, 63, 31);
    }
  }
}`;

const shortColour = (colour) => ((colour >> 3) & 0x1f) | ((colour >> 5) & 0x7e0) | ((colour >> 8) & 0xf800);

class Dots {
  #gl;
  #program;
  #array;
  #texture = null;
  #image;
  #width;
  #height;

  constructor(gl) {
    this.#gl = gl;
    this.#array = gl.createVertexArray();
    this.#program = makeProgram(gl, DOTS_VERTEX, DOTS_FRAGMENT);
    this.#program.use();
    for (const [name, unit] of Object.entries(UNITS)) gl.uniform1i(this.#program[name], unit);
  }

  resize(width, height) {
    this.#gl.deleteTexture(this.#texture);
    this.#texture = makeTexture(this.#gl, UNITS.dots, this.#gl.R32UI, width, height);
    this.#image = new Uint32Array(width * height);
    this.#width = width;
    this.#height = height;
  }

  /** Draws the building's picture with those in `sight` whose scale is under `limit`. */
  draw(sight, limit, colours, lens) {
    const gl = this.#gl;
    this.#stamp(sight, limit, colours, lens);
    gl.activeTexture(gl.TEXTURE0 + UNITS.dots);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, this.#width, this.#height, gl.RED_INTEGER, gl.UNSIGNED_INT, this.#image);
    this.#program.use();
    gl.uniform3f(this.#program.range, lens.near, lens.far, lens.perspective);
    gl.bindVertexArray(this.#array);
    gl.disable(gl.DEPTH_TEST);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  #stamp({ count, row, x, y, towards, scale, seated }, limit, colours, lens) {
    const image = this.#image.fill(0), width = this.#width, height = this.#height, ratio = height / lens.height;
    const [, [, , upright], [, , steep]] = lens.axes, least = Math.round(LEAST_DOT * ratio);
    const units = 65535 / (lens.near - lens.far);
    for (let i = 0; i < count; i++) {
      if (scale[i] >= limit) continue;
      const size = scale[i] * ratio, stature = seated[i] ? BODY.seated : BODY.height;
      const wide = Math.max(Math.round(BODY.width * size * (seated[i] ? 1.5 : 1)), least);
      const tall = Math.max(Math.round(stature * upright * size), wide);
      const left = Math.round(x[i] * ratio - wide / 2);
      const foot = Math.round(height - y[i] * ratio - (tall - stature * upright * size) / 2);
      const first = Math.max(left, 0), last = Math.min(left + wide, width), full = colours[row[i]];
      const trunk = shortColour(full), legs = tall > 3 * ratio ? shortColour(full - ((full >> 2) & 0x3f3f3f)) : trunk;
      // From straight above only the head is seen, so all of a squat dot is as near as that.
      const rise = (stature * steep * units) / tall, low = tall === wide ? tall : 1;
      const base = (towards[i] + BODY.clearance - lens.far) * units;
      for (let k = Math.max(-foot, 0), top = Math.min(tall, height - foot); k < top; k++) {
        const nearness = clamp(base + Math.max(k + 1, low) * rise, 1, 65535);
        const stamp = ((nearness << 16) | (2.5 * (k + 1) <= tall ? legs : trunk)) >>> 0;
        for (let at = (foot + k) * width + first, end = at + last - first; at < end; at++) {
          if (stamp > image[at]) image[at] = stamp;
        }
      }
    }
  }
}
