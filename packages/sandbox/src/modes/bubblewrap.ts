import { spawn } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { launcher, type Places } from "../command/launcher.ts";
import { type Mode, makeRoot, openSession, probe, probeBasics } from "../command/session.ts";
import type { Host } from "../host/host.ts";
import { findProgram, runProgram } from "../host/paths.ts";
import { NoSandbox, type Sandbox } from "../sandbox.ts";
import { adviceFor, NOT_INSTALLED } from "./bubblewrap-advice.ts";
import { bubblewrapArguments, type Features, seenFrom, writeStandIns } from "./bubblewrap-arguments.ts";

const ARGUMENTS_FD = 4;
const INFO_FD = 5;
const SETUID = 0o4000;

export async function openBubblewrap(host: Host): Promise<Sandbox> {
  const program = findProgram("bwrap", host.toolchains.path);
  if (!program) throw new NoSandbox(NOT_INSTALLED);
  const { stdout: help } = await runProgram(program, ["--help"], { env: {} }).catch((error: Error) => {
    throw new NoSandbox(`${program} does not run: ${error.message.trim()}\nInstall bubblewrap again.`);
  });
  const has = (flag: string): boolean => help.includes(`${flag} `) && (statSync(program).mode & SETUID) === 0;
  const features = { size: has("--size"), disableUserns: has("--disable-userns") };

  const open: Sandbox["open"] = async (parent) =>
    openSession(host, await makeRoot(parent), (places) => bubblewrapMode(host, program, features, places));
  const [canOverlay] = await Promise.all([
    has("--tmp-overlay") && overlaysWork(open),
    probeBasics(open).catch((error: Error) => {
      throw error instanceof NoSandbox
        ? new NoSandbox(`${error.message}\n${adviceFor(program, error.message)}`)
        : error;
    }),
  ]);
  const shortcomings = [
    process.getuid?.() === 0 &&
      "Tutti runs as root, so a command's processes are not limited in number, and it can change the modes of /dev/null and the like.",
    !features.disableUserns &&
      "This bubblewrap cannot keep commands from making user namespaces, or bound /dev/shm. Version 0.8 can, if it is not setuid.",
  ].filter((sentence) => sentence !== false);
  return { kind: "bubblewrap", shortcomings, canMount: true, canOverlay, open };
}

/** The flags are not enough: the kernel and the file system must allow it too. */
function overlaysWork(open: Sandbox["open"]): Promise<boolean> {
  return probe(open, ({ folder }) => ({
    command: "touch /kept/probe /throwaway/probe",
    mounts: [
      { kind: "overlay", from: folder, at: "/kept", changes: join(folder, "../changes") },
      { kind: "overlay", from: folder, at: "/throwaway" },
    ],
  })).then(
    ({ exitCode }) => exitCode === 0,
    () => false,
  );
}

function bubblewrapMode(host: Host, program: string, features: Features, places: Places): Mode {
  writeStandIns(places);
  return {
    start(command, stdio) {
      const options = bubblewrapArguments(host, features, places, command);
      if (options.some((option) => option.includes("\0"))) throw new Error("A path or a variable holds a NUL.");
      const inside = launcher(host, seenFrom(places, command), command);
      // No environment, since /proc would show it. The options go through a pipe, since `ps` would show the variables.
      const child = spawn(program, ["--args", `${ARGUMENTS_FD}`, "--info-fd", `${INFO_FD}`, "--", ...inside], {
        env: {},
        cwd: "/",
        detached: true,
        stdio: [...stdio, "pipe", "pipe"],
      });
      // If bubblewrap leaves without reading, its own message says why.
      (child.stdio?.at(ARGUMENTS_FD) as Writable | undefined)?.on("error", () => {}).end(`${options.join("\0")}\0`);
      const info = text(child.stdio?.at(INFO_FD) as Readable).catch(() => "");

      // The launcher is process 1 of its namespace. The kernel ends all others before bubblewrap sees it go.
      async function end(): Promise<void> {
        const isRunning = (): boolean => child.pid !== undefined && child.exitCode === null && !child.signalCode;
        const first = isRunning() && (await info).match(/"child-pid": *(\d+)/)?.[1];
        if (first && isRunning()) process.kill(Number(first), "SIGKILL");
      }
      return { child, end };
    },
  };
}
