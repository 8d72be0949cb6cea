import { randomBytes } from "node:crypto";
import { appendFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { BlobBatch, LIMITS, SnapshotManifest } from "@tutti/contract";
import { expect, test } from "vitest";
import { folderWith, write } from "../testing/folders.ts";
import { hashOf, openStore } from "../testing/stores.ts";
import { uploadFolder } from "./index.ts";

/** A real store behind the protocol's JSON, schemas and size limit. */
function server(afterManifest = () => {}) {
  const { store } = openStore();
  const requests = [];
  const received = (schema, body) => {
    const json = JSON.stringify(body);
    expect(json.length).toBeLessThan(LIMITS.requestBytes);
    requests.push(body.blobs ? Object.keys(body.blobs) : "manifest");
    return schema.parse(JSON.parse(json));
  };
  return {
    store,
    requests,
    putManifest: (manifest) => store.putManifest(received(SnapshotManifest, manifest)).finally(afterManifest),
    putBlobs: (batch) => store.putBlobs(received(BlobBatch, batch)),
  };
}

test("an unchanged folder costs one request, and an edit sends one file", async () => {
  const dir = folderWith({ a: "same", b: "same", c: "other", ".env": "" });
  const api = server();
  const first = await uploadFolder(dir, api);
  expect(first).toMatchObject({ files: 3, skipped: [{ path: ".env" }] });
  expect(api.requests.splice(0)).toEqual(["manifest", [hashOf("same"), hashOf("other")], "manifest"]);
  expect(await uploadFolder(dir, api)).toEqual(first);
  expect(api.requests.splice(0)).toEqual(["manifest"]);
  write(dir, { c: "edited" });
  await uploadFolder(dir, api);
  expect(api.requests).toEqual(["manifest", [hashOf("edited")], "manifest"]);
});

test("many files, and the largest ones, go in requests that the server takes", async () => {
  const small = Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [`small/${n}`, `${n}`]));
  const dir = folderWith({ ...small, big1: randomBytes(LIMITS.fileBytes), big2: randomBytes(LIMITS.fileBytes) });
  const api = server();
  const { id, files } = await uploadFolder(dir, api);
  expect([files, await api.store.retain(id)]).toEqual([1102, true]);
});

test("in a large folder, files that change, vanish or become secret meanwhile are taken as they then are", async () => {
  const large = { "-1": Buffer.alloc(LIMITS.fileBytes), "-2": Buffer.alloc(LIMITS.fileBytes) };
  const dir = folderWith({ ...large, log: "start", twin: "start", gone: "soon", ".npmrc": "save-exact=true" });
  const api = server(() => {
    appendFileSync(join(dir, "log"), "+");
    rmSync(join(dir, "gone"), { force: true });
    write(dir, { ".npmrc": "_authToken=abc" });
  });
  const { id, skipped } = await uploadFolder(dir, api);
  const workspace = await api.store.open(id);
  expect(workspace.paths).toEqual(["-1", "-2", "log", "twin"]);
  expect(await workspace.readText("log")).toMatchObject({ text: "start+" });
  expect(await workspace.readText("twin")).toMatchObject({ text: "start" });
  expect(skipped).toEqual([{ path: ".npmrc", reason: "secret (registry token)" }]);
});

test("a small folder is uploaded as it was read, and an edit that keeps size and time is seen next time", async () => {
  const dir = folderWith({});
  const save = (a) => {
    write(dir, { a });
    utimesSync(join(dir, "a"), 1, 1);
  };
  save("old");
  const api = server(() => save("new"));
  const uploaded = async () => (await api.store.open((await uploadFolder(dir, api)).id)).readText("a");
  expect([await uploaded(), await uploaded()]).toMatchObject([{ text: "old" }, { text: "new" }]);
});

test("a server that keeps nothing ends the upload with an error", async () => {
  const api = { ...server(), putBlobs: async () => {} };
  await expect(uploadFolder(folderWith({ a: "a" }), api)).rejects.toThrow("keeps losing");
});
