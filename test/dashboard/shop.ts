import { builder, edit, sh } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { answer, explorer, plan, read, report, team, verdict } from "../support/team.ts";

const RETRY = `import { charge } from "./gateway.js";

const MOST_ATTEMPTS = 3;

export async function chargeWithRetry(order, send = charge) {
  for (let attempt = 1; ; attempt++) {
    const key = \`\${order.id}-\${attempt}\`;
    try {
      return await send(order, key);
    } catch (error) {
      if (attempt === MOST_ATTEMPTS) throw error;
    }
  }
}
`;
const GATEWAY = `const charged = new Map();

// The gateway charges each idempotency key once.
export async function charge(order, key) {
  if (!charged.has(key)) charged.set(key, order.cents);
  return { key, cents: charged.get(key) };
}
`;
const TEST = `import assert from "node:assert";
import { chargeWithRetry } from "../src/retry.js";

const keys = [];
await chargeWithRetry({ id: "o1" }, async (_, key) => {
  if (keys.push(key) < 2) throw new Error("timeout");
});
assert.equal(new Set(keys).size, 1);
`;
const CHECK = "node test/retry.test.js";

const KEY = { claim: "Each retry made a new idempotency key", source: "src/retry.js:7", quote: "const key = `" };
const ONCE = {
  claim: "The gateway charges each key only once",
  source: "src/gateway.js:5",
  quote: "if (!charged.has(key)) charged.set(key, order.cents);",
};
const MADE_UP = { claim: "The gateway forgets keys after 24 hours", source: "src/gateway.js", quote: "KEY_TTL = 24" };

/** A whole run as a user would have it: two explorers, one of them challenged, a builder, checks and a review. */
export const shopRequest = {
  task: "Find and fix why customers are charged twice after a gateway timeout",
  workspace: {
    files: {
      "package.json": '{ "type": "module" }\n',
      "src/retry.js": RETRY,
      "src/gateway.js": GATEWAY,
      "test/retry.test.js": TEST,
    },
  },
  checks: [CHECK],
  policy: { verification: "V2" },
};

const shopParts = {
  lead: [
    call(
      "submit_plan",
      plan(
        [
          explorer("retries"),
          explorer("gateway"),
          builder("fix", ["src/retry.js"], { dependsOn: ["retries", "gateway"] }),
        ],
        {
          goal: "Charge each order once, however often it is retried",
        },
      ),
    ),
    answer({
      answer:
        "**Fixed.** `chargeWithRetry` put the attempt's number in the idempotency key, so the gateway took each retry after a timeout for a new payment. The key is now the order's id, and a retry gets the first charge back.",
      citations: [KEY, ONCE, { claim: "The retry test passes with the fix", source: CHECK }],
      gaps: ["Customers who were already charged twice are not refunded by this change."],
    }),
  ],
  retries: [read("src/retry.js"), report({ result: "The key changes with each attempt.", evidence: [KEY] })],
  gateway: [
    read("src/gateway.js"),
    report({ result: "Keys are kept for a day.", evidence: [ONCE, MADE_UP] }),
    report({ result: "The gateway charges **once for each key**.", evidence: [ONCE] }),
  ],
  fix: [
    { ...sh(CHECK), content: "I will see the test fail first." },
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the project's source.
    edit("src/retry.js", "`${order.id}-${attempt}`", "order.id"),
    sh(CHECK),
    report({ result: "The key is now the order's id.", checks: [{ command: CHECK, passed: true }] }),
  ],
  verifier: [
    read("src/retry.js"),
    verdict({
      findings: [
        {
          severity: "minor",
          criterion: "Retries should back off",
          evidence: "src/retry.js:6 tries again with no pause.",
          correction: "Wait a little longer before each attempt.",
        },
      ],
    }),
  ],
};

export const shopScript = team(shopParts);
