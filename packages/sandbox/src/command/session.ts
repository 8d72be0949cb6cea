import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import type { Host } from "../host/host.ts";
import { removeFolder, runProgram, SYSTEM_ENV } from "../host/paths.ts";
import { type Command, NoSandbox, type Outcome, type Sandbox, type Session } from "../sandbox.ts";
import { type Places, STARTED_FD, scriptIn, settingIn } from "./launcher.ts";
import { OutputPipe } from "./pipe.ts";

export type Started = {
  child: ChildProcess;
  /** Ends every process of the command, and resolves when they are gone. May be called more than once. */
  end(): Promise<void>;
};

/** What differs between the kinds of sandbox. */
export type Mode = {
  prepare?(command: Command, pipe: string): Promise<void>;
  start(command: Command, stdio: ["ignore", number, number, "pipe"]): Started;
  release?(): Promise<void>;
};

/** The longest that a timer can wait. */
const FOREVER_MS = 2 ** 31 - 1;

export async function makeRoot(parent: string): Promise<string> {
  await mkdir(parent, { recursive: true, mode: 0o700 });
  return realpath(await mkdtemp(join(parent, "s-")));
}

/** `root` itself is never a command's to change, so none can swap one of these folders for a link. */
export async function openSession(host: Host, root: string, modeOf: (places: Places) => Mode): Promise<Session> {
  const places = {
    work: join(root, "work"),
    home: join(root, "home"),
    tmp: join(root, "tmp"),
    given: join(root, "given"),
  };
  const pipePath = join(root, "output");
  await Promise.all(Object.values(places).map((folder) => mkdir(folder)));
  await Promise.all([
    runProgram("mkfifo", ["-m", "600", pipePath], { env: SYSTEM_ENV }),
    ...Object.entries(host.network.files).map(([name, text]) => writeFile(settingIn(places, name), text)),
  ]);
  const mode = modeOf(places);
  const closing = new AbortController();
  let running: Promise<Outcome> | undefined;
  let closed: Promise<void> | undefined;

  async function execute(command: Command): Promise<Outcome> {
    if (command.command.includes("\0")) {
      return { exitCode: 2, timedOut: false, output: "The command was not run: it holds a NUL character.\n" };
    }
    await rm(scriptIn(places), { force: true });
    await writeFile(scriptIn(places), command.command);
    await mode.prepare?.(command, pipePath);
    return supervise(mode, command, pipePath, [command.signal, closing.signal]);
  }

  async function close(): Promise<void> {
    closing.abort(new Error("The sandbox's session is closed."));
    await running?.catch(() => {});
    await removeFolder(root).finally(mode.release);
  }

  return {
    folder: places.work,
    home: places.home,
    async run(command) {
      closing.signal.throwIfAborted();
      if (running) throw new Error("A session runs one command at a time.");
      running = execute(command);
      return running.finally(() => {
        running = undefined;
      });
    },
    close: () => (closed ??= close()),
  };
}

async function supervise(mode: Mode, command: Command, pipePath: string, signals: AbortSignal[]): Promise<Outcome> {
  for (const signal of signals) signal.throwIfAborted();
  const pipe = new OutputPipe(pipePath);
  let printed = { output: "" };
  const ending = await watch(
    () => mode.start(command, ["ignore", pipe.writer, pipe.writer, "pipe"]),
    command,
    signals,
  ).finally(() => {
    printed = pipe.finish();
  });
  for (const signal of signals) signal.throwIfAborted();
  if (ending.timedOut) return { exitCode: null, timedOut: true, ...printed };
  if (!ending.started)
    throw new NoSandbox(`The sandbox did not start: ${printed.output.trim() || "it gave no reason"}`);
  return { exitCode: ending.exitCode, timedOut: false, ...printed };
}

type Ending = { started: boolean; timedOut: boolean; exitCode: number };

async function watch(start: () => Started, { timeoutMs }: Command, signals: AbortSignal[]): Promise<Ending> {
  const { child, end } = start();
  const report = child.stdio?.[STARTED_FD] as Readable | undefined;
  const started = new Promise<boolean>((resolve) => {
    for (const event of ["data", "close", "error"]) report?.on(event, () => resolve(event === "data"));
  });
  let timedOut = false;
  // A failure to end is reported by the call below.
  const stop = (): void => void end().catch(() => {});
  const timer = setTimeout(
    () => {
      timedOut = true;
      stop();
    },
    Math.min(timeoutMs, FOREVER_MS),
  );
  for (const signal of signals) signal.addEventListener("abort", stop);
  try {
    const [code, killedBy] = (await once(child, "exit").catch((error: Error) => {
      throw new NoSandbox(`The sandbox did not start: ${error.message}`);
    })) as [number | null, NodeJS.Signals];
    const exitCode = code ?? 128 + constants.signals[killedBy];
    return { timedOut, exitCode, started: timedOut || (await started) };
  } finally {
    clearTimeout(timer);
    for (const signal of signals) signal.removeEventListener("abort", stop);
    await end();
  }
}

/** Runs one command in a session of its own, to see what works on this machine. */
export async function probe(
  open: Sandbox["open"],
  commandFor: (session: Session) => Partial<Command> & { command: string },
): Promise<Outcome> {
  const session = await open(tmpdir());
  try {
    const signal = new AbortController().signal;
    return await session.run({ network: false, timeoutMs: 30_000, signal, ...commandFor(session) });
  } finally {
    await session.close();
  }
}

/** Throws `NoSandbox` unless a command can start and write to its folders. */
export async function probeBasics(open: Sandbox["open"]): Promise<void> {
  const { exitCode, output } = await probe(open, () => ({ command: 'touch probe "$HOME/probe" "$TMPDIR/probe"' }));
  if (exitCode !== 0) throw new NoSandbox(`A first command failed in the sandbox: ${output.trim() || "no output"}`);
}

export function refuseMounts({ at, mounts = [] }: Command): void {
  if (at || mounts.some((mount) => mount.at)) throw new Error("This sandbox cannot mount: see `canMount`.");
}
