import { promisify } from "node:util";
import { deflate, deflateSync, inflate, inflateSync } from "node:zlib";

/** Below these, a trip to the thread pool costs more than the work. */
const SMALL_PLAIN_BYTES = 64 * 1024;
const SMALL_PACKED_BYTES = 16 * 1024;
const LEVEL = 4;

/** What repeats the `dictionary` takes almost no room. Unpacking needs the same one, and checks that. */
export async function packed(bytes: Buffer, dictionary?: Buffer): Promise<Buffer> {
  const options = { level: LEVEL, dictionary };
  return bytes.length < SMALL_PLAIN_BYTES ? deflateSync(bytes, options) : promisify(deflate)(bytes, options);
}

export const unpacked = async (bytes: Buffer, dictionary?: Buffer): Promise<Buffer> =>
  bytes.length < SMALL_PACKED_BYTES ? inflateSync(bytes, { dictionary }) : promisify(inflate)(bytes, { dictionary });
