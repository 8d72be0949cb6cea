// The contract's types are inferred from zod schemas, and TypeScript cannot roll declarations into one file. So all that
// an entry's declarations reach, zod's included, is copied into one folder, with its imports pointing there.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

/** Listed, because tsc writes nothing for what it reaches through node_modules. */
const PUBLIC_SOURCES = ["packages/client/src", "packages/contract/src"];
const DECLARATIONS_ONLY = { noEmit: false, noCheck: true, declaration: true, emitDeclarationOnly: true, types: [] };
const SPECIFIER = /(?<=^(?:(?:import|export|\}).* from|import) "|\bimport\(")[^"\n]+(?=")/gm;

/** `entries` maps each output's name to its source file. All paths are relative to the root. */
export async function declarationsOf(root, entries) {
  const emitted = mkdtempSync(join(tmpdir(), "tutti-types-"));
  try {
    await emit(root, Object.values(entries), emitted);
    return gather(root, entries, emitted);
  } finally {
    rmSync(emitted, { recursive: true });
  }
}

async function emit(root, files, outDir) {
  const project = join(outDir, "tsconfig.json");
  const config = {
    extends: join(root, "tsconfig.json"),
    compilerOptions: { ...DECLARATIONS_ONLY, lib: ["es2023", "dom"], outDir, rootDir: root },
    include: [...files, ...PUBLIC_SOURCES].map((path) => join(root, path)),
  };
  writeFileSync(project, JSON.stringify(config));
  const tsc = fileURLToPath(new URL("bin/tsc", import.meta.resolve("typescript/package.json")));
  await promisify(execFile)(process.execPath, [tsc, "-p", project]).catch(({ stdout, stderr }) => {
    throw new Error(`The client's types could not be written.\n${stdout}${stderr}`);
  });
}

function gather(root, entries, emitted) {
  const names = new Map(Object.entries(entries).map(([name, source]) => [source, name]));
  const outputFiles = [];
  // The map grows as imports are met.
  for (const [source, name] of names) {
    const declaration = source.replace(/\.[jt]s$/, ".d.ts");
    const text = readFileSync(join(source.endsWith(".ts") ? emitted : root, declaration), "utf8");
    const contents = text.replace(SPECIFIER, (specifier) => {
      const target = specifier.startsWith(".")
        ? join(dirname(source), specifier)
        : relative(root, realpathSync(fileURLToPath(import.meta.resolve(specifier))));
      if (!names.has(target)) names.set(target, flatName(target));
      return `./${names.get(target)}.js`;
    });
    outputFiles.push({ path: `${name}.d.ts`, contents });
  }
  return { outputFiles, sources: [...names.keys()] };
}

const flatName = (path) => path.replace(/^.*node_modules\/|^packages\/|src\/|\.[jt]s$/g, "").replaceAll("/", "-");
