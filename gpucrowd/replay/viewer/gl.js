// The little of WebGL's plumbing that the layers share.

const CONTEXT = { alpha: false, antialias: false, depth: true };

function supported() {
  const gl = document.createElement("canvas").getContext("webgl2", CONTEXT);
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return Boolean(gl);
}

/** `use()` makes it current. Its other keys are the locations of its uniforms. */
function makeProgram(gl, vertex, fragment) {
  const program = gl.createProgram(), log = [];
  for (const [kind, source] of [[gl.VERTEX_SHADER, vertex], [gl.FRAGMENT_SHADER, fragment]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, `#version 300 es\nprecision highp float;\nprecision highp sampler2D;\n${source}`);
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

/** A texture that is read pixel by pixel, and stays bound to its unit. */
function makeTexture(gl, unit, format, width, height) {
  const texture = gl.createTexture();
  gl.activeTexture(gl.TEXTURE0 + unit);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texStorage2D(gl.TEXTURE_2D, 1, format, width, height);
  for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
  return texture;
}

const UNITS = { colour: 0, depth: 1, dots: 2 };

// `range` is (near, far, perspective) of Camera.lens. This turns metres towards the camera into
// what a depth buffer holds, from 0 at near to 1 at far.
const DEPTH_GLSL = `
uniform vec3 range;
float depthOf(float towards) {
  return (range.x - towards) / (range.x - range.y) * (1.0 - range.y * range.z) / (1.0 - towards * range.z);
}`;
