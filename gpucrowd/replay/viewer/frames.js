// The run's frames, fetched and decoded a block at a time. blocks.py describes a block.

const KEPT_BLOCKS = 4;

const unzigzag = (code) => (code >>> 1) ^ -(code & 1);

function runningSum(codes) {
  const sums = new Int32Array(codes.length);
  for (let i = 0, sum = 0; i < codes.length; i++) sums[i] = sum += unzigzag(codes[i]);
  return sums;
}

/** Decodes a delta-coded column into its values, with shape (frames, people). */
function undoDeltas(Type, firstCodes, codes, frames) {
  const first = runningSum(firstCodes), people = first.length, values = new Type(frames * people);
  for (let i = 0, at = 0; i < people; i++) {
    let value = (values[i] = first[i]);
    for (let k = 1; k < frames; k++) values[k * people + i] = value += unzigzag(codes[at++]);
  }
  return values;
}

async function decodeBlock(bytes) {
  const packed = await unpack(bytes), { times, out, cars, leaves, exit } = packed;
  const block = { times, out, cars, leaves, exit, person: runningSum(packed.person) };
  for (const [name, Type] of Object.entries({ x: Int32Array, y: Int32Array, floor: Uint16Array, speed: Uint8Array })) {
    block[name] = undoDeltas(Type, packed[`${name}First`], packed[name], times.length);
  }
  return block;
}

class Frames {
  progress = null;
  #source;
  #kept = new Map(); // promises of blocks, with the most recently used last

  constructor(source) {
    this.#source = source;
  }

  async refresh() {
    const progress = await this.#source.progress();
    // Exits and exit times are final only once the run has ended.
    if (progress.status !== this.progress?.status || progress.end < this.progress.end) this.#kept.clear();
    this.progress = progress;
  }

  /** The block that holds this time. With `ahead`, the next one is made ready too. */
  async at(time, ahead) {
    const { start, interval, perBlock, blocks } = this.progress;
    const index = clamp(Math.floor((time - start) / (interval * perBlock)), 0, blocks - 1);
    let block = await this.#block(index);
    if (block.times.at(-1) < time - 1e-6) { // it has grown since
      this.#kept.delete(index);
      block = await this.#block(index);
    }
    if (ahead && index + 1 < blocks) this.#block(index + 1).catch(() => {}); // it is asked for again when due
    return block;
  }

  #block(index) {
    let block = this.#kept.get(index);
    if (!block) {
      block = this.#source.block(index).then(decodeBlock);
      block.catch(() => this.#kept.get(index) === block && this.#kept.delete(index));
    }
    this.#kept.delete(index);
    this.#kept.set(index, block);
    if (this.#kept.size > KEPT_BLOCKS) this.#kept.delete(this.#kept.keys().next().value);
    return block;
  }
}
