import { isDeepStrictEqual } from "node:util";
import { REPLY, SCENES } from "../scenes.ts";
import { mostAtOnce } from "./calls.ts";

// Each of these takes what is known of one run, and says what is wrong with it, if anything is.

const END = "run.finished";
const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);
const endsIn = (events) => events.filter(({ type }) => type === END);

export function whyLost({ stored, error }, { isListed }) {
  if (!stored?.id) return error ?? "it cannot be read";
  if (!stored.finishedAt) return `it is still ${stored.status}`;
  if (!isListed) return "its tenant's list lacks it";
}

export function whyEndedTwice({ ids, events, heard, stored }, { written }) {
  if (new Set(ids).size > 1) return `its key started ${ids.join(" and ")}`;
  const ends = Math.max(written.events.filter((type) => type === END).length, endsIn(events).length);
  if (ends > 1) return `${ends} ends were stored`;
  const other = endsIn([...heard, ...events]).find(({ data }) => data.status !== stored.status);
  if (other) return `it ended as ${other.data.status}, and is ${stored.status}`;
}

export function whyHoles({ events, heard, stored }, { written }) {
  const misplaced = events.findIndex(({ seq }, place) => seq !== place + 1);
  if (misplaced >= 0) return `event ${misplaced + 1} of its log has seq ${events[misplaced].seq}`;
  const types = events.map(({ type }) => type);
  if (!isDeepStrictEqual(types, written.events)) return "its log is not what was written";
  if (!stored.finishedAt) return undefined;
  if (types[0] !== "run.created" || types.at(-1) !== END) return `its log goes from ${types[0]} to ${types.at(-1)}`;
  const missed = events.findIndex((event, place) => !isDeepStrictEqual(event, heard[place]));
  if (missed >= 0 || heard.length > events.length) return `its reader did not hear its log, from event ${missed + 1}`;
}

/** By the model's own count, in which a call that was lost is paid for too. */
export function whyCapPassed({ stored: { caps, usage } }, { calls, finished }) {
  const used = {
    modelCalls: calls.length,
    tokens: sum(calls, "tokens"),
    usd: sum(calls, "usd"),
    agents: usage?.agents,
    concurrency: mostAtOnce(calls.filter(({ role, serial }) => role === "worker" && finished.has(serial))).most,
  };
  const passed = Object.keys(used).find((cap) => used[cap] > caps?.[cap]);
  if (passed) return `it used ${used[passed]} of ${caps[passed]} ${passed}`;
  if (calls.length > usage?.modelCalls) return `it made ${calls.length} calls, and ${usage.modelCalls} were counted`;
}

export function whyWrong({ scene, stored, events, patch }, { calls, commands }) {
  if (!stored.finishedAt) return undefined;
  const { status, patched = [] } = SCENES[scene];
  // What is kept back for the answer is forfeited with a lead that is taken over, and then there is nothing to hand in.
  const leadWasLost = events.some(({ type, data }) => type === "agent.recovered" && data.agent === "lead");
  if (status === "partial" && stored.error?.code === "cap" && leadWasLost) return undefined;
  if (stored.status !== status)
    return `it is ${stored.status}, not ${status}: ${stored.error?.message ?? stored.result?.gaps.join(" ")}`;
  if (scene === "question" && !events.some(({ data }) => data.text === REPLY)) return "it never got its reply";
  for (const path of patched) {
    // The file has the edit, and the mark of the builder's last command alone: an earlier one was cut off.
    const own = calls.filter(({ agent, serial }) => `${agent}.txt` === path && commands.includes(serial));
    const diff = `${patch}`.split("diff --git ").find((part) => part.startsWith(`a/${path}`)) ?? "";
    const added = diff.match(/(?<=^\+)\w+$/gm);
    if (!isDeepStrictEqual(added, ["fixed", `${own.at(-1)?.serial}`])) return `its patch adds ${added} to ${path}`;
  }
}
