import { Client, type Event, ProblemError } from "tutti/client";

export async function main({ url, token, id }: Record<"url" | "token" | "id", string>) {
  const client = new Client({ url, token });
  let last: Event["type"] | undefined;
  for await (const { type } of client.events(id)) last = type;
  const refusal = await client.get("run_none").catch((error) => error instanceof ProblemError && error.status);
  return { last, refusal };
}
