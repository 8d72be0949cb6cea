/** How test runners and compilers begin the report of a failure. */
const FAILURE =
  /^\W{0,8}(not ok|FAIL(ED)?\b|--- FAIL|ERROR\b|error(\[\w+\])?:|\w*Error\b.{0,40}:|Traceback|panic:)|^\s*[✗✖×●] |\berror TS\d+:|: error:/;
const LINES_AFTER = 12;
const MOST_CHARS = 5000;
const LONGEST_LINE = 300;

/** Picks the failures out of a stream, since one among a thousand passing tests is rarely at either end. */
export class Failures {
  readonly found: string[] = [];
  #chars = 0;
  #unfinished = "";
  #linesWanted = 0;

  add(text: string): void {
    if (this.#chars >= MOST_CHARS) return;
    const lines = (this.#unfinished + text).split("\n");
    this.#unfinished = lines.pop()?.slice(0, LONGEST_LINE) ?? "";
    for (const whole of lines) {
      const line = whole.slice(0, LONGEST_LINE).toWellFormed();
      if (FAILURE.test(line)) {
        this.found.push("");
        this.#linesWanted = 1 + LINES_AFTER;
      }
      if (this.#linesWanted-- <= 0) continue;
      this.found.push(`${this.found.pop()}${line}\n`);
      this.#chars += line.length + 1;
      if (this.#chars >= MOST_CHARS) return;
    }
  }
}
