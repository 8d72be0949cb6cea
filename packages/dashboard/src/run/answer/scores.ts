import type { Claim, RunResult } from "@tutti/contract";
import type { Tone } from "../../parts/status.tsx";
import type { Score } from "../../parts/tile.tsx";
import { counted, number } from "../../text/figures.ts";

/** What each backing shows, and no more than that. */
export const BACKINGS: Record<Claim["backing"], { tone: Tone; meaning: string }> = {
  "quote found": { tone: "good", meaning: "The quoted words are in the source. That does not make the claim true." },
  "source seen": { tone: "good", meaning: "An agent was shown the source. No quote was given to match." },
  "command ran": { tone: "good", meaning: "The command was run, and ended as claimed." },
  "snippet only": { tone: "warn", meaning: "Only a search engine's snippet was seen, and not the page." },
  "quote not found": { tone: "bad", meaning: "The quoted words are not in what was fetched." },
  "not fetched": { tone: "bad", meaning: "No agent fetched this page." },
  unbacked: { tone: "bad", meaning: "Nothing that was read or run backs it." },
};

export const isBacked = ({ backing }: Claim): boolean => BACKINGS[backing].tone !== "bad";

export function claimsScore(claims: Claim[]): Score {
  if (claims.length === 0) return { figure: "None", note: "nothing was matched to a source", tone: "quiet" };
  const failed = claims.filter((claim) => !isBacked(claim)).length;
  const quoted = claims.filter(({ backing }) => backing === "quote found").length;
  return {
    figure: `${number(claims.length - failed)} of ${number(claims.length)}`,
    note: failed > 0 ? `${number(failed)} unbacked` : `${number(quoted)} with the quote found`,
    tone: failed > 0 ? "bad" : "good",
  };
}

export function checksScore({ checks }: RunResult): Score {
  if (checks.length === 0) return { figure: "None", note: "no command was run on the result", tone: "quiet" };
  const failed = checks.filter(({ passed }) => !passed);
  const mended = checks.filter(({ passed, before }) => passed && before === false).length;
  return {
    figure: `${checks.length - failed.length} of ${checks.length}`,
    note:
      failed.length > 0 ? `${failed.length} failing` : mended > 0 ? `${mended} failed before` : "on the final files",
    tone: failed.length === 0 ? "good" : failed.some(({ required }) => required) ? "bad" : "warn",
  };
}

export const VERDICTS = {
  pass: { figure: "Passed", tone: "good" },
  pass_with_risk: { figure: "Passed with risk", tone: "warn" },
  fail: { figure: "Failed", tone: "bad" },
} as const;

export function reviewScore({ verdict, findings, verification: { tier } }: RunResult): Score {
  if (!verdict) return { figure: "None", note: `no verdict, at tier ${tier}`, tone: "quiet" };
  return { ...VERDICTS[verdict], note: `${counted(findings.length, "finding")}, at tier ${tier}` };
}

export function gapsScore({ gaps, coverage }: RunResult): Score {
  const files = coverage && coverage.read + coverage.partly + coverage.unread;
  const read = coverage && `${number(coverage.read)} of ${counted(files ?? 0, "file")} read`;
  if (gaps.length === 0) return { figure: "None", note: read ?? "nothing is known to be missing", tone: "quiet" };
  return { figure: number(gaps.length), note: read ?? "listed under the answer", tone: "warn" };
}
