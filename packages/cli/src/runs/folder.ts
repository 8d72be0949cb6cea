import { mkdirSync, statSync } from "node:fs";
import type { Client } from "@tutti/client";
import { InputError } from "@tutti/contract";
import { folderRecordsIn, locateFolder, registerFolder } from "@tutti/workshop/register";
import {
  type FolderWorkspace,
  type Skipped,
  snapshotFolder,
  uploadSnapshot,
  workspaceOf,
} from "@tutti/workspace/folder";
import { createHome } from "../stack/home.ts";
import { say } from "../terminal/output.ts";
import { briefly, counted, oneLine } from "../terminal/wording.ts";

export type Folder = { upload(client: Client): Promise<FolderWorkspace> };

export function checkFolder(dir: string): void {
  try {
    if (statSync(dir).isDirectory()) return;
  } catch (error) {
    throw InputError.at(`--dir ${dir}`, `cannot be read: ${(error as Error).message}`);
  }
  throw InputError.at(`--dir ${dir}`, "is not a folder");
}

/** A run on a server needs no home, and without one only reads all its files each time. */
function memosIn(home: string): string | undefined {
  try {
    createHome(home);
    mkdirSync(folderRecordsIn(home), { recursive: true, mode: 0o700 });
    return folderRecordsIn(home);
  } catch {
    return undefined;
  }
}

/** Starts at once, so that the folder is read while the services start. Stacks with this `home` learn where it is. */
export function readFolder(dir: string, home?: string): Folder {
  const reading = Promise.all([snapshotFolder(dir, home && memosIn(home)), home ? locateFolder(dir) : undefined]);
  // `upload` reports it.
  reading.catch(() => {});

  async function upload(client: Client): Promise<FolderWorkspace> {
    const [uploaded, { tenant }] = await Promise.all([
      reading.then(([snapshot]) => uploadSnapshot(snapshot, client)),
      client.identity(),
    ]);
    const { id, files, skipped } = uploaded;
    const [, located] = await reading;
    if (home && located)
      await registerFolder(home, id, located, tenant).catch((error: Error) =>
        say(`Commands will not find this folder's installed dependencies: ${error.message}`),
      );
    say(`Workspace: ${counted(files, "file")}`);
    // One line for all secrets, whatever their sort.
    const kindOf = ({ reason }: Skipped): string => reason.replace(/ \(.*/, "");
    for (const kind of new Set(skipped.map(kindOf))) {
      const paths = skipped.filter((file) => kindOf(file) === kind).map(({ path }) => oneLine(path));
      say(`Left out (${kind}): ${briefly(paths)}`);
    }
    return workspaceOf(uploaded);
  }
  return { upload };
}
