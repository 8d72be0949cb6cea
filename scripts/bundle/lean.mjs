// Every process parses its part of the bundle, and runs each module's top level, before it does any work.

const replacing = (name, filter, contents) => ({
  name,
  setup: (build) => build.onLoad({ filter }, () => ({ contents })),
});

/** zod's namespace drags in its messages in some fifty languages. It imports the English ones by another path. */
export const englishOnly = replacing("english-only", /zod\/v4\/locales\/index\.js$/, "export {};");

/** BullMQ needs it, and a calendar library with it, only for jobs that repeat by a cron pattern. Tutti has none. */
export const withoutCron = replacing(
  "without-cron",
  /cron-parser\/dist\/index\.js$/,
  'export const CronExpressionParser = { parse() { throw new Error("Cron patterns are left out of the bundle."); } };',
);

/** Fastify loads both, Ajv with them, even though the conductor sets compilers of its own. */
export const withoutFastifyCompilers = replacing(
  "without-fastify-compilers",
  /@fastify\/(ajv|fast-json-stringify)-compiler\/index\.js$/,
  'module.exports = () => () => { throw new Error("The default compilers of Fastify are left out of the bundle."); };',
);

/** BullMQ's ES modules, of which only those in use are kept: it has a backend for PostgreSQL, and much else. */
export const usedPartsOfBullmq = {
  name: "used-parts-of-bullmq",
  setup(build) {
    build.onResolve({ filter: /^bullmq$/ }, ({ kind, resolveDir }) =>
      build.resolve("bullmq/dist/esm/index.js", { kind, resolveDir }),
    );
    build.onResolve({ filter: /^\./ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData || !resolveDir.includes("/bullmq/dist/esm")) return undefined;
      return { ...(await build.resolve(path, { kind, resolveDir, pluginData: true })), sideEffects: false };
    });
  },
};

/** Importing `node:http` runs its getters, and one of them loads all of `fetch`. Requiring it does not. */
export const requiredHttp = {
  name: "required-http",
  setup(build) {
    const namespace = "required";
    build.onResolve({ filter: /^node:http$/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace } : undefined,
    );
    build.onLoad({ filter: /./, namespace }, () => ({ contents: 'module.exports = require("node:http");' }));
  },
};
