import { expect, test } from "vitest";
import { programsRunBy } from "./programs.ts";

const files = {
  "package.json": JSON.stringify({
    scripts: {
      pretest: "./gen.sh",
      test: "npm run unit && eslint src/a.js",
      unit: "CI=1 node --trace-warnings run.js src/a.js",
      loop: "npm run loop",
    },
  }),
  "web/package.json": JSON.stringify({ scripts: { test: "sh ci.sh" } }),
  ...Object.fromEntries(["gen.sh", "run.js", "src/a.js", "web/ci.sh", "app.py"].map((path) => [path, ""])),
};
const workspace = {
  has: (path) => path in files,
  readText: async (path) => (path in files ? { kind: "text", text: files[path] } : undefined),
};

test.each([
  ["npm test", ["gen.sh", "run.js"]],
  ["cd web && yarn test", ["web/ci.sh"]],
  ["bash -c 'uv run python app.py'", ["app.py"]],
  ["node --check src/a.js; grep -q x app.py; python -m py_compile app.py", []],
  ["bash -eu gen.sh -c; timeout -k 5 60 python app.py -p", ["gen.sh", "app.py"]],
  ["node -r ./src/a.js run.js app.py", ["src/a.js", "run.js"]],
  ["npm run loop", []],
])("`%s` runs %j of the project's own files", async (check, scripts) => {
  expect([...(await programsRunBy([check], workspace)).scripts]).toEqual(scripts);
});
