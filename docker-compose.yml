# See docs/deploy.md. Variables come from the environment, or from a .env file beside this one.
name: tutti

x-settings: &settings
  TUTTI_REDIS_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in the environment or in .env, to the output of openssl rand -hex 24}@redis:6379
  # Keep this below stop_grace_period, or a service is killed before it has handed its agents back.
  TUTTI_STOP_SECONDS: "25"
  # For health checks and Prometheus, within the project's network. It is not published.
  TUTTI_OPS_HOST: 0.0.0.0
  TUTTI_OPS_PORT: "7421"
  # A name with no value is passed through if it is set.
  TUTTI_METRICS_TOKEN:
  TUTTI_MODEL:
  TUTTI_MODEL_LEAD:
  TUTTI_MODEL_FAST:
  TUTTI_MODEL_STRONG:
  TUTTI_MODEL_VERIFIER:
  TUTTI_MODEL_URL:
  TUTTI_MODEL_KEY:
  TUTTI_MODEL_STREAM:
  TUTTI_MODEL_OUTPUT_TOKENS:
  TUTTI_MODEL_TIMEOUT_SECONDS:
  TUTTI_MODEL_IDLE_SECONDS:
  TUTTI_MODEL_RETRIES:
  TUTTI_MODEL_LIMITS:
  TUTTI_MODEL_FALLBACKS:
  TUTTI_CONFIDENTIAL_MODELS:
  TUTTI_PRICES:
  TUTTI_CONCURRENCY:
  TUTTI_FLEET_MODEL_CALLS:
  TUTTI_DAILY_USD:
  TUTTI_DAILY_TOKENS:
  TUTTI_DAILY_CAPS:
  TUTTI_REDIS_FULL_PERCENT:
  TUTTI_CEILINGS:
  TUTTI_PRESETS:
  TUTTI_ROLES:
  TUTTI_ALLOWED_HOSTS:
  TUTTI_FETCH_HOSTS:
  TUTTI_SEARXNG_URL:
  TUTTI_BRAVE_KEY:
  TUTTI_TAVILY_KEY:
  TUTTI_MCP_SERVERS:
  TUTTI_WEBHOOKS:
  TUTTI_CHAT_KEEP_ALIVE_SECONDS:
  TUTTI_COMMAND_SECONDS:
  TUTTI_RETENTION_DAYS:
  TUTTI_SNAPSHOT_DAYS:
  TUTTI_MISSING_ROLE_SECONDS:
  TUTTI_PEER_COMMAND:
  TUTTI_PEER_VARIABLES:
  TUTTI_PEER_PATHS:
  TUTTI_PEER_RESERVE:
  TUTTI_PEER_SECONDS:
  TUTTI_LOG_LEVEL:
  ANTHROPIC_API_KEY:
  ANTHROPIC_BASE_URL:
  OPENAI_API_KEY:
  OPENAI_BASE_URL:
  GOOGLE_GENERATIVE_AI_API_KEY:
  GEMINI_API_KEY:
  GOOGLE_API_KEY:
  GOOGLE_GEMINI_BASE_URL:
  OPENROUTER_API_KEY:
  OPENROUTER_BASE_URL:
  OLLAMA_API_KEY:
  OLLAMA_HOST:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
  OTEL_EXPORTER_OTLP_PROTOCOL:
  OTEL_EXPORTER_OTLP_HEADERS:
  OTEL_RESOURCE_ATTRIBUTES:
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:

x-service: &service
  build: .
  environment: *settings
  depends_on:
    redis:
      condition: service_healthy
  # The name by which a container reaches a model server on the host.
  extra_hosts: ["host.docker.internal:host-gateway"]
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7421/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    timeout: 5s
    start_period: 30s
  restart: unless-stopped
  stop_grace_period: 35s

# For the services that run agents' commands. See docs/sandbox.md.
x-runs-commands: &runs-commands
  <<: *service
  environment:
    <<: *settings
    TUTTI_SANDBOX: container
    TUTTI_SANDBOX_LIMITS:
    TUTTI_SANDBOX_PATHS:
    TUTTI_SETUP_VARIABLES:
    TUTTI_SETUP_SECONDS:
    TUTTI_SETUP_SHARE_MB:
    TUTTI_CACHE_MB:
  # Only root can give each agent's commands a user of their own. The commands get none of these capabilities.
  user: root
  # All but NET_ADMIN are among Docker's defaults. tutti-firewall drops the last two before the service starts.
  cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID, SETPCAP, NET_ADMIN]
  entrypoint: [tutti-firewall, node, /app/bin/tutti.js]

services:
  redis:
    image: redis:7.4-alpine
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: ["redis-data:/data"]
    healthcheck:
      # Without -e, an error reply such as LOADING also exits with 0.
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  conductor:
    <<: *service
    command: [conductor]
    environment:
      <<: *settings
      TUTTI_HOST: 0.0.0.0
      TUTTI_PORT: "7420"
      TUTTI_TOKEN: ${TUTTI_TOKEN:?Set TUTTI_TOKEN in the environment or in .env, to the output of openssl rand -hex 24}
      TUTTI_ALLOWED_ORIGINS:
      TUTTI_TRUSTED_PROXIES:
      TUTTI_TENANT_LIMITS:
      TUTTI_FAILED_SIGN_INS:
      TUTTI_REQUEST_SECONDS:
      TUTTI_READER_SECONDS:
    ports: ["127.0.0.1:${TUTTI_PORT:-7420}:7420"]

  worker:
    <<: *runs-commands
    command: [worker]

  verifier:
    <<: *runs-commands
    command: [verifier]

volumes:
  redis-data:
