import { EXIT } from "../exit.ts";

/** `npm start` passes on a Ctrl-C that the terminal has delivered already. */
const ECHO_MS = 250;

/** Resolves at the first of these signals. A second one ends the process at once. */
export function firstSignal(...signals: NodeJS.Signals[]): Promise<void> {
  return new Promise((resolve) => {
    let firstAt: number | undefined;
    const onSignal = (): void => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > ECHO_MS) process.exit(EXIT.interrupted);
      resolve();
    };
    for (const signal of signals) process.on(signal, onSignal);
  });
}
