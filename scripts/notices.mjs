import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice)/i;

/** The licences of the npm packages that the bundle's input files come from. */
export function licenceNotices(root, inputs) {
  const folders = new Set(inputs.flatMap((input) => input.match(PACKAGE_FOLDER)?.[0] ?? []));
  const notices = new Set([...folders].map((folder) => noticeOf(join(root, folder))));
  const heading = "Tutti's bundle holds code from these packages, each under its own licence.";
  return `${[heading, ...[...notices].sort()].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LEGAL_FILE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  if (texts.length === 0) texts.push(`The package has no licence file. See https://spdx.org/licenses/${license}.html`);
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}
