import { expect, test } from "vitest";
import { openDashboard, sees } from "../support/browser.ts";
import { machine } from "../support/cli.ts";

test("tutti up prints a link that signs one browser in, and tutti dashboard prints another", async () => {
  const { start } = await machine();
  expect(await start(["dashboard"]).ended).toMatchObject({ code: 2, stderr: expect.stringContaining("tutti up") });
  const link = await start(["up"]).says(/Open: +(\S+)\n/);
  const open = (url) => openDashboard({ url: new URL(url).origin }, url, { signedIn: false });

  await sees(await open(link), "No runs yet");
  const second = await open(link);
  await sees(second, "That link has been used");
  await second.goto((await start(["dashboard"]).ended).stdout.trim());
  await sees(second, "No runs yet");
}, 120_000);
