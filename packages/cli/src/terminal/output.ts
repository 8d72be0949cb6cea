// Everything that the CLI prints goes through `printable`, so no model, file or error can send the terminal a command.

/** Control characters but tab and newline, and the marks that reorder text. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Shows them as JSON escapes, so that printed JSON still parses to the exact text. */
export function printable(text: string): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, escaped);
}

/** The result, on stdout. */
export function print(text: string): void {
  process.stdout.write(printable(text.endsWith("\n") ? text : `${text}\n`));
}

export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

/** A file or a pipe gets the exact bytes, which `git apply` needs. */
export function printPatch(patch: Uint8Array): void {
  if (process.stdout.isTTY) print(new TextDecoder().decode(patch));
  else process.stdout.write(patch);
}

let eraseLiveView: (() => void) | undefined;

/** While a view is drawn in place, it is erased for each line, and draws itself again below. */
export function keepBelow(erase: (() => void) | undefined): void {
  eraseLiveView = erase;
}

/** Progress and errors, on stderr. */
export function say(text: string, ending = "\n"): void {
  eraseLiveView?.();
  process.stderr.write(printable(text) + ending);
}

let lostOutput: Error | undefined;

/** A failed write must not end the command half way, with its run still going. */
export function surviveFailedWrites(): void {
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // A reader that leaves early, as `head` does, has all that it wanted.
    if (error.code !== "EPIPE") lostOutput ??= error;
  });
}

/** Waits until everything is written. False, having said why, if the result could not be. */
export async function flushOutput(): Promise<boolean> {
  const flush = (stream: NodeJS.WriteStream): Promise<void> =>
    new Promise((resolve) => stream.write("", () => setImmediate(resolve)));
  await flush(process.stdout);
  if (lostOutput) say(`tutti: cannot write to stdout: ${lostOutput.message}`);
  await flush(process.stderr);
  return !lostOutput;
}
