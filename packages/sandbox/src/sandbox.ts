export type Env = Record<string, string | undefined>;

type Limits = {
  /** Processes and threads at once. */
  processes: number;
  /** The size of one file. */
  fileMb: number;
  /** The memory of one process. */
  memoryMb: number;
};

/** Tutti's `Settings` fit this as they are. */
export type SandboxSettings = {
  sandbox: "auto" | "container";
  /** Further paths that commands may read. */
  sandboxPaths: readonly string[];
  /** Names of variables that commands with the network get as they are. */
  setupVariables: readonly string[];
  sandboxLimits: Limits;
  /** Kept from commands, as is the folder of a `unix://` Redis. */
  home: string;
  redisUrl?: string;
};

/** Paths are absolute. `from` is on the host, and no command may be able to replace it with a link. */
export type Mount =
  /** Without `at` it keeps its path, which works in every sandbox. `at` needs `canMount`. */
  | { kind: "read-only"; from: string; at?: string }
  /**
   * Copy-on-write; needs `canOverlay`. Writes go to `<changes>/upper`, which is made if need be and must lie outside
   * the session's folders. Without `changes` they end with the command.
   */
  | { kind: "overlay"; from: string; at: string; changes?: string };

export type Command = {
  /** A bash script. */
  command: string;
  /** Where the command sees the session's folder, which is its working folder. Needs `canMount`. Default: its own path. */
  at?: string;
  /** Laid over the folder and the toolchains, in order. A link in the way of one is removed. */
  mounts?: readonly Mount[];
  /** Added to the sandbox's own variables. A `PATH` here goes in front of the sandbox's. */
  env?: Record<string, string>;
  /** For `setup` and the peer command only. */
  network: boolean;
  /** Leaves out the variables that otherwise come with the network: proxies, registries and `setupVariables`. */
  ownVariablesOnly?: boolean;
  timeoutMs: number;
  signal: AbortSignal;
};

export type Outcome = {
  /** 128 + N after signal N; null after a timeout. */
  exitCode: number | null;
  timedOut: boolean;
  /** stdout and stderr in order, as clean text of bounded length. */
  output: string;
  /** What `output` was cut down from, up to 8 MB. */
  whole?: string;
};

/** One agent's place to work. In container mode it owns a user id until it is closed. */
export interface Session {
  /**
   * Empty at first. Write to it between commands as you like: what is there becomes the next command's own. So never
   * hard-link a file into it, and follow no link that you find in it.
   */
  readonly folder: string;
  /** The commands' HOME, where `setup` leaves what cargo, Go and Maven download. The same rules hold for it. */
  readonly home: string;
  /**
   * One at a time. When it settles, no process of the command is left. Throws the signal's reason, or `NoSandbox` if
   * the command could not be started.
   */
  run(command: Command): Promise<Outcome>;
  /** Ends a command that still runs, and removes the folder, HOME and /tmp, which last from command to command. */
  close(): Promise<void>;
}

export interface Sandbox {
  readonly kind: "bubblewrap" | "macos" | "container";
  /** Guards that cannot be had on this machine, as sentences for the run's result. */
  readonly shortcomings: readonly string[];
  readonly canMount: boolean;
  readonly canOverlay: boolean;
  /**
   * Makes a session's folders below `parent`, which may lie in Tutti's home. Container mode keeps them in a place of
   * its own instead, since its users cannot enter that home.
   */
  open(parent: string): Promise<Session>;
}

/** Commands cannot be run here. The message has the cause and the way to fix it. */
export class NoSandbox extends Error {
  override readonly name = "NoSandbox";
}
