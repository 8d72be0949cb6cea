import { Host } from "./host/host.ts";
import { openBubblewrap } from "./modes/bubblewrap.ts";
import { openContainer } from "./modes/container.ts";
import { openMacos } from "./modes/macos.ts";
import { type Env, NoSandbox, type Sandbox, type SandboxSettings } from "./sandbox.ts";

/** Runs a real command to see what works here, so keep the answer. Throws `NoSandbox`; there is no fallback. */
export async function openSandbox(settings: SandboxSettings, env: Env = process.env): Promise<Sandbox> {
  const host = new Host(settings, env);
  if (process.platform === "linux") return settings.sandbox === "auto" ? openBubblewrap(host) : openContainer(host);
  if (process.platform === "darwin" && settings.sandbox === "auto") return openMacos(host);
  throw new NoSandbox(
    `There is no "${settings.sandbox}" sandbox on ${process.platform}. Run Tutti on Linux, in WSL 2 or with Docker Compose.`,
  );
}
