import { Client, isFinal, type Run, type RunRequest } from "tutti/client";
import { uploadFolder } from "tutti/folder";

export async function main({ url, token, task, folder }: Record<"url" | "token" | "task" | "folder", string>) {
  const client = new Client({ url, token });
  const workspace = await uploadFolder(client, folder);
  const request: RunRequest = { task, workspace, checks: ["npm test"], policy: { verification: "V2" } };
  const { id } = await client.submit(request);
  const checks: boolean[] = [];
  for await (const event of client.events(id)) if (event.type === "check.finished") checks.push(event.data.passed);
  const { status }: Run = await client.wait(id);
  return { id, status: isFinal(status) && status, checks };
}

/** Never called. Were a type to decay to `any`, its mistake would pass, and tsc would say so. */
export async function mistakes(client: Client) {
  // @ts-expect-error
  await client.submit({ task: "", caps: { dollars: 1 } });
  // @ts-expect-error
  await client.reply("id", 1);
  // @ts-expect-error
  (await client.cancel("id")).status satisfies "running";
  // @ts-expect-error
  (await client.wait("id")).result?.answer satisfies number | undefined;
  for await (const event of client.events("id")) {
    // @ts-expect-error
    if (event.type === "run.finished") event.data.passed;
  }
}
