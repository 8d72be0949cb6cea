// Imported by name here, because in the bundle a lazy import of CommonJS has only a default export.
export { Ajv } from "ajv";
export { Ajv2020 } from "ajv/dist/2020.js";
export { fullFormats } from "ajv-formats/dist/formats.js";
