import { isAbsolute, join, relative, resolve } from "node:path";

/** The page that the conductor serves. `sources` are relative to the root. */
export async function bundleDashboard(root) {
  // Under a test runner it is "test", which would choose React's slow build.
  process.env.NODE_ENV = "production";
  const vite = await import("vite");
  const folder = join(root, "packages/dashboard");
  const modules = [];
  const { output } = await vite.build({
    root: folder,
    configFile: false,
    envDir: false,
    logLevel: "error",
    plugins: [{ name: "sources", moduleParsed: ({ id }) => void modules.push(id) }],
    build: {
      write: false,
      reportCompressedSize: false,
      // The Content-Security-Policy allows no data: URL.
      assetsInlineLimit: 0,
      cssTarget: ["chrome123", "firefox120", "safari17.5"],
    },
  });
  const assets = output.flatMap(({ originalFileNames = [] }) => originalFileNames.map((name) => resolve(folder, name)));
  // A library's files that add nothing, such as a thousand unused icons, can change only with the lockfile.
  const own = modules.filter((id) => !id.includes("/node_modules/"));
  const paths = [...own, ...output.flatMap(({ moduleIds = [] }) => moduleIds), ...assets].filter(
    (id) => isAbsolute(id) && !id.includes("?"),
  );
  return {
    outputFiles: output.map(({ fileName, code, source }) => ({ path: fileName, contents: code ?? source })),
    sources: [...new Set(paths.map((path) => relative(root, path)))],
  };
}
