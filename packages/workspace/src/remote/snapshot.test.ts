import { randomBytes } from "node:crypto";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { chmodSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { uploadFolder } from "../folder/index.ts";
import { snapshotFromGit } from "../index.ts";
import { folderWith, git, repositoryWith, write } from "../testing/folders.ts";
import { serveGit } from "../testing/git-server.ts";
import { openStore } from "../testing/stores.ts";

vi.mock("node:dns/promises", { spy: true });
afterEach(() => vi.unstubAllEnvs());

async function served(files = { a: "1" }, intercept = undefined) {
  const dir = repositoryWith(files);
  const server = await serveGit(dir, intercept);
  vi.stubEnv("GIT_SSL_CAINFO", server.authority);
  const { store } = openStore();
  const snapshot = (source = {}, options = {}) =>
    snapshotFromGit(store, { url: server.url, ...source }, { allowedHosts: ["127.0.0.1"], ...options });
  return { ...server, dir, store, snapshot };
}

const refusedAt = (field, message) => ({
  name: "InputError",
  errors: [{ field: `workspace.${field}`, message: expect.stringMatching(message) }],
});

test("a commit gives the snapshot that its folder would, with no secret or submodule", async () => {
  const { dir, store, snapshot } = await served({
    'odd "é"\n/-a': "1\r\n",
    binary: Buffer.from([0, 10, 255]),
    empty: "",
    run: "#!/bin/sh",
    ".env": "KEY=1",
    ".gitattributes": "binary export-ignore",
  });
  chmodSync(join(dir, "run"), 0o755);
  symlinkSync("../outside", join(dir, "link"));
  git(dir, "add", ".");
  git(dir, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},module`);
  git(dir, "commit", "--message=Second");
  const id = await snapshot();
  expect((await store.open(id)).paths).toEqual([".gitattributes", "binary", "empty", "link", 'odd "é"\n/-a', "run"]);
  expect(await store.retain(id)).toBe(true);
  expect((await uploadFolder(dir, store)).id).toBe(id);
});

test("a ref is a branch, a tag or a commit", async () => {
  const { dir, snapshot } = await served();
  const first = await snapshot();
  const commit = git(dir, "rev-parse", "HEAD").trim();
  git(dir, "branch", "old/one");
  git(dir, "tag", "--message=One", "v1");
  write(dir, { a: "2" });
  git(dir, "commit", "--all", "--message=Second");
  expect(await snapshot()).not.toBe(first);
  for (const ref of ["old/one", "v1", commit]) expect(await snapshot({ ref })).toBe(first);
  for (const ref of ["nope", "1".repeat(40), "a..b", "--quiet", "v1:refs/heads/x", "refs/*"]) {
    await expect(snapshot({ ref })).rejects.toMatchObject(refusedAt("ref", /a branch, a tag or a commit/));
  }
});

test("another scheme, or a private address that is not allowed, is refused before any request", async () => {
  const { url, dir, snapshot, requests } = await served();
  for (const other of [url.replace("https", "http"), url.replace("https", "ssh"), `file://${dir}`, dir]) {
    await expect(snapshot({ url: other })).rejects.toMatchObject(refusedAt("git", /must be an https/));
  }
  for (const host of ["127.0.0.1", "localhost", "2130706433"]) {
    const attempt = snapshot({ url: url.replace("127.0.0.1", host) }, { allowedHosts: ["git.test"] });
    await expect(attempt).rejects.toMatchObject(refusedAt("git", /private address.*TUTTI_ALLOWED_HOSTS/));
  }
  expect(requests).toEqual([]);
});

test("git connects to the address that was checked, and does not look the name up again", async () => {
  const { url, snapshot, requests } = await served();
  vi.mocked(lookup).mockResolvedValueOnce([{ address: "127.0.0.1", family: 4 }]);
  await snapshot({ url: url.replace("127.0.0.1", "Git.test.") }, { allowedHosts: ["git.test"] });
  expect(requests[0].headers.host).toMatch(/^git\.test:/);
});

test("a redirect is not followed, and an unknown certificate is not trusted", async () => {
  const { snapshot, requests } = await served(undefined, (_, response) =>
    response.writeHead(302, { location: "/other/info/refs?service=git-upload-pack" }).end(),
  );
  await expect(snapshot()).rejects.toMatchObject(refusedAt("git", /redirects are not followed/));
  vi.stubEnv("GIT_SSL_CAINFO", undefined);
  await expect(snapshot()).rejects.toMatchObject(refusedAt("git", /certificate/));
  expect(requests).toHaveLength(1);
});

test("only the URL's login is sent, and no error repeats it", async () => {
  const { url, snapshot } = await served(undefined, ({ headers: { authorization = "" } }, response) => {
    const login = Buffer.from(authorization.slice("Basic ".length), "base64").toString();
    if (login === "someone:right@word") return false;
    const status = login.endsWith("echoed") ? 403 : 401;
    return response.writeHead(status, { "content-type": "text/plain" }).end(`No ${login} (${authorization})`);
  });
  const helper = '[credential]\nhelper = "!f() { echo username=someone; echo password=right@word; }; f"\n';
  vi.stubEnv("HOME", folderWith({ ".gitconfig": helper, ".netrc": "default login someone password right@word" }));
  const as = (password) => snapshot({ url: url.replace("//", `//someone:${password}@`) });
  expect(await as("right%40word")).toMatch(/^\w{64}$/);
  await expect(snapshot()).rejects.toMatchObject(refusedAt("git", /is private/));
  await expect(as("wrong")).rejects.toMatchObject(refusedAt("git", /is private/));
  await expect(as("echoed")).rejects.toMatchObject(refusedAt("git", /No \*\*\*:\*\*\* \(Basic \*\*\*\)/));
});

test.each([
  [/^sends more than 1 MB/, randomBytes(2 ** 21)],
  [/^holds more than 1 MB/, Buffer.alloc(2 ** 21)],
])("too much is refused: %s", async (message, content) => {
  const { snapshot } = await served({ content });
  const limits = { seconds: 60, bytes: 2 ** 20 };
  await expect(snapshot({}, { limits })).rejects.toMatchObject(refusedAt("git", message));
});

test("a silent server is left on a signal or in time, and no folder stays", async () => {
  const { snapshot, requests } = await served(undefined, () => true);
  const temporary = folderWith({});
  vi.stubEnv("TMPDIR", temporary);
  const stop = new AbortController();
  const stopped = expect(snapshot({}, { signal: stop.signal })).rejects.toThrow("Enough");
  await expect.poll(() => requests).toHaveLength(1);
  const closed = once(requests[0].socket, "close");
  stop.abort(new Error("Enough"));
  await Promise.all([stopped, closed]);
  const limits = { seconds: 0.2, bytes: 2 ** 20 };
  await expect(snapshot({}, { limits })).rejects.toMatchObject(refusedAt("git", /took more than 0.2 s/));
  expect(readdirSync(temporary)).toEqual([]);
});
