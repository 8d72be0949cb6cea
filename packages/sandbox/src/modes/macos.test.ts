// Only the profile's text: sandbox-exec itself is not run.
import { join } from "node:path";
import { expect, test } from "vitest";
import { Host } from "../host/host.ts";
import { makeMachine, settingsOf } from "../testing/machine.ts";
import { seatbeltArguments } from "./macos.ts";

const places = { work: '/s/work") (allow default', home: "/s/home", tmp: "/s/tmp", given: "/s/given" };

function profileOf(command) {
  const { home, write } = makeMachine();
  write("home/.pyenv/versions/3/pip.conf");
  write("home/.pyenv/tutti/token");
  const host = new Host(settingsOf({ home: join(home, ".pyenv/tutti") }), { HOME: home });
  const args = seatbeltArguments(host, places, command);
  const text = args.at(-1);
  const pathOf = (name) =>
    args
      .find((arg) => arg.startsWith(`${name}=`))
      .replace(/^\w+=/, "")
      .replace(home, "~");
  return { text, rules: text.replace(/\(param "(\w+)"\)/g, (_, name) => pathOf(name)).split("\n") };
}

test("all is denied but toolchains and the session's folders, whose names are never part of the text", () => {
  const { text, rules } = profileOf({ network: false });

  expect(rules.slice(0, 2)).toEqual(["(version 1)", "(deny default)"]);
  expect(text).not.toContain("allow default");
  expect(text.split("(").length).toBe(text.split(")").length);
  expect(rules.filter((rule) => rule.includes("~"))).toEqual([
    "(allow file-read* (subpath ~/.pyenv))",
    "(deny file-read* (subpath ~/.pyenv/tutti))",
    "(deny file-read* (subpath ~/.pyenv/versions/3/pip.conf))",
  ]);
  expect(rules.filter((rule) => rule.includes("file-write*")).map((rule) => rule.match(/subpath (.*)\)\)/)[1])).toEqual(
    [places.work, places.home, places.tmp],
  );
});

test("only setup may connect beyond loopback", () => {
  const remotes = (network) => profileOf({ network }).text.match(/remote ip "[^"]*"/g);

  expect([remotes(false), remotes(true)]).toEqual([['remote ip "localhost:*"'], ['remote ip "*:*"']]);
});
