// Unpacks the JSON data and the arrays that packing.py packs.

const ARRAY_TYPES = { uint8: Uint8Array, int32: Int32Array, uint32: Uint32Array, float32: Float32Array };

function fromBase64(text) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

async function inflate(deflated) {
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  try {
    return new Uint8Array(await new Response(stream).arrayBuffer());
  } catch {
    throw new Error("The run's data is damaged.");
  }
}

/** Returns one object with the keys of the JSON data and the arrays. */
async function unpack(deflated) {
  const bytes = await inflate(deflated);
  let at = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const { facts, arrays } = JSON.parse(new TextDecoder().decode(bytes.subarray(4, at)));
  for (const [name, type, length, planes] of arrays) {
    facts[name] = new ARRAY_TYPES[type](length);
    for (const plane of planes) interleave(bytes.subarray(at, (at += length)), facts[name], plane);
  }
  return facts;
}

function interleave(bytes, values, plane) {
  const whole = new Uint8Array(values.buffer), width = values.BYTES_PER_ELEMENT;
  for (let i = 0; i < bytes.length; i++) whole[i * width + plane] = bytes[i];
}
