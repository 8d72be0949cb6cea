/**
 * A whole body, with just what the SDK reads of a `Response`. A real one is backed by a web stream, which costs more
 * CPU than all the rest of a call.
 */
export function wholeResponse(body: Buffer): Response {
  let unread: Buffer | undefined = body;
  const reader = {
    async read() {
      const value = unread;
      unread = undefined;
      return { done: value === undefined, value };
    },
    async cancel() {},
    releaseLock() {},
  };
  return { ok: true, status: 200, headers: new Map(), body: { getReader: () => reader } } as unknown as Response;
}
