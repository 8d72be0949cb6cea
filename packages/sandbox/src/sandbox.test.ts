// What must hold in every mode that can be run on Linux.
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findOnPath } from "../../../scripts/path.mjs";
import { freePort } from "../../../test/support/ports.ts";
import { canBeNobody, isLinux, isRoot, KEY, makeMachine, markedSleep, startService } from "./testing/machine.ts";

const MODES = [
  { name: "bubblewrap", works: isLinux },
  { name: "bubblewrap without privileges", works: canBeNobody, nobody: true },
  { name: "container", works: isRoot, sandbox: "container" },
].filter(({ works }) => works);

const connectTo = (port) => `: < /dev/tcp/127.0.0.1/${port}`;

describe.skipIf(!isLinux).each(MODES)("$name", ({ nobody, sandbox }) => {
  const start = (machine = makeMachine(), settings = {}, env = {}) =>
    startService(machine, { nobody, env, settings: { sandbox, ...settings } });

  /** The command must work for the service itself, or its failure in the sandbox would show nothing. */
  async function expectKeptFrom(service, command) {
    expect(await service.call("outside", command)).toMatchObject({ exitCode: 0 });
    expect((await service.run(command)).exitCode, command).toBe(1);
  }

  test("a command changes its folder, and its HOME and temporary files last until the session closes", async () => {
    const { run, say, folder, close, call } = await start();
    await call("outside", `mkdir '${folder}/src' && echo old > '${folder}/src/a'`);

    const first = await run('echo new >> src/a; echo b > src/b; echo h > ~/h; echo t > "$TMPDIR/t"; exit 3');

    expect(first).toEqual({ exitCode: 3, timedOut: false, output: "" });
    expect(fs.readFileSync(join(folder, "src/a"), "utf8")).toBe("old\nnew\n");
    expect(await say('cat ~/h "$TMPDIR/t"; chmod 0 src')).toBe("h\nt");
    await close();
    expect(fs.existsSync(folder)).toBe(false);
    await expect(run("true")).rejects.toThrow("closed");
  });

  test("a command is bash, of any length and with any quotes, and its two streams stay in order", async () => {
    const { say, run } = await start();
    const odd = `it's "$HOME" \`id\` \\ é`;

    expect(await say(`cat <<'END'\n${odd}\nEND\n# ${"x".repeat(300_000)}`)).toBe(odd);
    expect(await say("for n in {1..3}; do echo o$n; echo e$n >&2; done; echo d > /dev/stderr")).toBe(
      "o1\ne1\no2\ne2\no3\ne3\nd",
    );
    expect(await say('x=é; echo "$CI $NO_COLOR $(echo -n $x | wc -m) $A"', { env: { A: "$(b)" } })).toBe("1 1 1 $(b)");
    expect(await run("no-such-program")).toMatchObject({ exitCode: 127, output: expect.stringContaining("not found") });
    expect(await run("kill -9 $$")).toMatchObject({ exitCode: 137 });
    expect(await run("touch a\0b")).toMatchObject({ exitCode: 2, output: expect.stringContaining("NUL") });
  });

  test("a key in the service's environment is in no variable and nowhere in /proc", async () => {
    const service = await start();

    await expectKeptFrom(service, `env | grep -q ${KEY}`);
    await expectKeptFrom(service, `cat /proc/[0-9]*/environ 2>/dev/null | grep -qa ${KEY}`);
    expect(await service.say("env; cat /proc/[0-9]*/environ", { network: true })).not.toContain(KEY);
  });

  test("the token and Redis are out of reach, even below a readable path", async () => {
    const machine = makeMachine();
    const token = machine.write("shown/tutti/token", "secret");
    const note = machine.write("shown/note", "readable");
    const [socket, port] = [join(machine.base, "shown/sockets/redis"), await freePort()];
    fs.mkdirSync(join(socket, ".."), { mode: 0o700 });
    const service = await start(machine, {
      home: join(token, ".."),
      redisUrl: `unix://${encodeURI(socket)}`,
      sandboxPaths: [join(note, "..")],
    });
    const listen = ["--bind", "127.0.0.1", "--port", `${port}`, "--unixsocket", socket, "--unixsocketperm", "777"];
    await service.call("redis", findOnPath("redis-server", "valkey-server"), [...listen, "--save", ""]);

    expect(await service.say(`cat '${note}'; node -p 1+1`)).toBe("readable2");
    await expectKeptFrom(service, `cat '${token}'`);
    await expectKeptFrom(service, `node -e 'net.connect(process.argv[1], () => process.exit())' '${socket}'`);
    await expectKeptFrom(service, connectTo(port));
  });

  test("another copy, its HOME and its temporary files can be neither read nor changed", async () => {
    const service = await start();
    const other = await service.open();
    await other.run('for f in a ~/a "$TMPDIR/a"; do echo mine > "$f"; done; chmod -R a+rwx . ~ "$TMPDIR"');

    for (const folder of [other.folder, other.home, join(other.folder, "../tmp")]) {
      await expectKeptFrom(service, `cat '${folder}/a'`);
      await expectKeptFrom(service, `echo yours >> '${folder}/a'`);
    }
  });

  test("the service's files can be neither read nor changed, through a link or otherwise", async () => {
    const machine = makeMachine();
    const [secret, shown] = [machine.write("home/.ssh/id", "secret"), machine.write("shown/file")];
    // A container's users are held by file modes alone, and root's home is closed.
    if (sandbox === "container") fs.chmodSync(machine.home, 0o700);
    const service = await start(machine, { sandboxPaths: [shown] });
    await service.run(`ln -s '${secret}' link; ln -s '${shown}' shown`);

    await expectKeptFrom(service, `cat '${secret}'`);
    await expectKeptFrom(service, `cat '${service.folder}/link'`);
    await expectKeptFrom(service, `echo more >> '${service.folder}/shown'`);
    await service.run(`cd ..; mv work moved; ln -s / work; touch '${machine.base}/new'`);
    expect(fs.lstatSync(service.folder).isDirectory()).toBe(true);
    expect(fs.existsSync(join(machine.base, "new"))).toBe(false);
  });

  test("a command reaches its own server on loopback, and neither the service's nor another command's", async () => {
    const service = await start();
    const other = await service.open();
    const port = await service.call("listen", "127.0.0.1");

    await expectKeptFrom(service, connectTo(port));
    expect((await service.run(connectTo(port), { network: true })).exitCode).toBe(0);

    const own = await freePort();
    const serve = `http.createServer((_, reply) => reply.end("hello")).listen(${own}, "127.0.0.1", async () =>
      fs.writeFileSync("heard", await (await fetch("http://localhost:${own}")).text()))`;
    const serving = other.run(`node -e '${serve}'`).catch(() => {});
    await expect.poll(() => fs.readFileSync(join(other.folder, "heard"), "utf8")).toBe("hello");
    expect((await service.run(connectTo(own))).exitCode).toBe(1);
    await Promise.all([other.close(), serving]);
  });

  test("B34 a command is over when its shell exits, leaves nothing running and has no input", async () => {
    const { run } = await start();
    const { sleep, alive } = markedSleep();

    const outcome = await run(`${sleep} & setsid ${sleep} & sleep 0.2; cat; echo done`);

    expect(outcome).toEqual({ exitCode: 0, timedOut: false, output: "done\n" });
    expect(alive()).toBe(0);
  });

  test("B34 the timeout ends every process, and keeps the output so far", async () => {
    const { run } = await start();
    const { sleep, alive } = markedSleep();

    const outcome = await run(`trap '' TERM; echo begun; setsid ${sleep} & ${sleep}`, { timeoutMs: 2000 });

    expect(outcome).toEqual({ exitCode: null, timedOut: true, output: "begun\n" });
    expect(alive()).toBe(0);
    expect(await run(sleep, { timeoutMs: 1 })).toMatchObject({ timedOut: true });
    expect(alive()).toBe(0);
  });

  test("B34 endless output costs no memory, and the service still answers", async () => {
    const { run, call, folder } = await start();
    const before = await call("memory");

    const flood = run("echo first; yes | head -c 150000000; touch flooded; yes").catch((error) => error.message);
    await expect.poll(() => fs.existsSync(join(folder, "flooded")), { timeout: 40_000 }).toBe(true);

    expect((await call("memory")) - before).toBeLessThan(30e6);
    await call("abort");
    expect(await flood).toContain("cancelled");
    const { output } = await run("echo first; yes | head -c 20000000; echo last");
    expect(output).toMatch(
      /^first\n[y\n]{5000,6000}\[19,98\d,\d{3} bytes of output left out\]\n[y\n]{9000,10000}last\n$/,
    );
  });

  test("B04 an abort ends every process within 2 s, and the session goes on", async () => {
    const { run, say, call } = await start();
    const { sleep, alive } = markedSleep();
    const running = run(`setsid ${sleep} & ${sleep}; touch late`).catch((error) => error.message);
    await expect.poll(alive).toBe(2);

    await call("abort");

    await expect.poll(alive, { timeout: 2000 }).toBe(0);
    expect(await running).toBe("Error: cancelled");
    expect(await say("ls")).toBe("");
  });

  test("every process ends when the service is killed", async () => {
    const { run, call } = await start();
    const { sleep, alive } = markedSleep();
    void run(`setsid ${sleep} & ${sleep}`);
    await expect.poll(alive).toBe(2);

    await call("die");

    await expect.poll(alive).toBe(0);
  });

  test("files and memory are bounded, and so are processes unless a shortcoming says otherwise", async () => {
    const service = await start(makeMachine(), { sandboxLimits: { processes: 40, fileMb: 1, memoryMb: 512 } });
    const allocate = (megabytes) => service.run(`node -e 'Buffer.alloc(${megabytes}e6)'`);

    expect(await service.say("ulimit -f unlimited; head -c 2000000 /dev/zero > big; wc -c < big")).toMatch(
      /\n1048576$/,
    );
    expect([(await allocate(10)).exitCode, (await allocate(900)).exitCode]).toEqual([0, 1]);
    const { exitCode } = await service.run("sh -c 'for n in $(seq 60); do sleep 30 & done'");
    expect(exitCode === 0).toBe(service.sandbox.shortcomings.join().includes("not limited in number"));
  });

  test("only setup gets the proxy and the registries, and credentials only when they are passed by name", async () => {
    const machine = makeMachine();
    machine.write("home/.npmrc", "registry=https://me:hush@npm.test/\n//npm.test/:_authToken=hush\n");
    const env = { HTTPS_PROXY: "http://me:hush@proxy.test:3128", NPM_TOKEN: "passed", OTHER_TOKEN: "hush" };
    const { say } = await start(machine, { setupVariables: ["NPM_TOKEN"] }, env);

    expect(await say("env")).not.toMatch(/hush|passed|proxy/);
    const seen = await say("env; cat ~/.npmrc", { network: true });
    expect(seen.split("\n")).toEqual(
      expect.arrayContaining(["HTTPS_PROXY=http://proxy.test:3128", "NPM_TOKEN=passed", "registry=https://npm.test/"]),
    );
    expect(seen).not.toContain("hush");
  });
});
