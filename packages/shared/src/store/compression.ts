import { promisify } from "node:util";
import { brotliCompress, brotliCompressSync, brotliDecompress, brotliDecompressSync, constants } from "node:zlib";

/** Below these, a trip to the thread pool costs more than the work. */
const SMALL_PLAIN_BYTES = 128 * 1024;
const SMALL_PACKED_BYTES = 32 * 1024;
/** As tight as deflate's default on a run's JSON, and several times faster. */
const QUALITY = 2;

export async function packed(bytes: Buffer): Promise<Buffer> {
  const params = {
    [constants.BROTLI_PARAM_QUALITY]: QUALITY,
    [constants.BROTLI_PARAM_SIZE_HINT]: bytes.length,
    [constants.BROTLI_PARAM_LGWIN]: 18,
  };
  return (bytes.length < SMALL_PLAIN_BYTES ? brotliCompressSync : promisify(brotliCompress))(bytes, { params });
}

export const unpacked = async (bytes: Buffer): Promise<Buffer> =>
  bytes.length < SMALL_PACKED_BYTES ? brotliDecompressSync(bytes) : promisify(brotliDecompress)(bytes);
