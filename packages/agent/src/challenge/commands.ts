import type { Check, UnbackedClaim } from "@tutti/contract";
import { clip } from "@tutti/shared/protocol";
import type { Ran } from "../loop/journal.ts";
import { toolCallNamed } from "./evidence.ts";
import type { Receipts } from "./receipts.ts";

export const NOTHING = /^\W*(none|n\/a|nothing|no (files? )?changes?( made)?)\W*$/i;

/** Without what changes neither the command's work nor its exit code. */
const plain = (command: string): string =>
  command
    .replace(/^`|`$/g, "")
    .replace(/\s2>&1/g, "")
    .replace(/\s+/g, " ")
    .replace(/(^|&& )((\w+=\S*|timeout \d\S*|time) )+/g, "$1")
    .replace(
      /\b(npm|pnpm|yarn) (run(-script)? |(?=t\b))(t\b)?/g,
      (_, manager, __, ___, t) => `${manager} ${t ? "test" : ""}`,
    )
    .trim();

/** Whether a run of a longer command line shows that this part of it passed. Only `&&` lets the exit code tell. */
function showsResultOf(ran: string, claimed: string): boolean {
  const around = ` && ${ran} && `.split(` && ${claimed} && `);
  return around.length > 1 && (ran === claimed || !/[|;]|(?<![&>])&(?![&>])/.test(around.join(" ")));
}

/** Holds each check that an agent says that it ran against its receipts. The service will run `serviceChecks` itself. */
export function unbackedChecks(
  checks: Check[] | undefined,
  receipts: Receipts,
  serviceChecks: string[],
): UnbackedClaim[] {
  const runs = receipts.calls.flatMap(({ ran }) => ran ?? []);
  return (checks ?? []).flatMap(({ command, passed }) => {
    const claimed = plain(command);
    if (NOTHING.test(claimed) || toolCallNamed(claimed, receipts)) return [];
    const reason = whyUnbacked(
      claimed,
      passed,
      runs,
      receipts.workspace?.id,
      serviceChecks.map(plain).includes(claimed),
    );
    return reason ? { claim: `\`${clip(command, 200)}\` ${passed ? "passed" : "failed"}`, reason } : [];
  });
}

function whyUnbacked(
  claimed: string,
  passed: boolean,
  runs: Ran[],
  tree: string | undefined,
  willBeRun: boolean,
): string | undefined {
  const mentions = runs.filter(
    ({ command }) =>
      ` ${plain(command).replace(/[;()]/g, " $& ")} `.includes(` ${claimed} `) || plain(command) === claimed,
  );
  if (mentions.length === 0) return "that command was never run";
  if (!passed) return undefined;

  // When a chain fails, any of its parts may be the one that did.
  const telling = mentions.findLast(
    (ran) => plain(ran.command) === claimed || (ran.passed && showsResultOf(plain(ran.command), claimed)),
  );
  if (telling && !telling.passed && telling === mentions.at(-1)) return "it failed when it was last run";
  // The service's own run on the final tree will say more than a second one here could.
  if (willBeRun) return undefined;
  if (!telling?.passed) return "it ran only inside a longer command that hid its exit code. Run it on its own";
  return telling.tree === tree ? undefined : "files were changed after it ran. Run it again";
}
