import type { Client } from "@tutti/client";
import { InputError } from "@tutti/contract";
import { loadSettings } from "@tutti/shared/settings";
import { EXIT, type ExitCode } from "../exit.ts";
import { findServer } from "../runs/connection.ts";
import { print, say } from "../terminal/output.ts";

export const LINK_TERMS = "signs one browser in, within 5 minutes";

/** The code is in the fragment, which a browser sends to no server. */
export const signInLink = async (client: Client, path = "/"): Promise<string> =>
  `${client.url}${path}#code=${(await client.signInCode()).code}`;

export async function dashboard(run: string | undefined): Promise<ExitCode> {
  const server = await findServer(loadSettings());
  if (!server) throw InputError.at("", "No conductor is running. Start `tutti up`, or set TUTTI_URL.");
  print(await signInLink(server.client, run && `/runs/${encodeURIComponent(run)}`));
  say(`The link ${LINK_TERMS}.`);
  return EXIT.ok;
}
