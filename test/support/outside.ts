import { join } from "node:path";

/** Other people's files are not in the repository. Undefined unless TUTTI_TEST_FILES names a folder of them. */
export const outsideFile = (path) =>
  process.env.TUTTI_TEST_FILES ? join(process.env.TUTTI_TEST_FILES, path) : undefined;
