import { declarationsOf } from "./declarations.mjs";
import { englishOnly } from "./lean.mjs";

const FOLDER = "packages/cli/src/library";

/** The client must also run in a browser, so it may import nothing of Node's. */
const PLATFORMS = { client: { platform: "browser" }, folder: { platform: "node" } };

/** What `tutti/client` and `tutti/folder` import, with their types. `sources` are relative to the root. */
export async function bundleLibrary(root) {
  const esbuild = await import("esbuild");
  const entries = Object.fromEntries(Object.keys(PLATFORMS).map((name) => [name, `${FOLDER}/${name}.ts`]));
  const bundle = ([name, entry]) =>
    esbuild.build({
      ...PLATFORMS[name],
      absWorkingDir: root,
      entryPoints: { [name]: entry },
      outdir: "dist/library",
      bundle: true,
      format: "esm",
      target: "es2023",
      plugins: [englishOnly],
      metafile: true,
      write: false,
      logLevel: "warning",
    });
  const builds = await Promise.all(Object.entries(entries).map(bundle));
  const types = await declarationsOf(root, entries);
  return {
    outputFiles: [...builds.flatMap(({ outputFiles }) => outputFiles), ...types.outputFiles],
    sources: [...new Set([...builds.flatMap(({ metafile }) => Object.keys(metafile.inputs)), ...types.sources])],
  };
}
