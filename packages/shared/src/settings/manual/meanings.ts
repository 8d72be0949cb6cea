import type { SettingName } from "../schema.ts";

type Topic = { title: string; pages: string[]; meanings: Partial<Record<SettingName, string>> };

/** What each setting means. Editors show these, and the tables of docs/settings.md are made from them. */
export const TOPICS: Topic[] = [
  {
    title: "Models",
    pages: ["models.md"],
    meanings: {
      model: "`provider/name`, for every tier that has no model of its own.",
      modelLead: "The model that plans and writes the answer.",
      modelFast: "The workers' model.",
      modelStrong: "The model of workers whose package has `tier: strong`.",
      modelVerifier: "The reviewers' model.",
      modelUrl: "The base URL of `openai-compatible`, ending in `/v1`.",
      modelKey: "The key of `openai-compatible`. Other providers take theirs from their usual variable.",
      modelStream: "`false` asks for whole replies.",
      modelOutputTokens: "The output limit of one call, reasoning included.",
      modelTimeoutSeconds: "The wait for a whole reply, or for a stream's first content.",
      modelIdleSeconds: "The longest silence of a stream that has begun.",
      modelRetries: "Further attempts after a passing failure or a timeout. A rate limit uses none.",
      prices: "For each model: `input`, `output`, `cacheRead` and `cacheWrite`, in dollars for a million tokens.",
    },
  },
  {
    title: "Runs",
    pages: ["runs.md#caps", "policies.md#your-own-preset", "roles.md", "mcp-tools.md"],
    meanings: {
      ceilings: "The most that a request may ask for, for each cap. A default above a ceiling is lowered to it.",
      presets: "Policies of your own, by name. One with a built-in name adjusts that preset.",
      roles: "Named roles. Each extends a base role with a prompt, fewer tools or a model tier.",
      confidentialModels: "The models that may see confidential work.",
      mcpServers: "MCP servers by name, and the roles that get their tools.",
    },
  },
  {
    title: "Fleet limits",
    pages: ["fleet-limits.md"],
    meanings: {
      fleetModelCalls: "Model calls in flight across every process.",
      modelLimits: "For each model: `requestsPerMinute`, `tokensPerMinute` and `contextWindow`.",
      modelFallbacks: "For each model, the ones to try in its place, in order.",
      dailyUsd: "The dollars that each tenant may spend in a day.",
      dailyTokens: "The tokens that each tenant may spend in a day.",
      dailyCaps: "For a named tenant: `usd` and `tokens` a day, each in place of the general cap.",
    },
  },
  {
    title: "Commands",
    pages: ["sandbox.md", "dependencies.md"],
    meanings: {
      sandbox: "`container` declares that the container is the sandbox.",
      sandboxPaths: "Further absolute paths that commands may read.",
      sandboxLimits: "A command's processes and threads, the size of one file, and the memory of one process.",
      commandSeconds: "How long one command or check may take.",
      setupSeconds: "How long one `setup` may take.",
      setupVariables: "Names of variables that `setup` gets as they are, credentials included.",
      setupShareMb: "The largest result of `setup`, compressed, that machines share through Redis.",
      cacheMb: "The disk space for checkouts and results of `setup` in one home.",
    },
  },
  {
    title: "The web",
    pages: ["research.md"],
    meanings: {
      searxngUrl: "A SearXNG instance to search with.",
      braveKey: "A key for the Brave Search API.",
      tavilyKey: "A key for Tavily's search.",
      allowedHosts: "Hosts that Tutti may reach although their address is private.",
      fetchHosts: "Hosts on which a scout may fetch any URL, even when the run holds private text.",
    },
  },
  {
    title: "Peers",
    pages: ["peers.md"],
    meanings: {
      peerCommand: "Another agent's command line, for packages past the seats.",
      peerVariables: "Names of variables that the peer gets.",
      peerPaths: "Absolute paths that the peer may read.",
      peerSeconds: "How long one start of the peer may take.",
      peerReserve: "What is set aside from the run's caps for one start of the peer.",
      missingRoleSeconds: "How long no process may serve a role before it counts as missing.",
    },
  },
  {
    title: "The API",
    pages: ["http.md#limits", "tenants.md"],
    meanings: {
      host: "The address on which the conductor listens.",
      port: "The conductor's port. 0 takes any free one.",
      url: "The conductor that commands talk to.",
      token: "A conductor's admin token, generated if unset. For a command, that token or an API key.",
      allowedOrigins: "Other origins from which a browser may use a cookie or open a websocket.",
      trustedProxies: "Addresses or ranges whose `X-Forwarded-` headers are believed.",
      tenantLimits: "For a tenant, or `*` for all: `requestsPerMinute`, `liveRuns`, `streams` and `uploadMb`.",
      failedSignIns: "Wrong tokens that one address may send in a minute.",
      requestSeconds: "How long a caller may take to send a request.",
      readerSeconds: "How long a stream or reply may go unread before it is dropped.",
    },
  },
  {
    title: "Redis and storage",
    pages: ["redis.md", "storage.md"],
    meanings: {
      home: "The folder of the embedded Redis, the token, logs and caches. If unset, the user's data folder.",
      redisUrl: "A Redis server, Sentinel group or cluster. If unset, `run` and `up` start their own.",
      redisPrefix: "Starts every key, so that installations can share a Redis.",
      redisWaitSeconds: "How long a starting service waits for Redis.",
      redisFullPercent: "The share of `maxmemory` from which new work is refused.",
      stack: "Names a set of queues. A run is worked only by services of the stack that took it.",
      retentionDays: "Deletes each run this long after it ended. If unset, runs are kept.",
      snapshotDays: "How long a workspace's files outlast their last run.",
    },
  },
  {
    title: "Other programs",
    pages: ["openai.md", "webhooks.md"],
    meanings: {
      chatKeepAliveSeconds: "The time between the keep-alives of a chat completion whose run is still at work.",
      webhooks: "For each tenant, a list of `{ url, secret, events? }` that is told when a run waits or ends.",
    },
  },
  {
    title: "Services",
    pages: ["operations.md"],
    meanings: {
      concurrency: "Agents that one process runs at once.",
      stopSeconds: "How long calls, commands and checks may go on after SIGTERM.",
      logLevel: "`debug`, `info`, `warn`, `error` or `silent`.",
      opsHost: "The address on which `opsPort` listens.",
      opsPort: "A port for health checks and metrics, on any service.",
      metricsToken: "Turns metrics on, and is the bearer token that reads them.",
    },
  },
];

export const MEANINGS: Topic["meanings"] = Object.assign({}, ...TOPICS.map(({ meanings }) => meanings));
