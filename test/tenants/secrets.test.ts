import { expect, onTestFinished, test } from "vitest";
import { serveGit } from "../../packages/workspace/src/testing/git-server.ts";
import { sh } from "../support/builders.ts";
import { startLocalRedis } from "../support/redis.ts";
import { call } from "../support/scripted-model.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { answer, explorer, plan, read, report, requestsOf, team } from "../support/team.ts";
import { operationsOf, storedText } from "./connections.ts";

const SECRETS = { token: "canary-admin-1", modelKey: "canary-model-2", braveKey: "canary-search-3" };
const REDIS_PASSWORD = "canary/redis@4";

/** Real processes at the debug level, so that each knows only the secrets that it was given. */
async function guardedStack(script, more = {}, options = {}) {
  const redis = await startLocalRedis({ password: REDIS_PASSWORD });
  onTestFinished(() => redis.stop());
  const settings = { ...SECRETS, redisUrl: redis.url, logLevel: "debug", ...more };
  const stack = await startStack(script, { processes: true, settings, ...options });
  const owl = await apiAt(stack.url, SECRETS.token).tenant("owl", { scopes: ["read", "write", "routing"] });

  /** Fails if a secret is in a log, a model's request, or anything that the API tells of the run. */
  async function expectNoLeak(run, ...replies) {
    const reads = (await operationsOf(stack)).filter(({ method, path }) => method === "GET" && path.includes("{id}"));
    const paths = run ? reads.map(({ path }) => path.replace("{id}", run.id).replace("{name}", "PROGRESS.md")) : [];
    const places = {
      api: [...replies, ...(await Promise.all(paths.map(async (path) => (await owl.http("GET", path)).body)))],
      model: stack.model.requests.map(({ body }) => body),
      logs: [stack.conductors, stack.workers, stack.verifiers].flat().map(({ logs }) => logs),
    };
    const leak = new RegExp(`.{0,60}(canary|${owl.token.slice(10, 30)})`, "g");
    const found = Object.entries(places).flatMap(([place, content]) =>
      (JSON.stringify(content).match(leak) ?? []).map((text) => `${place}: ${text}`),
    );
    expect(found).toEqual([]);
  }
  return { stack, owl, expectNoLeak };
}

test("the service's secrets in a task, a file or a command's output reach no model, event or log", async () => {
  const a = [read("notes.txt"), call("search", { pattern: "held" }), sh("cat notes.txt; env"), report()];
  const { stack, owl, expectNoLeak } = await guardedStack(team({ a, lead: [answer()] }));
  const all = `held: ${[...Object.values(SECRETS), REDIS_PASSWORD, owl.token].join(" ")}\n`;
  const run = await owl.run({
    task: `Explain. ${all}`,
    acceptance: [all],
    metadata: { note: all },
    workspace: { files: { "notes.txt": all, "AGENTS.md": all } },
    checks: ["cat notes.txt"],
    plan: plan([explorer("a", { context: all })]),
    policy: { verification: "V2" },
  });
  expect(run.status).toBe("completed");
  const wrong = await owl.http("GET", `/v1/runs/${owl.token}?token=${SECRETS.token}`);
  await expectNoLeak(run, wrong.body, (await owl.http("POST", "/v1/runs", `x${SECRETS.token}`)).body);
  for (const { lastText } of requestsOf(stack, "a").slice(1)) expect(lastText).toContain("held: [secret] [secret]");
  expect(JSON.stringify(stack.conductors[0].logs)).toContain("/v1/runs/[secret]?token=[secret]");
});

test("a provider that echoes its key, and a git URL with a password, leave no trace", async () => {
  const echo = ({ headers, turn }, status) => ({
    status,
    body: { error: { message: `Turn ${turn}: bad key ${headers.authorization}` } },
  });
  let calls = 0;
  const { stack, owl, expectNoLeak } = await guardedStack(
    (request) => echo(request, ++calls === 1 ? 500 : 401),
    { allowedHosts: "127.0.0.1" },
    { workers: 0, verifiers: 0 },
  );
  const run = await owl.run({ task: "Say something" });
  expect(stack.model.requests[0].headers.authorization).toBe(`Bearer ${SECRETS.modelKey}`);
  expect(run).toMatchObject({ status: "failed", error: { message: expect.stringContaining("bad key") } });
  expect(await owl.events(run, "model.retrying")).toHaveLength(1);

  // The conductor does not trust this server's certificate, so git fails and names the URL.
  const address = (await serveGit("/nowhere")).url.replace("//", "//ann:canary-git-5@");
  const refusals = await Promise.all(
    [address, address.replace("https", "http"), `${address}?x`].map((git) =>
      owl.http("POST", "/v1/runs", { task: "Look", workspace: { git } }),
    ),
  );
  expect(refusals.map(({ status }) => status)).toEqual([400, 400, 400]);
  await expectNoLeak(run, ...refusals.map(({ body }) => body));
  expect(await storedText(stack)).not.toContain("canary");
});
