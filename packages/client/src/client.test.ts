import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { Client, ConnectionError, ProblemError } from "./index.ts";

/** A server that misbehaves in ways that the real conductor cannot be made to. `answer` gets the request's number. */
async function clientOf(answer, options = {}) {
  const requests = [];
  const server = createServer((request, response) => answer(response, requests.push(request), request));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const url = `http://127.0.0.1:${server.address().port}/`;
  return { requests, client: new Client({ url, token: "secret", ...options }) };
}

const json = (response, body, status = 200) => response.writeHead(status).end(JSON.stringify(body));
const frame = (seq, type = "tool.finished") => `id: ${seq}\ndata: ${JSON.stringify({ seq, type, data: {} })}\n\n`;
const problem = (status, code, errors) => ({ type: "about:blank", title: "No", status, code, detail: "why", errors });

async function seqsOf(events) {
  const seqs = [];
  for await (const event of events) seqs.push(event.seq ?? event.type);
  return seqs;
}

test("a submission is sent again under the same key after a lost connection and a 503", async () => {
  const { client, requests } = await clientOf((response, number) => {
    if (number === 1) response.destroy();
    else json(response, number === 2 ? problem(503, "stopping") : { id: "r1" }, number === 2 ? 503 : 202);
  });
  expect(await client.submit({ task: "t" })).toEqual({ id: "r1" });
  await client.submit({ task: "t" });
  const [first, ...later] = requests.map(({ headers }) => headers["idempotency-key"]);
  expect(later.map((key) => key === first)).toEqual([true, true, false]);
  expect(requests[0].headers.authorization).toBe("Bearer secret");
});

test("a patch arrives as exact bytes, also after a download that broke off", async () => {
  const patch = Buffer.from("\xef\xbb\xbf+caf\xe9\r\n", "latin1");
  const { client } = await clientOf((response, number) => {
    if (number === 1) response.write(patch.subarray(0, 4), () => response.destroy());
    else response.end(patch);
  });
  expect(Buffer.from(await client.patch("r1"))).toEqual(patch);
});

test("a submission waits out the fetch of a git workspace", async () => {
  const slow = (response) => setTimeout(json, 200, response, { id: "r1" });
  const { client } = await clientOf(slow, { silenceSeconds: 0.01, retrySeconds: 0 });
  await expect(client.submit({ task: "t" })).rejects.toThrow(ConnectionError);
  expect(await client.submit({ task: "t", workspace: { git: "https://git.test/a" } })).toEqual({ id: "r1" });
});

test("a reply is never sent twice", async () => {
  const { client, requests } = await clientOf((response) => response.destroy());
  await expect(client.reply("r1", "yes")).rejects.toThrow(ConnectionError);
  expect(requests).toHaveLength(1);
});

test("a refusal is a typed error, and is not retried", async () => {
  const errors = [{ field: "task", message: "is required" }];
  const { client, requests } = await clientOf((response) => json(response, problem(400, "invalid_input", errors), 400));
  const error = await client.submit({}).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ProblemError);
  expect(error).toMatchObject({ status: 400, code: "invalid_input", message: "why", errors });
  expect(requests).toHaveLength(1);
});

test("another program's page is not taken for an answer", async () => {
  const { client } = await clientOf((response) => response.end("<html>Welcome</html>"));
  await expect(client.get("r1")).rejects.toMatchObject({ code: "unexpected_response" });
});

test("waiting goes on until the run needs a person", async () => {
  const statuses = ["queued", "running", "waiting"];
  const { client, requests } = await clientOf((response, number) => json(response, { status: statuses[number - 1] }));
  expect(await client.wait("a/b")).toEqual({ status: "waiting" });
  expect(requests.map(({ url }) => url)).toEqual(Array(3).fill("/v1/runs/a%2Fb?wait=30"));
});

test("events resume after the last whole one, past a cut, a silence and live text", async () => {
  const delta = `data: ${JSON.stringify({ type: "delta", data: { text: "hi" } })}\n\n`;
  const { client, requests } = await clientOf(
    (response, number) => {
      if (number === 1) response.write(`${frame(1)}: alive\n\n${delta}${frame(2).slice(0, 20)}`);
      else if (number === 2) response.destroy();
      else response.end(frame(2) + frame(3, "run.finished"));
    },
    { silenceSeconds: 0.5 },
  );
  expect(await seqsOf(client.events("r1", { deltas: true }))).toEqual([1, "delta", 2, 3]);
  expect(requests.map(({ url }) => url.split("?")[1])).toEqual([0, 1, 1].map((seq) => `after=${seq}&deltas=true`));
});

test("a stream that closes early is taken up again, and one that starts past the end is over", async () => {
  let streams = 0;
  const { client } = await clientOf((response, _, { url, headers }) => {
    const left = url.endsWith("after=1") ? [] : [{ seq: 1 }];
    if (headers.accept === "text/event-stream") response.end(++streams === 2 ? frame(1, "run.finished") : "");
    else json(response, url.includes("/events") ? { events: left } : { status: "completed" });
  });
  expect(await seqsOf(client.events("r1"))).toEqual([1]);
  expect(await seqsOf(client.events("r1", { after: 1 }))).toEqual([]);
});

test("events give up on an outage that lasts, naming the conductor", async () => {
  const { client, requests } = await clientOf((response) => response.destroy(), { retrySeconds: 0.3 });
  await expect(seqsOf(client.events("r1"))).rejects.toThrow(/Cannot reach the conductor at http:\/\/127.0.0.1:\d+: \w/);
  expect(requests.length).toBeGreaterThan(1);
});

test("leaving the loop, or aborting, closes the connection", async () => {
  const closed = [];
  const { client } = await clientOf((response) => {
    closed.push(once(response, "close"));
    response.write(frame(1));
  });
  for await (const _ of client.events("r1")) break;

  const leave = new AbortController();
  const events = client.events("r1", { signal: leave.signal });
  await events.next();
  const next = events.next();
  leave.abort(new Error("enough"));
  await expect(next).rejects.toThrow("enough");
  expect(await Promise.all(closed)).toHaveLength(2);
});
