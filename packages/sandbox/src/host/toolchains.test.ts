import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { isLinux, makeMachine, startService } from "../testing/machine.ts";

/** The command that finds it in any file below the machine's folder that it can see. */
const search = ({ base }) => `grep -rl hush '${base}' ~/ 2>/dev/null`;

describe.skipIf(!isLinux)("toolchains in the user's home", () => {
  // Where the program is, the file that it needs, other files of the installation, and its credentials.
  test.each([
    ["nvm", ".nvm/versions/node/v22/bin", ".nvm/versions/node/v22/lib/x", [], [".nvm/versions/node/v22/etc/npmrc"]],
    ["volta", ".volta/bin", ".volta/tools/image/node/22/x", [], [".volta/tools/image/node/22/etc/npmrc"]],
    ["asdf", ".asdf/shims", ".asdf/installs/python/3/x", [], [".asdf/installs/python/3/pip.conf"]],
    ["mise", ".local/share/mise/shims", ".local/share/mise/installs/go/1/x", [], [".config/mise/config.toml"]],
    ["pyenv", ".pyenv/shims", ".pyenv/versions/3/x", [], [".pyenv/versions/3/pip.conf", ".pyenv/.git/config"]],
    ["uv", ".local/bin", ".local/share/uv/python/3/x", [".local/lib/python3.12/y"], [".local/share/uv/credentials/a"]],
    ["conda", "miniforge/bin", "miniforge/envs/a/x", ["miniforge/conda-meta/y"], ["miniforge/.condarc"]],
    ["rustup", ".cargo/bin", ".rustup/toolchains/a/x", [".cargo/registry/y"], [".cargo/credentials.toml"]],
    ["Go", "sdk/go1/bin", "sdk/go1/src/x", ["sdk/go1/pkg/tool/y", "go/pkg/mod/y"], ["go/src/mine/a", ".netrc"]],
    [
      "sdkman",
      ".sdkman/candidates/maven/3/bin",
      ".sdkman/candidates/java/21/x",
      [".m2/repository/y"],
      [".sdkman/candidates/maven/3/conf/settings.xml", ".m2/settings.xml"],
    ],
    ["Homebrew", ".linuxbrew/bin", ".linuxbrew/Cellar/a/x", [], [".linuxbrew/etc/npmrc", ".linuxbrew/var/db/a"]],
    ["a project's environment", "app/bin", "app/lib/python3.12/x", ["app/pyvenv.cfg"], ["app/config.py"]],
    ["~/bin", "bin", "bin/x", [], ["notes", ".ssh/id"]],
    ["a project's scripts", "app/bin", "app/bin/x", [], ["app/lib/a.rb", "app/config.yml"]],
  ])("%s works read-only and without credentials", async (_, bin, needed, others, secrets) => {
    const machine = makeMachine();
    const file = machine.write(`home/${needed}`, "works");
    machine.write(`home/${bin}/tool`, `#!/bin/sh\ncat '${file}'`);
    for (const path of others) machine.write(`home/${path}`);
    for (const path of secrets) machine.write(`home/${path}`, "hush");

    const { say, call } = await startService(machine, { path: [join(machine.home, bin)] });

    expect(await say("tool")).toBe("works");
    expect(await say(`touch '${file}'`)).toContain("Read-only");
    expect(await say(search(machine))).toBe("");
    expect((await call("outside", search(machine))).output).toContain(secrets[0]);
  });

  test("a tool's variable finds it anywhere, and a link on PATH is followed, as fnm needs", async () => {
    const machine = makeMachine();
    const cli = machine.write("disk/fnm/node-versions/v22/installation/lib/cli", '#!/bin/sh\necho "$FNM_DIR"');
    const installation = join(cli, "../..");
    fs.mkdirSync(join(installation, "bin"));
    fs.symlinkSync("../lib/cli", join(installation, "bin/tool"));
    fs.symlinkSync(installation, join(machine.base, "shell"));
    const FNM_DIR = join(machine.base, "disk/fnm");

    const { say } = await startService(machine, { path: [join(machine.base, "shell/bin")], env: { FNM_DIR } });

    expect(await say("tool")).toBe(FNM_DIR);
  });

  test("neither the home, a folder above it nor a project gets in through PATH or a variable", async () => {
    const machine = makeMachine();
    const project = dirname(machine.write("home/app/.env", "hush"));
    for (const path of ["home/app/node_modules/.bin/a", "home/app/node_modules/b", "home/notes", "other"]) {
      machine.write(path, "hush");
    }
    machine.write("home/conda-meta/a");
    machine.write("home/bin/a");
    const path = [join(project, "node_modules/.bin"), machine.home, join(machine.home, "bin"), machine.base, ".", "/"];

    const { say } = await startService(machine, { path, env: { PYENV_ROOT: machine.home, JAVA_HOME: machine.base } });

    expect(await say(search(machine))).toBe("");
  });

  test("a home below a listed path stays hidden, all but its toolchains", async () => {
    const machine = makeMachine();
    const shown = machine.write("shown", "shown ");
    machine.write("home/notes", "hush");
    const tool = machine.write("home/bin/tool", "#!/bin/sh\necho works");

    const { say } = await startService(machine, { path: [dirname(tool)], settings: { sandboxPaths: [machine.base] } });

    expect(await say(`cat '${shown}'; tool; ${search(machine)}`)).toBe("shown works");
  });

  test("commands read the user's download cache until setup has made one of its own", async () => {
    const machine = makeMachine();
    machine.write("home/.cargo/registry/users");
    const { say } = await startService(machine);

    expect(await say("ls ~/.cargo/registry/")).toBe("users");
    await say("mkdir -p ~/.cargo/registry; touch ~/.cargo/registry/setups", { network: true });
    expect(await say("ls ~/.cargo/registry/")).toBe("setups");
  });
});
