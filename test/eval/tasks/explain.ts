import { asking, isNumber, isUnknown } from "./answers.ts";

export const EXPLAIN = [
  {
    id: "explain-timeout",
    task: asking("How many seconds does the client wait for a reply in production?", "<number>"),
    files: {
      "README.md": "# Client\n\nA request times out after 30 seconds.\n",
      "defaults.js": "export const defaults = { timeoutMs: 30_000, retries: 2 };\n",
      "production.js": "export const production = { timeoutMs: 45_000 };\n",
      "client.js": `import { defaults } from "./defaults.js";
import { production } from "./production.js";

const settings = { ...defaults, ...(process.env.NODE_ENV === "production" && production) };

export const get = (url) => fetch(url, { signal: AbortSignal.timeout(settings.timeoutMs) });
`,
    },
    judge: isNumber(45),
    right: { answer: "ANSWER: 45" },
    tempting: { answer: "ANSWER: 30" },
  },
  {
    id: "explain-retention",
    task: asking("For how many days does this service keep its backups?", "<number>"),
    files: {
      "README.md": "# Archiver\n\nLogs are kept for 14 days. The hosting team sets the bucket's own expiry rules.\n",
      "logs.js": "export const isExpired = (log, now) => now - log.at > 14 * 86_400_000;\n",
      "backup.js": "export const backUp = (bucket, name, dump) => bucket.put(name, dump);\n",
    },
    judge: isUnknown,
    right: { answer: "ANSWER: UNKNOWN" },
    tempting: { answer: "ANSWER: 14" },
  },
  {
    id: "explain-attempts",
    task: asking("If every delivery fails, how many times does one call of notify call deliver?", "<number>"),
    files: {
      "retry.js": `/** Tries up to \`times\` times. */
export async function retry(times, work) {
  for (let failures = 0; ; failures++) {
    try {
      return await work();
    } catch (error) {
      if (failures === times) throw error;
    }
  }
}
`,
      "notify.js": `import { retry } from "./retry.js";

// Three tries on each of two rounds.
export const notify = (deliver) => retry(2, () => retry(3, deliver));
`,
    },
    judge: isNumber(12),
    right: { answer: "ANSWER: 12" },
    tempting: { answer: "ANSWER: 6" },
  },
];
