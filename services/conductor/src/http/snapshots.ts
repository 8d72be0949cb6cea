import { BlobBatch, LIMITS, SnapshotManifest, SnapshotUpload } from "@tutti/contract";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { GatedApi } from "./access/gate.ts";
import type { App } from "./api.ts";
import { PROBLEMS } from "./problems.ts";

/** An entry and its four fields, for each file. */
const MANIFEST_VALUES = 5 * LIMITS.snapshotFiles + 2;

export function snapshotRoutes(app: App, api: GatedApi): void {
  const { snapshots } = api;
  const onRequest = ({ caller }: FastifyRequest): Promise<void> => api.gate.quotas.requireRoom(caller);
  app.post(
    "/v1/snapshots",
    {
      onRequest,
      bodyLimit: 2 * LIMITS.requestBytes,
      config: { mostValues: MANIFEST_VALUES },
      schema: {
        summary: "Name a workspace's files, and learn which contents are missing",
        body: SnapshotManifest,
        response: { 200: SnapshotUpload, ...PROBLEMS },
      },
    },
    ({ caller, body }) => snapshots.of(caller.tenant).putManifest(body),
  );

  app.post(
    "/v1/snapshots/blobs",
    {
      onRequest,
      bodyLimit: LIMITS.requestBytes,
      schema: {
        summary: "Upload file contents",
        body: BlobBatch,
        response: { 204: z.null().describe("Stored."), ...PROBLEMS },
      },
    },
    async ({ caller, body }, reply) => {
      await snapshots.of(caller.tenant).putBlobs(body);
      return reply.code(204).send(null);
    },
  );
}
