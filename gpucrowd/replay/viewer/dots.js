// People too small for a figure are "dots": upright strokes that the script writes into the picture's pixels, wherever
// they are nearer than what is there. Without a GPU, WebGL's points take over ten times as long.

const BODY = { height: 1.75, seated: 1.35, width: 0.46, clearance: 0.25 }; // m
const MIN_DOT = 2; // CSS pixels

/** Draws those in `visible` who are too small for figures. The picture's rows run from the top. */
function drawDots({ pixels, nearness, width, height }, visible, colours, frustum) {
  const { count, row, x, y, towards, scale, seated, limit } = visible, ratio = height / frustum.height;
  const upright = frustum.axes[1][2], steep = frustum.axes[2][2], least = Math.round(MIN_DOT * ratio);
  const units = NEAREST / (frustum.near - frustum.far), behind = frustum.far - BODY.clearance;
  for (let i = 0; i < count; i++) {
    if (scale[i] >= limit) continue;
    const size = scale[i] * ratio, stature = seated[i] ? BODY.seated : BODY.height, length = stature * upright * size;
    const wide = Math.max(((seated[i] ? 1.5 : 1) * BODY.width * size + 0.5) | 0, least);
    const tall = Math.max((length + 0.5) | 0, wide);
    const left = Math.floor(x[i] * ratio - wide / 2 + 0.5) | 0;
    const foot = Math.floor(y[i] * ratio + (tall - length) / 2 - 0.5) | 0;
    const first = Math.max(left, 0), last = Math.min(left + wide, width);
    const trunk = colours[row[i]], legs = trunk - ((trunk >> 2) & 0x3f3f3f);
    const face = trunk + ((~trunk >> 2) & 0x3f3f3f);
    const hips = tall > 3 * ratio ? (0.4 * tall) | 0 : 0, neck = tall > 7 * ratio && tall > wide ? 0.82 * tall : tall;
    // From above only the head is seen, so all of a squat dot is as near as that.
    const reach = stature * steep * units, rise = tall === wide ? 0 : reach / tall;
    const head = (towards[i] - behind) * units + reach;
    for (let k = Math.max(foot - height + 1, 0), top = Math.min(tall, foot + 1); k < top; k++) {
      const near = (head - (tall - 1 - k) * rise) | 0, colour = OPAQUE | (k < hips ? legs : k < neck ? trunk : face);
      for (let at = (foot - k) * width + first, end = at + last - first; at < end; at++) {
        if (near <= nearness[at]) continue;
        nearness[at] = near;
        pixels[at] = colour;
      }
    }
  }
}
