import type { FileRef } from "@tutti/contract";
import { IgnoreLayers } from "../paths/ignore-layers.ts";
import { isInGit } from "../paths/names.ts";
import type { Tree } from "./tree.ts";

/** Whether a new path is ignored, itself or through a folder that it is in. The tree may hold files there even so. */
export type IgnoreRules = (path: string, isFolder?: boolean) => boolean;

/** The tree's own `.gitignore` files, on top of the usual dependency and cache folders. */
export async function ignoreRulesOf(tree: Tree): Promise<IgnoreRules> {
  const paths = tree.paths.filter((path) => path.endsWith(".gitignore") && tree.fileOf(path)?.mode !== "link");
  const contents = await tree.readBytes(paths.map((path) => tree.fileOf(path) as FileRef));
  const texts = new Map(paths.map((path, index) => [path, String(contents[index])]));
  const known = new Map<string, IgnoreLayers | "ignored">();

  /** `folder` is "" or ends in a slash. */
  function layersOf(folder: string): IgnoreLayers | "ignored" {
    let layers = known.get(folder);
    if (!layers) {
      layers = folder ? inherited(folder.slice(0, -1)) : IgnoreLayers.usual();
      const own = texts.get(`${folder}.gitignore`);
      if (own && layers !== "ignored") layers = layers.with(own);
      known.set(folder, layers);
    }
    return layers;
  }

  function inherited(path: string): IgnoreLayers | "ignored" {
    const [folder, name] = split(path);
    const outer = layersOf(folder);
    return outer === "ignored" || outer.ignores(name, true) ? "ignored" : outer.inside(name);
  }

  return (path, isFolder = false) => {
    const [folder, name] = split(path);
    const layers = layersOf(folder);
    return isInGit(path) || layers === "ignored" || layers.ignores(name, isFolder) === true;
  };
}

function split(path: string): [folder: string, name: string] {
  const start = path.lastIndexOf("/") + 1;
  return [path.slice(0, start), path.slice(start)];
}
