import { hash } from "node:crypto";
import { promisify } from "node:util";
import { constants, gunzip, gunzipSync, gzip, gzipSync } from "node:zlib";

/** Below this, a trip to the thread pool costs more than the work. */
const SMALL_BYTES = 32 * 1024;

export const sha256 = (content: Buffer | string): string => hash("sha256", content);

/** Git's rule. */
export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8000).includes(0);

const ENCODING_OF_BOM: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

/** The very same buffer, unless a BOM says that it is UTF-16. */
export function asUtf8(bytes: Buffer): Buffer {
  const encoding = ENCODING_OF_BOM[bytes.toString("hex", 0, 2)];
  return encoding ? Buffer.from(new TextDecoder(encoding).decode(bytes)) : bytes;
}

export const megabytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MB`;

export async function compress(bytes: Buffer): Promise<Buffer> {
  const options = { level: constants.Z_BEST_SPEED, chunkSize: chunkFor(bytes.length) };
  return bytes.length < SMALL_BYTES ? gzipSync(bytes, options) : promisify(gzip)(bytes, options);
}

/** The size that gzip's trailer states. `decompress` holds the data to it. */
export const statedSize = (compressed: Buffer): number => compressed.readUInt32LE(compressed.length - 4);

export async function decompress(compressed: Buffer): Promise<Buffer> {
  const size = statedSize(compressed);
  const options = { maxOutputLength: size + 1, chunkSize: chunkFor(size) };
  const isSmall = Math.max(size, compressed.length) < SMALL_BYTES;
  const bytes = isSmall ? gunzipSync(compressed, options) : await promisify(gunzip)(compressed, options);
  if (bytes.length !== size) throw new Error("the size in its trailer is wrong");
  return bytes;
}

/** The result is a view of zlib's chunk, so a chunk of the default size would keep 16 KB alive for each small file. */
const chunkFor = (size: number): number => size + constants.Z_MIN_CHUNK;

/** Splits files into runs of at most `most.blobs` files and `most.bytes` bytes. A larger file goes alone. */
export function* inBatches<File extends { size: number }>(
  files: Iterable<File>,
  most: { blobs: number; bytes: number },
): Generator<File[]> {
  let batch: File[] = [];
  let bytes = 0;
  for (const file of files) {
    if (batch.length === most.blobs || (batch.length > 0 && bytes + file.size > most.bytes)) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    batch.push(file);
    bytes += file.size;
  }
  if (batch.length > 0) yield batch;
}
