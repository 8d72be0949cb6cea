import { posix } from "node:path";

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|__mocks__|__snapshots__|testdata|testing|e2e|cypress)\//i;
const TEST_NAME = /^(tests?|specs?)\.\w+$|^test[_-]|[._-](tests?|specs?)(-d)?\.\w+$|\.snap$|[a-z](Tests?|Spec)\.\w+$/;

export const isTest = (path: string): boolean => TEST_FOLDER.test(path) || TEST_NAME.test(posix.basename(path));
