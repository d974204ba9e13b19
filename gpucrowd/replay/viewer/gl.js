// WebGL helpers that the building and the figures share.

/** A context that draws only into framebuffers of its own, or null. */
const openContext = () => document.createElement("canvas").getContext("webgl2", { antialias: false, depth: false });

const closeContext = (gl) => gl?.getExtension("WEBGL_lose_context")?.loseContext();

function supported() {
  const gl = openContext();
  closeContext(gl);
  return Boolean(gl);
}

/** Compiles and links a program. The result has `use()`, and each uniform's location under its name. */
function makeProgram(gl, vertex, fragment) {
  const program = gl.createProgram(), log = [];
  for (const [kind, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, `#version 300 es\nprecision highp float;\n${source}`);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
    log.push(gl.getShaderInfoLog(shader));
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
    throw new Error(`WebGL refuses a shader: ${log.join("")}${gl.getProgramInfoLog(program)}`);
  }
  const made = { use: () => gl.useProgram(program) };
  for (let k = 0; k < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); k++) {
    const { name } = gl.getActiveUniform(program, k);
    made[name] = gl.getUniformLocation(program, name);
  }
  return made;
}

/** A framebuffer with `outputs` colour buffers and a depth buffer. `free()` deletes them all. */
function makeFramebuffer(gl, outputs, width, height) {
  const framebuffer = gl.createFramebuffer();
  const attachments = Array.from({ length: outputs }, (_, k) => gl.COLOR_ATTACHMENT0 + k);
  gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
  const buffers = [...attachments, gl.DEPTH_ATTACHMENT].map((attachment, k) => {
    const buffer = gl.createRenderbuffer();
    gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
    gl.renderbufferStorage(gl.RENDERBUFFER, k < outputs ? gl.RGBA8 : gl.DEPTH_COMPONENT32F, width, height);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, attachment, gl.RENDERBUFFER, buffer);
    return buffer;
  });
  const free = () => {
    gl.deleteFramebuffer(framebuffer);
    for (const buffer of buffers) gl.deleteRenderbuffer(buffer);
  };
  return { framebuffer, attachments, width, height, free };
}

// Every fragment shader writes a colour and a "nearness". That is a reversed depth of two bytes, from 0 at the
// frustum's `far` to NEAREST at its `near`, and dots.js tests against it. Pictures are drawn upside down, so that
// readPixels gives their top row first.
const NEAREST = 65535;
const OPAQUE = 0xff000000 | 0;
const BYTES_GLSL = `
vec2 bytesOf(float near) {
  float high = floor(near * (1.0 / 256.0));
  return vec2(near - 256.0 * high, high) * (1.0 / 255.0);
}`;
const OUTPUTS_GLSL = `
layout(location = 0) out vec4 pixel;
layout(location = 1) out vec4 nearness;
${BYTES_GLSL}
void writePixel(vec4 colour, float near) {
  pixel = colour;
  nearness = vec4(bytesOf(near), 0.0, 0.0);
}`;
