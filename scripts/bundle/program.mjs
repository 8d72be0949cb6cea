import { englishOnly, requiredHttp, usedPartsOfBullmq, withoutCron, withoutFastifyCompilers } from "./lean.mjs";

/** How the source becomes something that Node runs. */
export const FOR_NODE = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  loader: { ".md": "text", ".lua": "text" },
  plugins: [englishOnly, withoutCron, withoutFastifyCompilers, usedPartsOfBullmq, requiredHttp],
  // CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
};

/** The CLI and the services. `sources` are relative to the root. */
export async function bundleProgram(root) {
  const esbuild = await import("esbuild");
  const { outputFiles, metafile } = await esbuild.build({
    absWorkingDir: root,
    // The second is the program of the threads that read web pages.
    entryPoints: { main: "packages/cli/src/main.ts", "page-reader": "packages/web/src/read/reader.ts" },
    outdir: "dist",
    chunkNames: "[name]-[hash]",
    splitting: true,
    ...FOR_NODE,
    metafile: true,
    write: false,
    logLevel: "warning",
  });
  const files = Object.keys(metafile.inputs).filter((input) => !/^\w+:/.test(input));
  return { outputFiles, sources: files.map((input) => input.replace(/ with \{.*$/, "")) };
}
