// `tutti/folder`, for Node only.
import type { Client } from "@tutti/client";
import { uploadFolder as upload, workspaceOf } from "@tutti/workspace/folder";

/**
 * Uploads a folder as `tutti run` does: without ignored files and well-known secrets, and only what the conductor lacks.
 * The result is a request's `workspace`.
 */
export async function uploadFolder(client: Client, dir: string): Promise<{ snapshot: string; leftOut: string[] }> {
  return workspaceOf(await upload(dir, client));
}
