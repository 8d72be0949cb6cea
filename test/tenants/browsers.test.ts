import { Client } from "@tutti/client";
import { expect, test } from "vitest";
import { apiAt, startStack } from "../support/stack.ts";
import { team } from "../support/team.ts";
import { socketTo, storedText } from "./connections.ts";

const alone = { workers: 0, verifiers: 0 };
const FOREIGN = "https://other.example";

/** What a browser does once it has signed in. */
async function signIn({ url, token }, headers = {}) {
  const response = await apiAt(url, token).http("POST", "/v1/session", undefined, headers);
  expect(response.status).toBe(200);
  const setCookie = response.headers.get("set-cookie");
  const [cookie] = setCookie.split(";");
  const send = (method, path, more = {}, at = url) => {
    const body = path === "/v1/runs" && method === "POST" ? '{"task":"Hello"}' : undefined;
    return fetch(`${at}${path}`, { method, body, headers: { cookie: `theme=dark; ${cookie}`, ...more } });
  };
  return { setCookie, cookie, send, status: async (...request) => (await send(...request)).status };
}

test("a websocket opens from the same origin, a listed one or none, and from no other", async () => {
  const stack = await startStack(team(), { ...alone, settings: { allowedOrigins: "https://Listed.example:443/" } });
  const from = (origin) => socketTo(stack, "/v1/events", { authorization: `Bearer ${stack.token}`, origin });
  await Promise.all([socketTo(stack, "/v1/events"), from(stack.url), from("https://listed.example")]);
  for (const origin of [FOREIGN, "null", "http://127.0.0.1:1", "http://listed.example", `${stack.url}.other.example`]) {
    await expect(from(origin)).rejects.toThrow("403");
  }
});

test("a cookie stands for its key, and writes only from the conductor's own pages", async () => {
  const stack = await startStack(team(), alone);
  const owl = await stack.tenant("owl");
  const { setCookie, cookie, send, status } = await signIn(owl);
  expect(setCookie).toMatch(/^tutti_session=\w+; Max-Age=604800; Path=\/v1; HttpOnly; SameSite=Strict$/);
  expect((await signIn(owl, { origin: "https://tutti.example" })).setCookie).toContain("Secure");
  expect(await storedText(stack)).not.toContain(cookie.slice(-32));
  expect(await (await send("GET", "/v1/session")).json()).toMatchObject({ tenant: "owl", key: owl.key.id });
  expect(await status("GET", "/v1/keys")).toBe(403);

  for (const headers of [{}, { origin: FOREIGN }, { origin: "http://127.0.0.1:1" }]) {
    expect(await status("POST", "/v1/runs", headers)).toBe(403);
  }
  await expect(socketTo(owl, "/v1/events", { cookie, origin: FOREIGN })).rejects.toThrow("403");
  expect((await owl.http("GET", "/v1/runs")).body.runs).toEqual([]);
  expect(await status("POST", "/v1/runs", { origin: stack.url })).toBe(202);
  for (const path of ["/v1/session", "/v1/session/codes"])
    expect(await status("POST", path, { origin: stack.url })).toBe(403);
});

test("a session and its streams end on every conductor, at sign-out or with its key", async () => {
  const stack = await startStack(team(), { ...alone, conductors: 2 });
  const far = stack.conductors[1];
  const owl = await stack.tenant("owl");
  const [first, second] = [await signIn(owl), await signIn(owl)];
  const [one, two] = await Promise.all([first, second].map(({ cookie }) => socketTo(far, "/v1/events", { cookie })));
  const statuses = () => Promise.all([first, second].map(({ status }) => status("GET", "/v1/runs", {}, far.url)));

  const signedOut = await first.send("DELETE", "/v1/session", { origin: stack.url });
  expect(signedOut.headers.get("set-cookie")).toMatch("tutti_session=; Max-Age=0");
  expect([await one.closed, await statuses()]).toEqual([1008, [401, 200]]);
  await new Client(stack).revokeKey(owl.key.id);
  expect([await two.closed, await statuses()]).toEqual([1008, [401, 401]]);
});

test("a session of the admin token ends when that token is changed", async () => {
  const stack = await startStack(team(), alone);
  const { status } = await signIn(stack);
  const [same, changed] = await Promise.all([
    stack.add("conductor"),
    stack.add("conductor", { token: "another-token" }),
  ]);
  expect(await status("GET", "/v1/keys", {}, same.url)).toBe(200);
  expect(await status("GET", "/v1/keys", {}, changed.url)).toBe(401);
});

test("a sign-in code signs in once, and is good for nothing else", async () => {
  const stack = await startStack(team(), alone);
  const { code, expiresAt } = await new Client(await stack.tenant("owl")).signInCode();
  expect(Date.parse(expiresAt) - Date.now()).toBeLessThanOrEqual(300_000);
  expect((await apiAt(stack.url, code).http("GET", "/v1/runs")).status).toBe(401);
  const tries = await Promise.allSettled([1, 2, 3].map(() => new Client({ url: stack.url }).signIn(code)));
  expect(tries.map(({ value, reason }) => value?.tenant ?? reason.status).sort()).toEqual([401, 401, "owl"]);
});
