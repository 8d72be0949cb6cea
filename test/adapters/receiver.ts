import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished } from "vitest";

/** A webhook's other end, on loopback. `answer(count, response)` gives a status, or nothing to stay silent. */
export async function startReceiver(answer = () => 204) {
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const received = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    received.push({ path: request.url, id: request.headers["webhook-id"], headers: request.headers, body });
    const status = answer(received.length, response);
    if (status) response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return {
    received,
    webhook: { url: `http://127.0.0.1:${server.address().port}/hook`, secret },
    /** The verified payloads, once there are this many. */
    async got(count) {
      await expect.poll(() => received.length).toBeGreaterThanOrEqual(count);
      return received.map(({ body, headers }) => new Webhook(secret).verify(body, headers));
    },
  };
}
