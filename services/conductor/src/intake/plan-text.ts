export { readPlanText } from "../plans/read.ts";
