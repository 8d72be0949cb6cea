import { hostname } from "node:os";
import { parseKeyPairsIntoRecord } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { FleetProcess } from "@tutti/contract";
import { guardSecrets } from "../access/secrets.ts";
import type { Logger } from "../log.ts";
import { within } from "../patience.ts";
import type { Ground, Observer } from "./observer.ts";
import { RunIds } from "./run-ids.ts";
import { spansOf } from "./spans.ts";

/** All that a collector which is down can add to a stop. */
const LAST_EXPORT_MS = 1000;

/** Sends spans in batches, in the background. Those that do not fit the SDK's queue are dropped. */
export function openTraces(
  self: FleetProcess,
  { settings, log }: Ground,
  protocol: "http/protobuf" | "http/json",
): Observer & { close(): Promise<void> } {
  guardHeaders();
  const exporter = protocol === "http/json" ? new JsonExporter() : new ProtobufExporter();
  const resource = resourceFromAttributes({
    "service.name": `tutti-${self.service}`,
    "service.version": self.version,
    "service.namespace": "tutti",
    "service.instance.id": self.id,
    "host.name": hostname(),
    "process.pid": process.pid,
    "tutti.stack": settings.stack,
  }).merge(detectResources({ detectors: [envDetector] }));
  const ids = new RunIds();
  const spanProcessors = [new BatchSpanProcessor(loggingOutages(exporter, log))];
  const provider = new BasicTracerProvider({ resource, idGenerator: ids, spanProcessors });
  return { ...spansOf(provider.getTracer("tutti"), ids), close: () => within(LAST_EXPORT_MS, provider.shutdown()) };
}

/** Once for each outage. The SDK by itself would lose spans without a word. */
function loggingOutages(exporter: SpanExporter, log: Logger): SpanExporter {
  let down = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const { error } = result;
        if (error && !down) log.warn({ reason: error.message }, "spans could not be sent, and are dropped");
        if (!error && down) log.info("spans are being sent again");
        down = error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

/** The last word of each, which in `Bearer KEY` is the key. */
function guardHeaders(): void {
  const { OTEL_EXPORTER_OTLP_HEADERS: general, OTEL_EXPORTER_OTLP_TRACES_HEADERS: own } = process.env;
  const values = [general, own].flatMap((headers) => Object.values(parseKeyPairsIntoRecord(headers)));
  guardSecrets(...values.map((value) => value.split(" ").at(-1)));
}
