import { fileURLToPath } from "node:url";

/** A path in the installed package. Every file of the bundle lies directly in its `dist` folder. */
export const installedPath = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const BIN = installedPath("bin/tutti.js");
