import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { CannotRun } from "../index.ts";
import { installEditable, MONOREPO, NPM_INSTALL, PYTHON_PROJECT } from "../testing/projects.ts";
import {
  edited,
  folderWith,
  MODES,
  openWorkshop,
  outputOf,
  run,
  treeOfFolder,
  treeWith,
} from "../testing/workshops.ts";
import { unpack } from "./archive.ts";

/** Stands in for a registry. `fetch` is a command that prints how often it has been asked. */
async function startRegistry(answers = () => true) {
  const registry = { asked: 0 };
  const server = createServer((_, response) => {
    registry.asked += 1;
    if (answers(registry.asked)) response.end(`${registry.asked}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  registry.fetch = `node -e 'require("http").get("${url}", { agent: false }, (reply) => reply.pipe(process.stdout))'`;
  return registry;
}

async function fleetOf(size, mode, settings = {}) {
  const keyPrefix = randomUUID();
  return Promise.all(Array.from({ length: size }, () => openWorkshop(mode, { keyPrefix, ...settings })));
}

describe.each(MODES)("%s", (mode) => {
  test("a fleet runs setup once, and again when a manifest changes", async () => {
    const [registry, machines, { tree }] = await Promise.all([startRegistry(), fleetOf(2, mode), treeWith(MONOREPO)]);
    const setup = `${NPM_INSTALL} && ${registry.fetch} | tee made ~/fetched && echo password > ~/.pgpass`;
    const copies = [...machines, ...machines].map(({ workshop }) => workshop.copy({ setup }));
    const next = await edited(tree, { "packages/lib/index.js": "module.exports = 'new'" });
    const command = "greet; cat made ~/fetched; cat ~/.pgpass 2>/dev/null; echo more >> made";
    const results = await Promise.all(copies.map((copy, index) => run(copy, index % 3 ? next : tree, command)));
    expect(results.map(({ output }) => output)).toEqual(
      ["old", "new", "new", "old"].map((word) => `hello ${word}\n11`),
    );
    expect(results.flatMap(({ edits, dropped }) => [...edits, ...dropped])).toEqual([]);

    // npm has made this script executable, which is no part of an edit to it.
    const { edits } = await run(copies[0], tree, "echo >> packages/app/main.js");
    expect(edits.map(({ before, after }) => [before.mode, after.mode, after.size - before.size])).toEqual([
      [undefined, undefined, 1],
    ]);

    expect(await outputOf(copies[0], await edited(tree, { "packages/lib/yarn.lock": "" }), "cat made")).toBe("2");
    const { tree: other } = await treeWith({ ...MONOREPO, "packages/lib/index.js": "module.exports = 'other'" });
    expect(await outputOf(machines[1].workshop.copy({ setup }), other, "greet; cat made")).toBe("hello other\n1");
  });

  test("a project that setup installs is each copy's own, on any machine", async () => {
    const [machines, { tree }] = await Promise.all([fleetOf(2, mode), treeWith(PYTHON_PROJECT)]);
    const [first, second] = machines.map(({ workshop }) => workshop.copy({ setup: installEditable(".venv") }));
    expect(await outputOf(first, tree, "shapes")).toBe("old");
    expect(await outputOf(second, await edited(tree, { "src/shapes.py": "def main(): print('new')" }), "shapes")).toBe(
      "new",
    );
  });

  test("what setup built from sources is built again when one of them changes, and only then", async () => {
    const [registry, { workshop }] = await Promise.all([startRegistry(), openWorkshop(mode)]);
    const { tree } = await treeWith({ "src/a": "a", "docs/guide": "" });
    const copy = workshop.copy({ setup: `mkdir dist; cat src/* > dist/all; ${registry.fetch} >> dist/all` });
    const built = async (files) =>
      outputOf(copy, await edited(tree, files), "cat dist/all; rm -r dist; mkdir dist; echo kept > dist/all");
    expect(await built({})).toBe("a1");
    expect(await built({ "docs/guide": "more", "docs/new": "" })).toBe("kept");
    expect(await built({ "src/a": "A" })).toBe("A2");
    expect(await built({ "src/b": "b" })).toBe("ab3");
    expect(await built({})).toBe("a1");
  });
});

const [mode] = MODES;

test("past the size bound, each machine runs setup once", async () => {
  const [registry, machines, { tree }] = await Promise.all([
    startRegistry(),
    fleetOf(2, mode, { setupShareMb: 6 }),
    treeWith({ a: "" }),
  ]);
  const sizes = async (bytes) => {
    const setup = `head -c ${bytes} /dev/urandom > big; cksum big > sum; ${registry.fetch}`;
    const copies = [...machines, ...machines].map(({ workshop }) => workshop.copy({ setup }));
    return new Set(await Promise.all(copies.map((copy) => outputOf(copy, tree, "cksum big | cmp - sum && cat sum"))));
  };
  expect([(await sizes(5_000_000)).size, registry.asked]).toEqual([1, 1]);
  expect([(await sizes(9_000_000)).size, registry.asked]).toEqual([2, 3]);
  const { redis, keyPrefix } = machines[0];
  expect(await redis.keys(`${keyPrefix}:*:archive:*`)).toHaveLength(1);
  for (const key of await redis.keys(`${keyPrefix}:*`)) expect(await redis.ttl(key)).toBeGreaterThan(0);
});

test("a holder that is no longer heard from frees those that wait", async () => {
  const [registry, [lost, waiting], { tree }] = await Promise.all([
    startRegistry((asked) => asked > 1),
    fleetOf(2, mode),
    treeWith({ a: "" }),
  ]);
  const setup = `${registry.fetch} > made`;
  run(lost.workshop.copy({ setup }), tree, "true").catch(() => {});
  await expect.poll(() => registry.asked).toBe(1);
  const output = outputOf(waiting.workshop.copy({ setup }), tree, "cat made");
  lost.redis.disconnect();
  expect(await output).toBe("2");
});

test("what setup made for one tenant reaches no other, by disk or by Redis", async () => {
  const [registry, [first, second], { tree }] = await Promise.all([
    startRegistry(),
    fleetOf(2, mode),
    treeWith({ a: "" }),
  ]);
  const setup = `${registry.fetch} > made`;
  const madeFor = ({ workshop }, tenant) => outputOf(workshop.copy({ setup, tenant }), tree, "cat made");
  expect([await madeFor(first, "a"), await madeFor(first, "b"), await madeFor(second, "c")]).toEqual(["1", "2", "3"]);
  expect(await madeFor(second, "a")).toBe("1");
  // A checkout and the products, for each of two tenants.
  expect(readdirSync(`${first.home}/cache`)).toHaveLength(4);
});

test("a shared result that has gone is made again", async () => {
  const [registry, [first, second], { tree }] = await Promise.all([
    startRegistry(),
    fleetOf(2, mode),
    treeWith({ a: "" }),
  ]);
  const setup = `${registry.fetch} > made`;
  await outputOf(first.workshop.copy({ setup }), tree, "true");
  await first.redis.del(await first.redis.keys(`${first.keyPrefix}:*:archive:*`));
  expect(await outputOf(second.workshop.copy({ setup }), tree, "cat made")).toBe("2");
});

test("a failed setup says why, and is not cached", async () => {
  const [{ workshop }, { tree }] = await Promise.all([
    openWorkshop(mode),
    treeWith({ "install.sh": "echo no such package; exit 3" }),
  ]);
  const copy = workshop.copy({ setup: "sh install.sh" });
  const error = await run(copy, tree, "true").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(CannotRun);
  expect(error.message).toMatch(/exit code 3.*no such package/s);
  expect(await outputOf(copy, await edited(tree, { "install.sh": "echo ok > made" }), "cat made")).toBe("ok");
});

test("on the user's machine, setup's products come first, and stay out of Redis", async () => {
  const { workshop, home, redis, keyPrefix } = await openWorkshop(mode);
  const elsewhere = folderWith({ key: "SECRET" });
  const tree = await treeOfFolder(home, folderWith({ a: "", "node_modules/theirs": "", "env/pyvenv.cfg": "" }));
  const copy = workshop.copy({ setup: `mkdir node_modules; touch node_modules/ours; ln -s ${elsewhere} vendor` });
  expect(await outputOf(copy, tree, "ls node_modules env; cat vendor/key 2>/dev/null; true")).toBe(
    "env:\npyvenv.cfg\n\nnode_modules:\nours",
  );
  expect(await redis.keys(`${keyPrefix}:*`)).toEqual([]);
});

test("an archive cannot write outside its folder", async () => {
  const outside = folderWith({ file: "" });
  const link = (target) => ["files/out", "link", target];
  const archives = [
    [["../x", "file", ""]],
    [["files/../../x", "file", ""]],
    [[`${outside}/x`, "file", ""]],
    [link(outside), ["files/out/x", "file", ""]],
    [link(`${outside}/x`), ["files/out", "file", ""]],
    [link(`${outside}/x`), ["files/out", "more", ""]],
  ];
  for (const archive of archives) {
    const pieces = archive.map(([path, kind, text]) => ({ path, kind, size: text.length, mtime: 1 }));
    const chunk = gzipSync(`${JSON.stringify(pieces)}\n${archive.map(([, , text]) => text).join("")}`);
    await expect(unpack([chunk], folderWith({}))).rejects.toThrow(/EEXIST|Invalid|did not begin/);
  }
  expect(readdirSync(outside)).toEqual(["file"]);
});
