import { appendFileSync, lutimesSync, readlinkSync } from "node:fs";
import { promisify } from "node:util";
import { constants, gunzip, gzip } from "node:zlib";
import { modeOf, pacer } from "@tutti/workspace";
import { z } from "zod";
import { bytesOnDisk, FolderWriter, readPlainFile } from "../disk/files.ts";
import { walk } from "../disk/walk.ts";

/** Small enough not to hold up Redis, or the other commands on its connection. */
const CHUNK_BYTES = 4 * 2 ** 20;

const isInside = (path: string): boolean =>
  /^(files|home)(\/|$)/.test(path) && path.split("/").every((name) => !["", ".", ".."].includes(name));

/** A chunk is a gzipped line of JSON that lists pieces, and then their bytes. `more` goes on with the last file. */
const Pieces = z.array(
  z.object({
    path: z.string().refine(isInside),
    kind: z.enum(["folder", "file", "executable", "link", "more"]),
    size: z.int().min(0),
    mtime: z.number(),
  }),
);
type Piece = z.infer<typeof Pieces>[number];

/** Hands the `files` and `home` of a cache entry to `send`, chunk by chunk. */
export async function pack(entry: string, send: (chunk: Buffer) => Promise<void>): Promise<void> {
  let [pieces, contents, size]: [Piece[], Buffer[], number] = [[], [], 0];
  async function flush(): Promise<void> {
    const plain = Buffer.concat([Buffer.from(`${JSON.stringify(pieces)}\n`), ...contents]);
    [pieces, contents, size] = [[], [], 0];
    await send(await promisify(gzip)(plain, { level: constants.Z_BEST_SPEED, chunkSize: 2 ** 20 }));
  }
  async function add(piece: Omit<Piece, "size">, bytes: Buffer): Promise<void> {
    pieces.push({ ...piece, size: bytes.length });
    contents.push(bytes);
    size += bytes.length + piece.path.length + 100;
    if (size >= CHUNK_BYTES) await flush();
  }

  await walk(entry, async (path, stats) => {
    if (!stats || !isInside(path)) return false;
    const location = `${entry}/${path}`;
    const piece = { path, mtime: stats.mtimeMs / 1000 };
    if (stats.isDirectory()) await add({ ...piece, kind: "folder" }, Buffer.alloc(0));
    else if (stats.isSymbolicLink()) await add({ ...piece, kind: "link" }, readlinkSync(location, "buffer"));
    for (let at = 0; stats.isFile() && (at === 0 || at < stats.size); at += CHUNK_BYTES) {
      const bytes = readPlainFile(location, Math.min(CHUNK_BYTES, stats.size - at), at);
      await add({ ...piece, kind: at > 0 ? "more" : (modeOf(stats) ?? "file") }, bytes);
    }
    return true;
  });
  await flush();
}

/** Writes nothing outside `entry`, whatever the chunks say. Answers the bytes that it takes on disk. */
export async function unpack(chunks: AsyncIterable<Buffer>, entry: string): Promise<number> {
  const writer = new FolderWriter(entry);
  const pace = pacer();
  let lastFile: string | undefined;
  let written = 0;
  for await (const chunk of chunks) {
    const plain = await promisify(gunzip)(chunk, { maxOutputLength: 4 * CHUNK_BYTES, chunkSize: 2 ** 20 });
    let at = plain.indexOf("\n") + 1;
    for (const { path, kind, size, mtime } of Pieces.parse(JSON.parse(plain.subarray(0, at).toString()))) {
      const bytes = plain.subarray(at, at + size);
      if (kind === "folder") writer.folder(path);
      else if (kind !== "more") writer.file(path, bytes, kind === "file" ? undefined : kind);
      else if (path === lastFile) appendFileSync(`${entry}/${path}`, bytes);
      else throw new Error(`The archive goes on with ${path}, which it did not begin.`);
      lutimesSync(`${entry}/${path}`, mtime, mtime);
      lastFile = kind === "folder" || kind === "link" ? undefined : path;
      at += size;
      written += bytesOnDisk(size);
      await pace();
    }
  }
  return written;
}
