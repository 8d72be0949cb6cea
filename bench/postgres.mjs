import { execFile } from "node:child_process";
import { chownSync, existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { findOnPath } from "../scripts/path.mjs";

const DEBIAN = "/usr/lib/postgresql";
const output = async (program, args, options) => (await promisify(execFile)(program, args, options)).stdout;

export function findPostgres() {
  const initdb = findOnPath("initdb");
  if (initdb) return dirname(realpathSync(initdb));
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).toSorted((a, b) => b - a) : [];
  const folder = versions.map((version) => join(DEBIAN, version, "bin")).find((bin) => existsSync(join(bin, "initdb")));
  if (folder) return folder;
  throw new Error("The peers need PostgreSQL. Install `postgresql` from apt or conda-forge, or pass --system tutti.");
}

/** PostgreSQL refuses to run as root. */
async function userFor(folder) {
  if (process.getuid() !== 0) return {};
  const [uid, gid] = await Promise.all(["-u", "-g"].map(async (flag) => Number(await output("id", [flag, "nobody"]))));
  chownSync(folder, uid, gid);
  return { uid, gid };
}

/** Stock settings, so every commit is synced to disk. Like the benchmark's Redis, it has a Unix socket and no port. */
export async function startPostgres(processes) {
  const { folder } = processes;
  const bin = findPostgres();
  const user = await userFor(folder);
  const setUp = ["--pgdata=data", "--username=bench", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"];
  await output(join(bin, "initdb"), setUp, { cwd: folder, env: {}, ...user });
  const server = await processes.launch("postgres", [join(bin, "postgres"), "-D", "data", "-h", "", "-k", folder], {
    ready: /ready to accept connections/,
    user,
    stopSignal: "SIGQUIT",
  });
  const url = `postgresql://bench@localhost/postgres?host=${encodeURIComponent(folder)}`;
  return { server, url, ask: (sql) => output(join(bin, "psql"), [url, "-XAtc", sql], { env: {} }) };
}
