import { framed } from "../brief/frame.ts";
import type { Workbench } from "../host/workbench.ts";
import data from "../roles/data.md";
import peer from "./peer.md";

export const PEER = "peer";

/**
 * What a worker would have been told. A peer remembers nothing, so each start is given all of it again, with its own
 * earlier reports. It has no way to open an attachment, so those follow in full.
 */
export async function peerBrief({ journal, files }: Workbench): Promise<string> {
  const history = journal.flatMap((entry) => {
    if (entry.kind === "told") return entry.text;
    const isReport = entry.kind === "result" && entry.tool === PEER && entry.remark;
    return isReport ? `# Your report at that point\n${framed(entry.remark ?? "")}` : [];
  });
  const names = new Set(
    journal.flatMap((entry) => (entry.kind === "told" ? Object.keys(entry.attachments ?? {}) : [])),
  );
  const attachments = await Promise.all(
    [...names].map(async (name) => `# ${JSON.stringify(name)}\n${framed((await files.attachment(name)) ?? "")}`),
  );
  const authority = files.canWrite
    ? "Changes outside the files that you may write are undone. Any changes that you made earlier are in the folder."
    : "Change no files: nothing that you change is kept.";
  return `${[peer.trim(), authority, data.trim(), ...history, ...attachments].join("\n\n")}\n`;
}
