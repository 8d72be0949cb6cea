import { expect, test } from "vitest";
import { traceExport } from "./trace-export.ts";

const ON = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:4318" };

test.each([
  {},
  { OTEL_EXPORTER_OTLP_ENDPOINT: " " },
  { ...ON, OTEL_SDK_DISABLED: "TRUE" },
  { ...ON, OTEL_TRACES_EXPORTER: "none" },
])("no traces are sent with %o", (env) => {
  expect(traceExport(env)).toBeUndefined();
});

test("the variables for traces win over the general ones", () => {
  const env = { ...ON, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc", OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/json" };

  expect(traceExport(env)).toEqual({ protocol: "http/json" });
});

test("what cannot be done names its variable", () => {
  expect(traceExport({ ...ON, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }).fault).toMatch(/^OTEL_EXPORTER_OTLP_PROTOCOL /);
  expect(traceExport({ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "collector:4318" }).fault).toMatch(/_TRACES_ENDPOINT /);
});
