import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "@tutti/contract";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { empty, folderWith, git, repositoryWith, write } from "../testing/folders.ts";
import { entryOf } from "../testing/stores.ts";
import { snapshotFolder } from "./index.ts";

const pathsIn = async (dir) => (await snapshotFolder(dir)).manifest.files.map(({ path }) => path);

beforeEach(() => void vi.stubEnv("GIT_CONFIG_GLOBAL", "/dev/null"));
afterEach(() => void vi.unstubAllEnvs());

test("a repository is taken as it is on disk, and left untouched", async () => {
  const dir = repositoryWith({ ".gitignore": "*.log", ...empty("kept.log", "edited", "deleted", "node_modules/own") });
  write(dir, { edited: "new", ...empty("untracked/a", "untracked/a.log", "node_modules/dep/a") });
  rmSync(join(dir, "deleted"));
  const index = readFileSync(join(dir, ".git/index"));
  const { manifest, skipped } = await snapshotFolder(dir);
  expect(manifest.files).toEqual([
    entryOf(".gitignore", "*.log"),
    entryOf("edited", "new"),
    ...["kept.log", "node_modules/own", "untracked/a"].map((path) => entryOf(path, "")),
  ]);
  expect(skipped).toEqual([]);
  expect(readFileSync(join(dir, ".git/index"))).toEqual(index);
});

test("agent files are taken, with or without git", async () => {
  const paths = [".claude/agents/a.md", ".tutti/agents/b.md"];
  expect(await pathsIn(repositoryWith(empty(...paths)))).toEqual(paths);
  expect(await pathsIn(folderWith(empty(...paths)))).toEqual(paths);
});

test("nested, parents', the repository's and the user's ignore rules all hold", async () => {
  const dir = repositoryWith({ ".gitignore": "parent", "app/src/.gitignore": "nested" });
  const home = folderWith({ ignore: "global" });
  write(home, { config: `[core]\nexcludesFile = ${home}/ignore` });
  vi.stubEnv("GIT_CONFIG_GLOBAL", join(home, "config"));
  write(dir, { ".git/info/exclude": "info" });
  write(join(dir, "app"), empty("parent", "src/nested", "nested", "info", "global"));
  expect(await pathsIn(join(dir, "app"))).toEqual(["nested", "src/.gitignore"]);
});

