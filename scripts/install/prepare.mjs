// npm's `prepare` script: builds Tutti when it is installed from a git URL, or globally from a clone.
// A plain `npm ci` in a clone builds nothing, and `npm pack` builds through `prepack`.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { build, root } from "../setup/commands.mjs";
import { npmCi } from "../setup/packages.mjs";

// For a git URL, npm runs an inner `npm install` in a temporary clone, with this variable set.
const isFromGit = Boolean(process.env._PACOTE_NO_PREPARE_);
const isGlobal = process.env.npm_config_global === "true" || process.env.npm_config_location === "global";

/** The inner install inherits global mode, and links the package to the clone, which npm then deletes. */
function unlinkFromClone() {
  const installed = join(process.env.npm_config_global_prefix, "lib/node_modules/tutti");
  const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

/** In global mode npm leaves out the packages that the build needs. */
const installForBuild = () => npmCi("--global=false", "--location=project", "--prefix", root, "--install-links=false");

if (isFromGit || isGlobal) {
  if (isFromGit && isGlobal) unlinkFromClone();
  if (!existsSync(join(root, "node_modules/esbuild"))) await installForBuild();
  await build();
}
