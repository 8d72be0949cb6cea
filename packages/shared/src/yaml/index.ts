export * from "./bounds.ts";
export * from "./document.ts";
