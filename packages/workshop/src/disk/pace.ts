export { pacer } from "../../../workspace/src/pace.ts";
