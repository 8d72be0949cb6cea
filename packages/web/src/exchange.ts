import { STATUS_CODES } from "node:http";
import type { LookupFunction } from "node:net";
import { Agent, buildConnector, type Response } from "undici";
import { AddressError, addressesOf } from "./address.ts";
import { WebError } from "./web-error.ts";

// What a download, a search and a webhook's call have in common.

/** Every connection, a redirect's too, is made to the very addresses that passed the rule. */
export function guardedAgent(allowedHosts: readonly string[]): Agent {
  const connect: buildConnector.connector = (target, done) => {
    addressesOf(target.hostname, allowedHosts)
      .then((addresses) => {
        const lookup: LookupFunction = (_host, _options, found) => setImmediate(found, null, addresses);
        buildConnector({ lookup, autoSelectFamily: true })(target, done);
      })
      .catch((error: Error) => done(error, null));
  };
  return new Agent({ connect });
}

export const statusText = (status: number): string => `${status} ${STATUS_CODES[status] ?? ""}`.trim();

/** Counted after decompression, as it arrives. */
export async function bodyOf({ body }: Response, mostBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > mostBytes) throw new WebError(`It is larger than ${mostBytes / 2 ** 20} MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Gives an exchange with a server a deadline, and puts its failure into words. */
export async function within<Value>(
  seconds: number,
  stop: AbortSignal,
  exchange: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const overdue = AbortSignal.timeout(seconds * 1000);
  try {
    return await exchange(AbortSignal.any([stop, overdue]));
  } catch (error) {
    stop.throwIfAborted();
    if (error instanceof WebError) throw error;
    if (overdue.aborted) throw new WebError(`It took more than ${seconds} s.`);
    const { cause } = error as { cause?: NodeJS.ErrnoException };
    if (cause instanceof AddressError) throw new WebError(`The URL ${cause.message.replace(/\.?$/, ".")}`);
    throw new WebError(`The connection failed${cause?.code ? ` (${cause.code})` : ""}.`);
  }
}
