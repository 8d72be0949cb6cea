import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { findOnPath } from "../../../../scripts/path.mjs";
import { SettingsFile } from "../../../shared/src/settings/schema.ts";
import { removeFolder, SYSTEM_PATH, textOf } from "../host/paths.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const NOBODY = 65_534;

export const KEY = "sk-only-the-service-knows";
export const isLinux = process.platform === "linux";
export const isRoot = isLinux && process.getuid() === 0;
export const canBeNobody =
  isRoot &&
  [process.execPath, findOnPath("bwrap")].every((path) => spawnSync(path, ["--version"], { uid: NOBODY }).status === 0);

export const settingsOf = (given) => SettingsFile.parse(given);

/** A folder with a made-up home in it. Everything in it is open to all users, so that file modes prove nothing. */
export function makeMachine() {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "tutti sandbox ")));
  onTestFinished(() => removeFolder(base));
  fs.chmodSync(base, 0o755);
  const write = (path, text = "") => {
    fs.mkdirSync(dirname(join(base, path)), { recursive: true });
    fs.writeFileSync(join(base, path), text, { mode: 0o755 });
    return join(base, path);
  };
  write("home/.profile");
  return { base, home: join(base, "home"), write };
}

let bundle;

/** What a container has to itself, with the capabilities that the compose file gives a worker. */
function asContainer({ firewall = true, without = "" }) {
  const { worker } = parse(fs.readFileSync(here("../../../../docker-compose.yml"), "utf8"), { merge: true }).services;
  const kept = worker.cap_add.filter((name) => name !== without).map((name) => `+${name.toLowerCase()}`);
  // The shell outlives the service, or the end of the namespace would do the sandbox's work for it.
  const init =
    "ip link set lo up; ip link add out up type veth peer name far; ip link set far up; " +
    'ip address add 198.51.100.1/24 dev out; "$@"; read -r _';
  return [
    ...["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", init, "init"],
    ...["setpriv", "--bounding-set", `-all,${kept}`],
    ...(firewall ? [here("../../container/tutti-firewall")] : []),
  ];
}

/** Starts a service on the machine. A container's firewall exists only in the network namespace made here. */
export async function startService(machine, { settings = {}, env = {}, path = [], nobody = false, ...container } = {}) {
  bundle ??= buildSync({
    entryPoints: [here("service.ts")],
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
  }).outputFiles[0].text;
  const script = machine.write("service.mjs", bundle);
  const tools = join(machine.base, "tools");
  fs.mkdirSync(tools, { recursive: true });
  if (!fs.existsSync(join(tools, "bwrap"))) fs.symlinkSync(findOnPath("bwrap"), join(tools, "bwrap"));
  const temporary = dirname(machine.write("tmp/.keep"));
  if (nobody) execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, machine.base]);

  const wrapper = settings.sandbox === "container" ? asContainer(container) : [];
  const [program, ...args] = [...wrapper, process.execPath, script];
  const PATH = [...path, tools, dirname(process.execPath), ...SYSTEM_PATH].join(":");
  const child = spawn(program, args, {
    cwd: machine.base,
    env: { PATH, HOME: machine.home, TMPDIR: temporary, OPENAI_API_KEY: KEY, ...env },
    stdio: ["pipe", "inherit", "inherit", "ipc"],
    ...(nobody ? { uid: NOBODY, gid: NOBODY } : {}),
  });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.stdin.destroy();
    if (child.connected) child.disconnect();
    await exited;
  });

  const waiting = [];
  child.on("message", ({ id, value, error }) =>
    error ? waiting[id].reject(new Error(error)) : waiting[id].resolve(value),
  );
  const call = (name, ...args) =>
    new Promise((resolve, reject) => child.send({ id: waiting.push({ resolve, reject }) - 1, name, args }));
  const sandbox = await call("start", settingsOf({ home: join(machine.home, "tutti"), ...settings }));

  async function open() {
    const { id, ...folders } = await call("open");
    const run = (command, options = {}) => call("run", id, command, options);
    const say = async (command, options) => (await run(command, options)).output.trim();
    return { ...folders, run, say, close: () => call("close", id) };
  }
  return { sandbox, call, open, ...(await open()) };
}

/** A `sleep` that no other test starts, and a way to count those that are alive. */
export function markedSleep() {
  const seconds = `59.${String(Math.random()).slice(2)}`;
  const isOne = (pid) => textOf(`/proc/${pid}/cmdline`) === `sleep\0${seconds}\0`;
  return { sleep: `sleep ${seconds}`, alive: () => fs.readdirSync("/proc").filter(isOne).length };
}
