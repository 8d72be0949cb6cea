export { about } from "./diagnosis.ts";
export { examineOutside } from "./examine.ts";
export { examineEquipment, examineProcesses } from "./processes.ts";
export { examineRedis } from "./redis.ts";
export { examineSettings, examineVariables } from "./settings.ts";
