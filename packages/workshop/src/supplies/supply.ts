import { basename } from "node:path";
import { statsOf } from "../disk/walk.ts";

/** Something that commands need and that is in no tree. */
export type Supply = {
  /** From the workspace. A hoisted one starts with `../`. */
  path: string;
  from: string;
  /** `compiled` is made from the project's own native sources, and `other` is anything else. */
  kind: "packages" | "python" | "compiled" | "other";
};

const PACKAGE_FOLDERS =
  /(^|\/)(node_modules|bower_components|jspm_packages|vendor|vendor\/(bundle|bin|composer)|Pods|deps|__pypackages__|\.dart_tool|\.yarn\/(cache|unplugged))$/;

/** What kind of installed dependencies a real folder holds, if any. */
export function dependencyKind(path: string, location: string): "packages" | "python" | undefined {
  if (statsOf(`${location}/pyvenv.cfg`) || statsOf(`${location}/conda-meta`)) return "python";
  return PACKAGE_FOLDERS.test(path) ? "packages" : undefined;
}

export const isDependency = ({ kind }: Supply): boolean => kind === "packages" || kind === "python";

export const isNodeModules = (path: string): boolean => basename(path) === "node_modules";
