import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "@tutti/contract";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { edited, folderWith, MODES, openWorkshop, outputOf, run, textsOf, treeWith } from "../testing/workshops.ts";
import { MOST_NEW_FILES } from "./admit.ts";

const FILES = {
  "a.txt": "one",
  "src/b.txt": "two",
  "src/deep/c.txt": "six",
  "lib/b.txt": "ten",
  ".gitignore": "*.log",
};

/** Every file and link as the command sees it. */
const LIST = `find . -type l -printf '%P=link: %l\\n' -o -type f -printf '%P=' \\( -perm -u+x -printf 'executable: ' -o -true \\) -exec cat {} \\; -printf '\\n' | LC_ALL=C sort`;
const listingOf = async (tree) =>
  Object.entries(
    await textsOf(
      tree,
      tree.paths.map((path) => ({ path, after: tree.fileOf(path) })),
    ),
  )
    .map(([path, text]) => `${path}=${text}`)
    .sort()
    .join("\n");

describe.each(MODES)("%s", (mode) => {
  async function start(files = FILES, settings = {}) {
    const [{ workshop, home }, { tree }] = await Promise.all([openWorkshop(mode, settings), treeWith(files)]);
    return { workshop, home, tree, copy: workshop.copy() };
  }

  test("an idle checkout is made over for a similar snapshot, and one in use is left alone", async () => {
    // Its hash is the least, which makes the snapshots one family.
    const common = { common: "286" };
    const { workshop, home, tree, copy } = await start({ ...FILES, ...common, link: { content: "lib", mode: "link" } });
    const { tree: similar } = await treeWith({
      ...common,
      "a.txt/inner": "was a file",
      "src/b.txt": { content: "two", mode: "executable" },
      lib: "was a folder",
      "link/b.txt": "was behind a link",
      ".gitignore": "*.LOG",
    });
    const checkouts = () => readdirSync(join(home, "cache")).map((name) => join(home, "cache", name, "files"));
    const shown = (on, files) => outputOf(on, files, `${LIST}; find . -type d -empty`);

    await outputOf(copy, tree, "true");
    const { ino } = statSync(join(checkouts()[0], "common"));
    await copy.dispose();
    const second = workshop.copy();
    expect(await shown(second, similar)).toBe(await listingOf(similar));
    expect(checkouts().map((files) => statSync(join(files, "common")).ino)).toEqual([ino]);

    expect(await shown(workshop.copy(), tree)).toBe(await listingOf(tree));
    expect(await shown(second, similar)).toBe(await listingOf(similar));
    expect(checkouts()).toHaveLength(2);
  });

  test("no edit is missed, and each can be taken back", async () => {
    const { copy, tree } = await start();
    const cases = {
      "touch a.txt; cat src/b.txt > x; mv x src/b.txt": {},
      "cp -p a.txt x; printf eno > a.txt; touch -r x a.txt; rm x": { "a.txt": "eno" },
      "chmod +x a.txt": { "a.txt": "executable: one" },
      "mv src/deep src/moved": { "src/deep/c.txt": null, "src/moved/c.txt": "six" },
      "mv src x; mv lib src; mv x lib": {
        "src/b.txt": "ten",
        "lib/b.txt": "two",
        "src/deep/c.txt": null,
        "lib/deep/c.txt": "six",
      },
      "rm -r src; mkdir src; printf new > src/n": { "src/b.txt": null, "src/deep/c.txt": null, "src/n": "new" },
      "rm -r src; mkdir -p src/deep": { "src/b.txt": null, "src/deep/c.txt": null },
      "rm a.txt; mkdir a.txt; printf in > a.txt/f": { "a.txt": null, "a.txt/f": "in" },
      "rm -r lib; printf flat > lib": { "lib/b.txt": null, lib: "flat" },
      "rm -r lib; ln -s src lib": { "lib/b.txt": null, lib: "link: src" },
      "ln -sf src/b.txt a.txt": { "a.txt": "link: src/b.txt" },
      "rm a.txt; mkfifo a.txt": { "a.txt": null },
      "printf odd > \"-it's \\$a\"$'\\n'é": { "-it's $a\né": "odd" },
      "printf hid > src/deep/c.txt; chmod 000 src/deep/c.txt src/deep src .": { "src/deep/c.txt": "hid" },
    };
    for (const [command, expected] of Object.entries(cases)) {
      const { edits, exitCode, output } = await run(copy, tree, command);
      expect({ command, exitCode, output, edits: await textsOf(tree, edits) }).toEqual({
        command,
        exitCode: 0,
        output: "",
        edits: expected,
      });
      expect(await outputOf(copy, tree, LIST), command).toBe(await listingOf(tree));
    }
  });

  test("after any commands and any change of tree, the files are the tree's", async () => {
    const { workshop, tree } = await start({ a: "1", "b/a": "2", "b/b/a": "3", "c/a": "4", "c/b": "5" });
    const path = fc
      .array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 3 })
      .map((names) => names.join("/"));
    const verbs = [
      "rm -rf $1",
      "rm -rf $1; mkdir -p $1",
      "printf $3 > $1",
      "mv -T $1 $2",
      "chmod -R u+x $1",
      "ln -sT gone $1",
    ];
    const action = fc
      .tuple(fc.constantFrom(...verbs), path, path, fc.nat(9))
      .map(([verb, ...words]) => `set -- ${words.join(" ")}; ${verb}`);
    const step = fc.record({ actions: fc.array(action, { minLength: 1, maxLength: 5 }), from: fc.nat() });
    const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 5 }), async (steps) => {
      const copy = workshop.copy();
      const trees = [tree];
      for (const { actions, from } of steps) {
        const before = trees[from % trees.length];
        const { output, edits } = await run(
          copy,
          before,
          `${LIST}; echo ---; { ${actions.join("; ")}; } 2>/dev/null; ${LIST}`,
        );
        trees.push(before.with(edits));
        expect(output.split("---").map((part) => part.trim())).toEqual([
          await listingOf(before),
          await listingOf(trees.at(-1)),
        ]);
      }
      await copy.dispose();
    });
    await fc.assert(property, { numRuns: Number(process.env.COPY_RUNS ?? 6), endOnFailure: true });
  }, 600_000);

  test("what may not change is put back, and what is not kept stays for the next command", async () => {
    const { copy, tree } = await start();
    const command =
      "echo 1 | tee a.txt src/b.txt new src/new x.log; rm -r lib; mkdir node_modules; echo 1 > node_modules/x";
    const result = await run(copy, tree, command, { keeps: (path) => path.startsWith("src/") });
    expect(result.edits.map(({ path }) => path)).toEqual(["src/b.txt", "src/new"]);
    expect([result.reverted.sort(), result.dropped]).toEqual([["a.txt", "lib/b.txt"], ["new"]]);
    const next = await run(copy, tree.with(result.edits), "cat a.txt lib/b.txt src/b.txt new x.log node_modules/x");
    expect(next).toMatchObject({ output: "oneten1\n1\n1\n1\n", edits: [], reverted: [] });
  });

  test("the host follows no link, and passes over FIFOs, repositories and names that no tree can hold", async () => {
    const outside = folderWith({ "b.txt": "theirs", "deep/c.txt": "theirs", "__pycache__/x": "theirs" });
    const { copy, tree, workshop } = await start();
    const command = `rm -r src lib; ln -s ${outside} src; ln -s ${outside} lib; ln -sf ${outside}/b.txt a.txt; mkfifo pipe
      mkdir -p .git nested/.git; echo x | tee .git/config nested/.git/config nested/kept NEW new $'bad\\xff'
      (for _ in $(seq 30); do d=$(printf 'd%.0s' $(seq 200)); mkdir $d; cd $d; done; touch f) 2>/dev/null`;
    const result = await run(copy, tree, command, { keeps: (path) => /^(nested|new|NEW|bad|pipe|\.git)/.test(path) });
    expect(result.edits.map(({ path }) => path)).toEqual(["NEW", "nested/kept"]);
    expect(result.dropped).toEqual(expect.arrayContaining(["bad\ufffd", "lib", "new", "pipe", "src"]));

    const next = await edited(tree, { "src/b.txt": "mine", "src/m.py": "", "src/deep/c.txt": null, "lib/b.txt": null });
    expect(await outputOf(copy, next, "cat a.txt src/b.txt; ls src")).toBe("onemineb.txt\nm.py");
    await workshop.close();
    expect(readdirSync(outside, { recursive: true })).toHaveLength(5);
    expect(readFileSync(join(outside, "b.txt"), "utf8")).toBe("theirs");
  });

  test("one command can add only so much", async () => {
    const { copy, tree } = await start();
    const command = `truncate -s ${LIMITS.fileBytes + 1} big a.txt; mkdir many; (cd many; seq ${MOST_NEW_FILES + 2} | xargs touch); echo 1 > src/b.txt`;
    const { edits, dropped, reverted } = await run(copy, tree, command);
    expect([edits.length, edits.at(-1).path]).toEqual([MOST_NEW_FILES + 1, "src/b.txt"]);
    expect([dropped.length, dropped[0], reverted]).toEqual([3, "big", ["a.txt"]]);
  });

  test("bytecode hides no edit", async () => {
    const { copy, tree } = await start({ "p/m.py": "print(1)" });
    // This kind of bytecode is trusted whatever the source's time, so the test does not depend on the clock.
    const compile = "python3 -m compileall -q --invalidation-mode unchecked-hash p";
    const show = "python3 -c 'import p.m'";
    expect(await outputOf(copy, tree, `${compile}; ${show}`)).toBe("1");
    const second = await edited(tree, { "p/m.py": "print(2)" });
    expect(
      await outputOf(
        copy,
        second,
        `${show}; cp -p p/m.py $TMPDIR/m; sed -i s/2/3/ p/m.py; touch -r $TMPDIR/m p/m.py; ${show}`,
      ),
    ).toBe("2\n3");
    const { edits } = await run(copy, second, `${compile}; sed -i s/2/4/ p/m.py`);
    expect(await outputOf(copy, second.with(edits), show)).toBe("4");
  });

  test("copies share one checkout and nothing else, and leave nothing behind", async () => {
    const { workshop, tree, home } = await start();
    expect(readdirSync(home)).toEqual([]);
    const results = await Promise.all(
      [1, 2, 3].map((n) => run(workshop.copy(), tree, `echo ${n} >> a.txt; cat a.txt`)),
    );
    expect(results.map(({ output }) => output)).toEqual(["one1\n", "one2\n", "one3\n"]);
    await workshop.close();
    const [entry, ...others] = readdirSync(join(home, "cache"));
    expect([statSync(join(home, "cache", entry, "files/a.txt")).size, others]).toEqual([3, []]);
    expect(readdirSync(join(home, "copies"))).toEqual([]);
  });

  test("what a cancelled command did is gone, and what one that timed out did is reported", async () => {
    const { copy, tree } = await start(FILES, { commandSeconds: 2 });
    await outputOf(copy, tree, "true");
    const signal = AbortSignal.timeout(500);
    await expect(run(copy, tree, "echo 1 > a.txt; sleep 60", { signal })).rejects.toMatchObject({
      name: "TimeoutError",
    });
    const result = await run(copy, tree, "cat a.txt; touch new; sleep 60");
    expect(result).toMatchObject({ output: "one", timedOut: true, edits: [{ path: "new" }] });
  });
});

test("a home that cannot hold copies is an error that says so", async () => {
  const home = folderWith({ copies: "a file" });
  const [{ workshop }, { tree }] = await Promise.all([openWorkshop(MODES[0], { home }), treeWith(FILES)]);
  await expect(run(workshop.copy(), tree, "true")).rejects.toMatchObject({
    name: "CannotRun",
    message: expect.stringContaining("TUTTI_HOME"),
  });
});
