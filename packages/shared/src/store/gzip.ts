import { promisify } from "node:util";
import { gunzip, gunzipSync, gzip, gzipSync } from "node:zlib";

/** Below these, a trip to the thread pool costs more than the work. */
const SMALL_PLAIN_BYTES = 64 * 1024;
const SMALL_PACKED_BYTES = 16 * 1024;
const OPTIONS = { level: 2 };

export const packed = async (bytes: Buffer): Promise<Buffer> =>
  bytes.length < SMALL_PLAIN_BYTES ? gzipSync(bytes, OPTIONS) : promisify(gzip)(bytes, OPTIONS);

export const unpacked = async (bytes: Buffer): Promise<Buffer> =>
  bytes.length < SMALL_PACKED_BYTES ? gunzipSync(bytes) : promisify(gunzip)(bytes);
