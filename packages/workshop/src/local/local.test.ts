import { execFileSync, execSync } from "node:child_process";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { installEditable, MONOREPO, NPM_INSTALL, PYTHON_PROJECT } from "../testing/projects.ts";
import {
  edited,
  folderWith,
  git,
  MODES,
  openWorkshop,
  outputOf,
  repositoryWith,
  run,
  treeOfFolder,
  write,
} from "../testing/workshops.ts";

/** Changes with any write, rename or chmod in the folder. */
const stateOf = (folder) => execSync("find . -printf '%p %C@\\n' | sort", { cwd: folder, encoding: "utf8" });

/** A container's users can read only what everyone can. */
const share = (folder) => execFileSync("chmod", ["-R", "a+rX", folder]);

describe.each(MODES)("%s", (mode) => {
  async function start(folder) {
    const { workshop, home } = await openWorkshop(mode);
    return { workshop, copy: workshop.copy(), tree: await treeOfFolder(home, folder) };
  }

  test("B33: a monorepo's tests find its dependencies, and see the builder's edit through its links", async () => {
    const folder = repositoryWith(MONOREPO);
    execSync(NPM_INSTALL, { cwd: folder });
    write(folder, { "packages/app/node_modules/nested/index.js": "module.exports = 'nested'" });
    symlinkSync(join(folder, "packages/lib"), join(folder, "node_modules/absolute"));
    const before = stateOf(folder);
    const { copy, tree, workshop } = await start(folder);

    const command = `greet; cd packages/app; node -p 'require("lib") + require("absolute") + require("nested")'`;
    expect(await outputOf(copy, tree, command)).toBe("hello old\noldoldnested");
    const next = await edited(tree, { "packages/lib/index.js": "module.exports = 'new'" });
    expect(await outputOf(copy, next, command)).toBe("hello new\nnewnewnested");

    const result = await run(copy, next, "echo 1 > node_modules/mine; rm -r packages/app/node_modules/nested");
    expect(result).toMatchObject({ exitCode: 0, edits: [], dropped: [] });
    expect(await outputOf(copy, next, "cat node_modules/mine; ls packages/app/node_modules")).toBe("1");
    expect(await outputOf(workshop.copy(), tree, "ls packages/app/node_modules")).toBe("nested");
    const patched = await edited(next, { "node_modules/patched.js": "mine" });
    expect(await outputOf(copy, patched, "cat node_modules/patched.js; greet")).toBe("minehello new");
    await workshop.close();
    expect(stateOf(folder)).toBe(before);
  });

  test("B33: a virtual environment of any name is on PATH, and its editable install is the builder's copy", async () => {
    const folder = folderWith(PYTHON_PROJECT);
    // A container's users cannot enter the home folder, where a Python of the user's own may be.
    const PATH = mode === "container" ? "/usr/bin:/bin" : process.env.PATH;
    execSync(installEditable("tools-3"), { cwd: folder, env: { PATH } });
    const { copy, tree } = await start(folder);
    const next = await edited(tree, { "src/shapes.py": "def main(): print('new')" });
    expect(await outputOf(copy, next, 'shapes; python -c "import shapes; shapes.main()"; basename $VIRTUAL_ENV')).toBe(
      "new\nnew\ntools-3",
    );
  });

  test("an environment that git does not ignore is on PATH too", async () => {
    const folder = repositoryWith({ "env/pyvenv.cfg": "", "env/bin/tool": "echo found" });
    execSync("chmod +x env/bin/tool", { cwd: folder });
    const { copy, tree } = await start(folder);
    const { output, shortcomings } = await run(copy, tree, "tool");
    expect([output, shortcomings.join().includes("env is part of the snapshot")]).toEqual([
      "found\n",
      mode === "container" || process.platform === "darwin",
    ]);
  });

  test("secrets and ignored files are not there, not even through a dependency's link", async () => {
    const folder = repositoryWith({ ".gitignore": "local.js\nvendor\ndeps\n", "a.js": "" });
    const elsewhere = folderWith({ key: "SECRET" });
    write(folder, {
      ".env": "SECRET",
      "local.js": "SECRET",
      "node_modules/.env": "SECRET",
      "vendor/auth.json": "SECRET",
      "vendor/x": "given",
    });
    symlinkSync(folder, join(folder, "node_modules/self"));
    symlinkSync("../.env", join(folder, "node_modules/up"));
    symlinkSync(elsewhere, join(folder, "deps"));
    const { copy, tree } = await start(folder);
    const paths = ".env local.js node_modules/{.env,up,self/.env,self/local.js} vendor/{auth.json,x} deps/key";
    expect((await run(copy, tree, `cat ${paths} 2>/dev/null`)).output).toBe("given");
  });

  test("a subfolder gets what is hoisted above it, and is told of links that lead out", async () => {
    const top = repositoryWith({ ...MONOREPO, ".gitignore": "coverage\n" });
    execSync(NPM_INSTALL, { cwd: top });
    write(top, { "node_modules/dep/index.js": "module.exports = 'hoisted'", ".env": "SECRET" });
    git(top, "commit", "--all", "--message=Make the script executable");
    share(top);
    const before = stateOf(top);
    const { copy, tree } = await start(join(top, "packages/app"));
    const result = await run(
      copy,
      tree,
      `node -p 'require("dep")'; ls -A ../..; mkdir coverage; touch coverage/x; echo >> main.js; git status -s`,
    );
    expect(result.output).toBe("hoisted\n.git\nnode_modules\npackages\n M main.js\n");
    expect(result.edits.map(({ path }) => path)).toEqual(["main.js"]);
    expect(result.shortcomings.join()).toMatch(/outside the workspace.*\(lib\)/);

    await run(copy, tree, `cd ../..; mv packages moved && ln -s ${top}/packages packages`);
    expect((await run(copy, tree, "rm main.js")).edits).toMatchObject([{ path: "main.js", after: null }]);
    expect(stateOf(top)).toBe(before);
  });

  test("a compiled extension is there until its sources change", async () => {
    const folder = repositoryWith({ ".gitignore": "*.so\ndist\n", "p/fast.c": "", "p/slow.py": "" });
    write(folder, { "p/fast.so": "built", "dist/old.js": "" });
    const { copy, tree } = await start(folder);
    expect(await outputOf(copy, await edited(tree, { "p/slow.py": "1" }), "ls . p")).toBe(
      ".:\np\n\np:\nfast.c\nfast.so\nslow.py",
    );
    const { output, shortcomings } = await run(copy, await edited(tree, { "p/fast.c": "1" }), "ls p");
    expect([output, shortcomings.at(-1)]).toEqual(["fast.c\nslow.py\n", expect.stringContaining("p/fast.so")]);
  });

  test("a copy without history cannot get at a file that its tree leaves out", async () => {
    const folder = repositoryWith({ hidden: "out of scope" });
    share(folder);
    const { workshop, tree } = await start(folder);
    const scoped = tree.with([{ path: "hidden", after: null }]);
    const shown = async (history) => (await run(workshop.copy({ history }), scoped, "git show HEAD:hidden")).output;
    expect([await shown(true), await shown(false)]).toEqual([
      "out of scope",
      expect.stringContaining("not a git repo"),
    ]);
  });

  test("another tenant with the same files gets neither the folder's dependencies nor its history", async () => {
    const folder = repositoryWith({ ".gitignore": "node_modules\n" });
    write(folder, { "node_modules/private/index.js": "" });
    share(folder);
    const { workshop, copy, tree } = await start(folder);
    const look = "ls node_modules 2>/dev/null; git log --oneline 2>/dev/null | grep -c . || true";
    expect(await outputOf(copy, tree, look)).toBe("private\n1");
    expect(await outputOf(workshop.copy({ tenant: "other" }), tree, look)).toBe("0");
  });

  test("a repository that git cannot read costs only the history", async () => {
    const folder = repositoryWith({ a: "text" });
    const { copy, tree } = await start(folder);
    rmSync(join(folder, ".git/objects"), { recursive: true });
    const { output, shortcomings } = await run(copy, tree, "cat a");
    expect([output, shortcomings.at(-1)]).toEqual(["text", expect.stringContaining("no git history")]);
  });

  test("B32: seven copies start from one commit, and what one does in git stays its own", async () => {
    const folder = repositoryWith({ a: "first\n", id_rsa: "tracked, but no part of the snapshot" });
    git(folder, "tag", "v1");
    git(folder, "commit", "--allow-empty", "--message=Unpushed");
    git(folder, "remote", "add", "origin", "https://user:SECRET@example.com/x");
    write(folder, { a: "dirty\n", ".git/hooks/post-checkout": "SECRET" });
    share(folder);
    const { workshop, tree } = await start(folder);
    git(folder, "commit", "--allow-empty", "--message=Later");
    const before = stateOf(folder);

    const look =
      "git log --format=%s; git describe --tags --abbrev=0; git status -s; git diff | tail -1; git stash list; grep -r SECRET .git";
    const meddle = "git stash -q && git checkout -qb x && git commit -qm Mine --allow-empty && git log -1 --format=%s";
    const copies = Array.from({ length: 7 }, () => workshop.copy());
    const [first, ...others] = await Promise.all(copies.map((copy, index) => run(copy, tree, index ? look : meddle)));
    expect(first).toMatchObject({ output: "Mine\n", edits: [{ path: "a" }] });
    for (const { output, edits } of others)
      expect([output, edits]).toEqual(["Unpushed\nFirst\nv1\n M a\n+dirty\n", []]);
    // Without root, container mode cannot guard the objects, and says so. Git then renews their times.
    const isGuarded = mode !== "container" || process.getuid() === 0;
    if (isGuarded) await run(copies[0], tree, 'touch "$(cat .git/objects/info/alternates)/planted"');
    await workshop.close();
    const guarded = (state) => (isGuarded ? state : state.replace(/^.*\.git\/objects\/.*\n/gm, ""));
    expect(guarded(stateOf(folder))).toBe(guarded(before));
  });
});
