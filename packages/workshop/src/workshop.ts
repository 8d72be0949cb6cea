import { statSync } from "node:fs";
import { tmpdir } from "node:os";
import { openSandbox } from "@tutti/sandbox";
import { Booth, NOWHERE } from "./copy/booth.ts";
import { Copy } from "./copy/copy.ts";
import { Cache } from "./home/cache.ts";
import { Yard } from "./home/yard.ts";
import type { SharedTools, WorkshopOptions } from "./tools.ts";

/** Hands out copies. Make one for each process: it touches nothing before the first command. */
export class Workshop {
  readonly #options: WorkshopOptions;
  readonly #copies = new Set<Copy>();
  #tools: Promise<SharedTools> | undefined;

  constructor(options: WorkshopOptions) {
    this.#options = options;
  }

  /** Without `history` there is no git folder, which would show files that the tree leaves out. */
  copy({ setup, history = true, tenant = "" }: { setup?: string; history?: boolean; tenant?: string } = {}): Copy {
    const copy: Copy = new Copy({
      setup,
      history,
      tools: async () => ({ ...(await this.#open()), tenant }),
      onDisposed: () => this.#copies.delete(copy),
    });
    this.#copies.add(copy);
    return copy;
  }

  /** Ends the commands that still run, and waits until every copy is deleted. */
  async close(): Promise<void> {
    await Promise.all([...this.#copies].map((copy) => copy.dispose()));
    const tools = await this.#tools?.catch(() => undefined);
    await tools?.yard.close();
  }

  /** A failure is not remembered: the operator may install the sandbox while the service runs. */
  #open(): Promise<SharedTools> {
    this.#tools ??= openTools(this.#options).catch((error: unknown) => {
      this.#tools = undefined;
      throw error;
    });
    return this.#tools;
  }
}

async function openTools(options: WorkshopOptions): Promise<SharedTools> {
  const { settings } = options;
  const sandbox = options.sandbox ?? (await openSandbox(settings));
  const yard = new Yard(settings.home);
  const tools = { ...options, sandbox, yard, cache: new Cache(yard, settings.cacheMb * 2 ** 20) };
  // The sandbox has tried an overlay in the temporary folder, but not every disk can hold one.
  const isElsewhere = statSync(yard.home).dev !== statSync(tmpdir()).dev;
  if (sandbox.canOverlay && isElsewhere && !(await holdsOverlays(tools)))
    tools.sandbox = { ...sandbox, canOverlay: false };
  return tools;
}

async function holdsOverlays(tools: SharedTools): Promise<boolean> {
  const booth = await Booth.open(tools, NOWHERE, tools.yard.newFolder());
  const trial = booth.chore(["mkdir probe"], new AbortController().signal).finally(() => booth.close());
  return trial.then(
    () => true,
    () => false,
  );
}
