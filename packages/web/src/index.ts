// Import this lazily. `@tutti/web/address` and `@tutti/web/links` are light.
export { download } from "./download.ts";
export { readInThread } from "./read/thread.ts";
export { enginesOf } from "./search/engines.ts";
export { type Found, type Hit, searchWeb } from "./search/search.ts";
export { WebError } from "./web-error.ts";
