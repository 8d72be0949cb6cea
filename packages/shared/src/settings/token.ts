import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "@tutti/contract";
import type { Settings } from "./schema.ts";

/** The admin token: `TUTTI_TOKEN`, or else the one in `TUTTI_HOME`, which is made on first use. */
export function adminToken({ token, home }: Pick<Settings, "token" | "home">): string {
  if (token) return token;
  const path = join(home, "token");
  if (!existsSync(path)) createTokenFile(home, path);
  const stored = readFileSync(path, "utf8").trim();
  if (!stored) throw InputError.at(path, "is empty. Delete it to get a new token.", "invalid_setting");
  return stored;
}

/** Linked into place whole, so that two commands that start together agree on one token. */
function createTokenFile(home: string, path: string): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomBytes(6).toString("hex")}`;
  writeFileSync(draft, `tutti_admin_${randomBytes(24).toString("hex")}\n`, { mode: 0o600 });
  try {
    linkSync(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
}
