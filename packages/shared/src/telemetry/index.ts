export { takeCensus } from "./census.ts";
export { tryEquipment } from "./equipment.ts";
export { readLoad } from "./load.ts";
export * from "./telemetry.ts";
export { traceExport } from "./trace-export.ts";
