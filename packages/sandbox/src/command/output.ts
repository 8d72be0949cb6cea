const HEAD = 6_000;
const TAIL = 10_000;
/** Bytes kept for each character shown: room for UTF-8 and for escapes. */
const ROOM = 8;

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
const CONTROLS = /[^\P{Cc}\n\t]/gu;

const clean = (bytes: Buffer): string =>
  bytes
    .toString()
    .replace(ESCAPES, "")
    .replace(/\r+\n?/g, "\n")
    .replace(CONTROLS, "");

/** Keeps the start and the end of a stream in a fixed amount of memory. */
export class Output {
  readonly #head = Buffer.alloc(HEAD * ROOM);
  readonly #tail = Buffer.alloc(TAIL * ROOM);
  #headSize = 0;
  #tailSize = 0;
  #size = 0;

  get size(): number {
    return this.#size;
  }

  add(chunk: Buffer): void {
    this.#size += chunk.length;
    const taken = chunk.copy(this.#head, this.#headSize);
    this.#headSize += taken;
    const rest = chunk.subarray(taken).subarray(-this.#tail.length);
    const kept = Math.min(this.#tailSize, this.#tail.length - rest.length);
    this.#tail.copyWithin(0, this.#tailSize - kept, this.#tailSize);
    this.#tailSize = kept + rest.copy(this.#tail, kept);
  }

  text(): string {
    const head = this.#head.subarray(0, this.#headSize);
    const tail = this.#tail.subarray(0, this.#tailSize);
    const lost = this.#size - head.length - tail.length;
    if (lost > 0) return shorten(clean(head), clean(tail), this.#size);
    const whole = clean(Buffer.concat([head, tail]));
    return whole.length <= HEAD + TAIL ? whole : shorten(whole, whole, Buffer.byteLength(whole));
  }
}

/** Cuts between lines where that costs little, and never inside a character. */
function shorten(start: string, end: string, bytes: number): string {
  const head = start.slice(0, HEAD).replace(/(?<=\n).{1,200}$|\p{Cs}$/u, "");
  const tail = end.slice(-TAIL).replace(/^.{0,200}\n(?!$)|^\p{Cs}/u, "");
  const leftOut = (bytes - Buffer.byteLength(head + tail)).toLocaleString("en");
  return `${head}${head.endsWith("\n") ? "" : "\n"}[${leftOut} bytes of output left out]\n${tail}`;
}
