export type TraceExport = { protocol: "http/protobuf" | "http/json" } | { fault: string };

/** What the standard `OTEL_` variables ask for: undefined if no traces. The exporter reads the rest of them itself. */
export function traceExport(env: NodeJS.ProcessEnv = process.env): TraceExport | undefined {
  const read = (name: string): string | undefined => env[name]?.trim().toLowerCase() || undefined;
  const variable = (option: string): string =>
    `OTEL_EXPORTER_OTLP_${read(`OTEL_EXPORTER_OTLP_TRACES_${option}`) ? "TRACES_" : ""}${option}`;
  const endpoint = read(variable("ENDPOINT"));
  const exporters = read("OTEL_TRACES_EXPORTER")?.split(/\s*,\s*/) ?? ["otlp"];
  if (!endpoint || read("OTEL_SDK_DISABLED") === "true" || !exporters.includes("otlp")) return undefined;

  if (!/^https?:\/\//.test(endpoint) || !URL.canParse(endpoint))
    return { fault: `${variable("ENDPOINT")} must be an http:// or https:// URL, such as http://127.0.0.1:4318.` };
  const protocol = read(variable("PROTOCOL")) ?? "http/protobuf";
  return protocol === "http/protobuf" || protocol === "http/json"
    ? { protocol }
    : { fault: `${variable("PROTOCOL")} must be http/protobuf or http/json. Collectors take those on port 4318.` };
}
