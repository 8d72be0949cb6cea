import { Failures } from "./failures.ts";

const HEAD = 6_000;
const TAIL = 10_000;
/** Bytes kept for each character shown: room for UTF-8 and for escapes. */
const ROOM = 8;
/** An endless stream is not searched for failures past this. */
const SEARCHED_BYTES = 4_000_000;
/** Up to this much of a long output is also kept as it is. */
const WHOLE_BYTES = 8 * 2 ** 20;

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
const CONTROLS = /[^\P{Cc}\n\t]/gu;

const clean = (bytes: Buffer): string =>
  bytes
    .toString()
    .replace(ESCAPES, "")
    .replace(/\r+\n?/g, "\n")
    .replace(CONTROLS, "");

/** Keeps the start and the end of a stream, and the first failures between them, in a bounded amount of memory. */
export class Output {
  readonly #head = Buffer.alloc(HEAD * ROOM);
  readonly #tail = Buffer.alloc(TAIL * ROOM);
  readonly #failures = new Failures();
  readonly #first: Buffer[] = [];
  #headSize = 0;
  #tailSize = 0;
  #size = 0;

  get size(): number {
    return this.#size;
  }

  add(chunk: Buffer): void {
    const pastHead = chunk.subarray(Math.max(0, HEAD - this.#size));
    if (pastHead.length > 0 && this.#size < SEARCHED_BYTES) this.#failures.add(clean(pastHead));
    if (this.#size < WHOLE_BYTES) this.#first.push(Buffer.from(chunk.subarray(0, WHOLE_BYTES - this.#size)));
    this.#size += chunk.length;
    const taken = chunk.copy(this.#head, this.#headSize);
    this.#headSize += taken;
    const rest = chunk.subarray(taken).subarray(-this.#tail.length);
    const kept = Math.min(this.#tailSize, this.#tail.length - rest.length);
    this.#tail.copyWithin(0, this.#tailSize - kept, this.#tailSize);
    this.#tailSize = kept + rest.copy(this.#tail, kept);
  }

  /** All of it, if that is more than `text` gives. Of a flood, the start and the end. */
  whole(): string | undefined {
    const first = clean(Buffer.concat(this.#first));
    const past = this.#size - WHOLE_BYTES;
    if (past <= 0) return first.length > HEAD + TAIL ? first : undefined;
    const tail = this.#tail.subarray(0, this.#tailSize).subarray(-past);
    return `${first}${past > tail.length ? `\n${leftOut(past - tail.length)}` : ""}${clean(tail)}`;
  }

  text(): string {
    const head = this.#head.subarray(0, this.#headSize);
    const tail = this.#tail.subarray(0, this.#tailSize);
    const lost = this.#size - head.length - tail.length;
    if (lost > 0) return shorten(clean(head), clean(tail), this.#size, this.#failures.found);
    const whole = clean(Buffer.concat([head, tail]));
    return whole.length <= HEAD + TAIL ? whole : shorten(whole, whole, Buffer.byteLength(whole), this.#failures.found);
  }
}

const leftOut = (bytes: number): string => `[${bytes.toLocaleString("en")} bytes of output left out]\n`;

/** Cuts between lines where that costs little, and never inside a character. */
function shorten(start: string, end: string, bytes: number, failures: string[]): string {
  const head = start.slice(0, HEAD).replace(/(?<=\n).{1,200}$|\p{Cs}$/u, "");
  const tail = end.slice(-TAIL).replace(/^.{0,200}\n(?!$)|^\p{Cs}/u, "");
  const hidden = failures.filter((failure) => !head.includes(failure) && !tail.includes(failure));
  const among = hidden.length > 0 ? `[among them:]\n${hidden.join("")}[the end of the output:]\n` : "";
  return `${head}${head.endsWith("\n") ? "" : "\n"}${leftOut(bytes - Buffer.byteLength(head + tail))}${among}${tail}`;
}
