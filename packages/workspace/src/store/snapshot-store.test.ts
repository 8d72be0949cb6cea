import { gzipSync } from "node:zlib";
import { InputError, LIMITS } from "@tutti/contract";
import { expect, test, vi } from "vitest";
import { MissingSnapshotError } from "../index.ts";
import { batchOf, entryOf, hashOf, openStore, workspaceWith } from "../testing/stores.ts";

const manifest = { files: [entryOf("b.txt", "bee"), entryOf("a.txt", "ay"), entryOf("copy.txt", "ay")] };

async function uploaded() {
  const opened = openStore();
  await opened.store.putBlobs(batchOf("ay", "bee"));
  return { ...opened, id: (await opened.store.putManifest(manifest)).id };
}

test("a small inline workspace takes one round trip to store and one to read", async () => {
  const { redis, store, another } = openStore();
  await redis.ping();
  const commands = vi.spyOn(redis, "sendCommand");
  const id = await store.putFiles({ "src/b.ts": "bee", "a.md": "é" });
  const reader = another();
  const [workspace] = await Promise.all([reader.open(id), reader.open(id)]);
  expect(workspace.paths).toEqual(["a.md", "src/b.ts"]);
  expect([workspace.sizeOf("a.md"), workspace.has("a.md"), workspace.has("src")]).toEqual([2, true, false]);
  expect(await (await reader.open(id)).readText("src/b.ts")).toEqual({ kind: "text", text: "bee" });
  expect(commands.mock.calls.map(([command]) => command.name)).toEqual(["zadd", "eval", "hget"]);
  expect(await store.putFiles({ "a.md": "é", "src/b.ts": "bee" })).toBe(id);
});

test("a large inline workspace is stored whole, as is an empty one", async () => {
  const { store, another } = openStore();
  const texts = Object.fromEntries(Array.from({ length: 2500 }, (_, n) => [`f${n}`, `${n} `.repeat(20)]));
  const workspace = await another().open(await store.putFiles(texts));
  expect(await workspace.readText("f2499")).toEqual({ kind: "text", text: texts.f2499 });
  expect((await another().open(await store.putFiles({}))).paths).toEqual([]);
});

test("an upload is asked for each missing blob once, and is usable only when whole", async () => {
  const { store } = openStore();
  const { id, missing } = await store.putManifest(manifest);
  expect(missing).toEqual([hashOf("ay"), hashOf("bee")]);
  await store.putBlobs(batchOf("ay"));
  expect(await store.retain(id)).toBe(false);
  expect(await store.putManifest({ files: manifest.files.toReversed() })).toEqual({ id, missing: [hashOf("bee")] });
  await store.putBlobs(batchOf("bee"));
  expect(await store.retain(id)).toBe(true);
});

test("the executable bit is part of a snapshot", async () => {
  const { store } = openStore();
  const idWith = async (mode?) => (await store.putManifest({ files: [entryOf("run", "x", mode)] })).id;
  expect(await idWith("executable")).not.toBe(await idWith());
});

test("a missing snapshot is a typed error", async () => {
  const { store } = openStore();
  expect(await store.retain(hashOf("none"))).toBe(false);
  await expect(store.open(hashOf("none"))).rejects.toThrow(MissingSnapshotError);
});

test("a lost blob is named, and the next upload mends it", async () => {
  const { redis, store, keys, id } = await uploaded();
  await redis.del(await keys(`*${hashOf("bee")}`));
  const workspace = await store.open(id);
  await expect(workspace.readText("b.txt")).rejects.toThrow(/"b.txt".*Upload the workspace again/);
  expect((await store.putManifest(manifest)).missing).toEqual([hashOf("bee")]);
  await store.putBlobs(batchOf("bee"));
  expect(await workspace.readText("b.txt")).toEqual({ kind: "text", text: "bee" });
});

test.each([
  [["/etc/hosts"], '"/etc/hosts" is absolute'],
  [["a/../b"], '"a/../b" holds ".."'],
  [["a\0"], '"a\\u0000" holds a NUL'],
  [["a\ud83d"], "not well-formed"],
  [[""], '"" has an empty'],
  [["./a"], '"./a" has an empty'],
  [["a/"], '"a/" has an empty'],
  [["sub/.GIT/config"], '"sub/.GIT/config" is in .git'],
  [["a/b", "a-b", "a"], '"a" is both a file and the folder of "a/b"'],
  [["x".repeat(5000)], "is longer than"],
])("bad paths are refused and nothing is stored (%#)", async (paths, message) => {
  const { store, keys } = openStore();
  await expect(store.putManifest({ files: paths.map((path) => entryOf(path, "")) })).rejects.toThrow(message);
  await expect(store.putFiles(Object.fromEntries(paths.map((path) => [path, ""])))).rejects.toThrow(InputError);
  expect(await keys()).toEqual([]);
});

test("duplicates, sizes past the limits and false sizes are refused", async () => {
  const { store } = await uploaded();
  const put = (...files) => store.putManifest({ files });
  const sized = (path, size) => ({ ...entryOf(path, "ay"), size });
  await expect(put(sized("a", 2), sized("a", 2))).rejects.toThrow('"a" is listed twice');
  await expect(put(sized("a", LIMITS.fileBytes + 1))).rejects.toThrow('"a" is larger than 16 MB');
  await expect(put(...Array.from({ length: 65 }, (_, n) => sized(`${n}`, LIMITS.fileBytes)))).rejects.toThrow(
    "1024 MB",
  );
  await expect(put(sized("a", 1))).rejects.toThrow('"a" is listed with 1 bytes, but holds 2');
  await expect(put(entryOf("a", "", "link"))).rejects.toThrow('"a" is a link whose target is empty');
});

test("a blob must be gzip of what its hash says, within the limits", async () => {
  const { store, keys } = openStore();
  const put = (bytes) => store.putBlobs({ blobs: { [hashOf("ay")]: bytes.toString("base64") } });
  const huge = gzipSync(Buffer.alloc(LIMITS.fileBytes + 1));
  await expect(put(Buffer.from("ay"))).rejects.toThrow("is not base64 of gzip");
  await expect(put(gzipSync("bee"))).rejects.toThrow("does not match its hash");
  await expect(put(huge)).rejects.toThrow("too large");
  await expect(put(Buffer.concat([huge, gzipSync("ay")]))).rejects.toThrow("is broken gzip");
  await expect(put(Buffer.concat([gzipSync("ay"), Buffer.from([0, 1, 0, 0, 0])]))).rejects.toThrow("is broken gzip");
  await expect(store.putBlobs(batchOf(Buffer.alloc(9e6, 1), Buffer.alloc(9e6, 2)))).rejects.toThrow("too large");
  await expect(store.putBlobs(batchOf(...Array.from({ length: 1001 }, (_, n) => `${n}`)))).rejects.toThrow(
    "1000 files",
  );
  expect(await keys()).toEqual([]);
});

test("a file reads as text, binary or link", async () => {
  const contents = {
    bom: "\ufeffa\r\n",
    latin: Buffer.from("café!", "latin1"),
    empty: "",
    image: Buffer.from([137, 0, 1]),
    link: "../outside",
  };
  const workspace = await workspaceWith(contents, ["link"]);
  expect(await Promise.all([...Object.keys(contents), "none"].map((path) => workspace.readText(path)))).toEqual([
    { kind: "text", text: "a\r\n" },
    { kind: "text", text: "caf\ufffd!" },
    { kind: "text", text: "" },
    { kind: "binary", size: 3 },
    { kind: "link", target: "../outside" },
    undefined,
  ]);
});
