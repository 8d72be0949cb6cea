import { hostname } from "node:os";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { FleetProcess } from "@tutti/contract";
import type { Logger } from "../log.ts";
import type { Ground, Observer } from "./observer.ts";
import { within } from "./patience.ts";
import { RunIds } from "./run-ids.ts";
import { spansOf } from "./spans.ts";

/** All that a collector which is down can add to a stop. */
const LAST_EXPORT_MS = 1000;

/** Sends spans in batches, in the background. Those that do not fit the SDK's queue are dropped. */
export async function openTraces(
  self: FleetProcess,
  { settings, log }: Ground,
  protocol: "http/protobuf" | "http/json",
): Promise<Observer & { close(): Promise<void> }> {
  const { OTLPTraceExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-trace-otlp-http")
    : import("@opentelemetry/exporter-trace-otlp-proto"));
  const resource = resourceFromAttributes({
    "service.name": `tutti-${self.service}`,
    "service.namespace": "tutti",
    "service.instance.id": self.id,
    "host.name": hostname(),
    "process.pid": process.pid,
    "tutti.stack": settings.stack,
  }).merge(detectResources({ detectors: [envDetector] }));
  const ids = new RunIds();
  const spanProcessors = [new BatchSpanProcessor(loggingOutages(new OTLPTraceExporter(), log))];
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
