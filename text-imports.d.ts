// Prompts and Redis scripts are imported as text: see scripts/build.mjs and vitest.config.ts.
declare module "*.md" {
  const text: string;
  export default text;
}

declare module "*.lua" {
  const text: string;
  export default text;
}