test("submodules and nested repositories are included, under their own rules", async () => {
  const dir = repositoryWith(empty("a"));
  const library = repositoryWith({ ".gitignore": "out", "lib.c": "" });
  git(dir, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/lib");
  write(dir, empty("vendor/lib/out", "vendor/lib/new.c", "nested/b", "nested/c"));
  git(join(dir, "nested"), "init");
  write(dir, { "nested/.git/info/exclude": "c" });
  const inLibrary = [".gitignore", "lib.c", "new.c"].map((name) => `vendor/lib/${name}`);
  expect(await pathsIn(dir)).toEqual([".gitmodules", "a", "nested/b", ...inLibrary]);
});

test("a plain folder keeps to its .gitignore files and leaves out what is installed", async () => {
  const dir = folderWith({
    ".gitignore": "\ufeff*.log\r\n\r\n/top\r\nbuild/\r\n",
    "sub/.gitignore": "!kept.log\n!build/",
    ...empty("a.log", "top", "build/a", "sub/top", "sub/kept.log", "sub/b.log", "sub/build/a", "sub/build/c.log"),
    ...empty("sub/node_modules/x/a", ".venv/a", "py311/pyvenv.cfg", "target/CACHEDIR.TAG", "..."),
  });
  expect(await pathsIn(dir)).toEqual(["...", ".gitignore", "sub/.gitignore", "sub/build/a", "sub/kept.log", "sub/top"]);
});

test("a folder that its repository ignores is a plain folder", async () => {
  const dir = repositoryWith({ ".gitignore": "node_modules/\ndist" });
  write(dir, empty("node_modules/dep/dist/a.js", "node_modules/dep/node_modules/b/b.js", "src/dist/a.js"));
  expect(await pathsIn(join(dir, "node_modules/dep"))).toEqual(["dist/a.js"]);
  expect(await pathsIn(join(dir, "src"))).toEqual([]);
});

test("without git, or with a .git that leads nowhere, a folder is plain", async () => {
  expect(await pathsIn(folderWith({ ".git": "gitdir: ../gone", a: "" }))).toEqual(["a"]);
  const dir = repositoryWith({ ".gitignore": "b", a: "" });
  write(dir, empty("b"));
  vi.stubEnv("PATH", folderWith({}));
  expect(await pathsIn(dir)).toEqual([".gitignore", "a"]);
});

test("a damaged repository is an error, since its ignore rules are unknown", async () => {
  const dir = repositoryWith(empty("a"));
  write(dir, { ".git/index": "damaged" });
  await expect(snapshotFolder(dir)).rejects.toThrow(/git cannot list its files.*index/);
});

test("git runs no program that the repository names, and looks only at this folder", async () => {
  const dir = repositoryWith({ ".gitattributes": "* filter=mark", "sub/a": "" });
  const marker = join(folderWith({}), "ran");
  git(dir, "config", "core.fsmonitor", `touch ${marker} #`);
  git(dir, "config", "filter.mark.clean", `touch ${marker}`);
  git(dir, "config", "core.worktree", folderWith({}));
  vi.stubEnv("GIT_INDEX_FILE", join(dir, ".gitattributes"));
  write(dir, { "sub/a": "edited", "sub/b": "" });
  expect(await pathsIn(join(dir, "sub"))).toEqual(["a", "b"]);
  expect(existsSync(marker)).toBe(false);
  git(dir, "ls-files", "--others");
  expect(existsSync(marker)).toBe(true);
});

test("a partial clone fetches nothing, which would run a program", async () => {
  const dir = repositoryWith({ ".gitignore": "out", a: "" });
  const marker = join(folderWith({}), "ran");
  const blob = git(dir, "rev-parse", "HEAD:.gitignore").trim();
  git(dir, "update-index", "--skip-worktree", ".gitignore");
  rmSync(join(dir, ".gitignore"));
  rmSync(join(dir, ".git/objects", blob.slice(0, 2), blob.slice(2)));
  git(dir, "config", "remote.origin.url", folderWith({}));
  git(dir, "config", "remote.origin.promisor", "true");
  git(dir, "config", "remote.origin.uploadpack", `touch ${marker} #`);
  await snapshotFolder(dir).catch((error) => expect(error.message).toMatch(/git cannot list/));
  expect(existsSync(marker)).toBe(false);
});

test("links are stored and never followed, even one that replaced a tracked folder", async () => {
  const outside = folderWith({ a: "outside" });
  const dir = repositoryWith({ "lib/a": "", "run.sh": "" });
  chmodSync(join(dir, "run.sh"), 0o755);
  rmSync(join(dir, "lib"), { recursive: true });
  symlinkSync(outside, join(dir, "lib"));
  symlinkSync("loop", join(dir, "loop"));
  expect((await snapshotFolder(dir)).manifest.files).toEqual([
    entryOf("lib", outside, "link"),
    entryOf("loop", "loop", "link"),
    entryOf("run.sh", "", "executable"),
  ]);
});

test.each([folderWith, repositoryWith])("odd names survive (%#)", async (make) => {
  const names = ["-rf", " space ", "new\nline", 'q"uote', "back\\slash", "😀/日本", "[id]/*", ":(top)/a", "__proto__"];
  const dir = make(empty(...names));
  expect(await pathsIn(dir)).toEqual(names.sort());
  expect(await pathsIn(join(dir, ":(top)"))).toEqual(["a"]);
});

test.runIf(process.platform === "linux")("a name that is not UTF-8 is reported", async () => {
  const dir = repositoryWith(empty("a"));
  writeFileSync(Buffer.from(`${dir}/caf\xe9`, "latin1"), "");
  expect((await snapshotFolder(dir)).skipped).toEqual([{ path: "caf\ufffd", reason: "its name is not UTF-8" }]);
});

test("secrets, oversized files and FIFOs are reported", async () => {
  const dir = folderWith(empty(".env", "a", "huge"));
  truncateSync(join(dir, "huge"), 2 * LIMITS.snapshotBytes);
  execFileSync("mkfifo", [join(dir, "pipe")]);
  const { manifest, skipped } = await snapshotFolder(dir);
  expect(manifest.files).toEqual([entryOf("a", "")]);
  expect(Object.fromEntries(skipped.map(({ path, reason }) => [path, reason]))).toEqual({
    ".env": "secret (environment file)",
    huge: "larger than 16 MB",
    pipe: "not a regular file",
  });
});

test.each([folderWith, repositoryWith])("what cannot be read is reported (%#)", async (make) => {
  // Root can read everything.
  if (process.geteuid() === 0) {
    process.seteuid(65_534);
    onTestFinished(() => process.seteuid(0));
  }
  const dir = make(empty("app/a", "app/locked"));
  write(dir, empty("app/closed/b"));
  onTestFinished(() => chmodSync(join(dir, "app/closed"), 0o700));
  for (const path of ["app/locked", "app/closed"]) chmodSync(join(dir, path), 0);
  const { skipped } = await snapshotFolder(join(dir, "app"));
  expect(skipped).toEqual(["closed", "locked"].map((path) => ({ path, reason: "unreadable (EACCES)" })));
});

test("a folder past the limits, or none at all, is refused with advice", async () => {
  const names = Array.from({ length: 65 }, (_, n) => `video${n}`);
  const dir = folderWith(empty(...names));
  for (const name of names) truncateSync(join(dir, name), LIMITS.fileBytes);
  await expect(snapshotFolder(dir)).rejects.toThrow(/more than 1024 MB.*--dir/);
  await expect(snapshotFolder(join(dir, "none"))).rejects.toThrow("none: does not exist");
  await expect(snapshotFolder(join(dir, "video0"))).rejects.toThrow("video0: is not a folder");
});
