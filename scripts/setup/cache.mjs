import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const cacheFolder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tutti");

const lock = join(cacheFolder, "install.lock");

/** Installs what is missing, one process at a time: two first commands at once would wreck each other's files. */
export async function installUnless(isInstalled, install) {
  if (isInstalled()) return;
  mkdirSync(cacheFolder, { recursive: true });
  if (!takeLock()) {
    console.error(`Waiting for another installation to finish. If there is none, delete ${lock}`);
    while (!takeLock()) await sleep(200);
  }
  const release = () => rmSync(lock, { force: true });
  process.once("exit", release);
  try {
    if (!isInstalled()) await install();
  } finally {
    process.off("exit", release);
    release();
  }
}

function takeLock() {
  try {
    writeFileSync(lock, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
    if (!holderIsDead()) return false;
    rmSync(lock, { force: true });
    return takeLock();
  }
}

function holderIsDead() {
  try {
    process.kill(Number(readFileSync(lock, "utf8")), 0);
    return false;
  } catch (error) {
    return error.code === "ESRCH";
  }
}
