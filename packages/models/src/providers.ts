import { ModelError, type ModelOptions } from "./model.ts";
import type { Connect } from "./remote/remote-model.ts";

export type Endpoint = {
  url: string;
  key: string | undefined;
  /** Whether the server might cut a prompt that is too long, and not say so. */
  mayCutPrompts: boolean;
};

type Provider = {
  /** A hosted provider needs a key and has bundled prices. */
  hosted: boolean;
  keyVariables: string[];
  urlVariable: string;
  defaultUrl?: string;
  /** The maker's own server, at the default URL, refuses a prompt that is too long. */
  neverCuts?: true;
  /** Turns the variable's value into the API's base URL. */
  completeUrl?: (value: string) => string;
  load: () => Promise<{ connect: Connect }>;
};

const loadChat: Provider["load"] = () => import("./chat/chat.ts");

/** The makers' own clients take these URLs without the version, and the AI SDK takes them with it. */
const withVersion = (version: string) => (url: string) => (/\/v\d\w*$/.test(url) ? url : `${url}/${version}`);

export const PROVIDERS = new Map<string, Provider>(
  Object.entries({
    anthropic: {
      hosted: true,
      keyVariables: ["ANTHROPIC_API_KEY"],
      urlVariable: "ANTHROPIC_BASE_URL",
      defaultUrl: "https://api.anthropic.com",
      neverCuts: true,
      completeUrl: withVersion("v1"),
      load: () => import("./native/anthropic.ts"),
    },
    openai: {
      hosted: true,
      keyVariables: ["OPENAI_API_KEY"],
      urlVariable: "OPENAI_BASE_URL",
      defaultUrl: "https://api.openai.com/v1",
      neverCuts: true,
      load: () => import("./native/openai.ts"),
    },
    google: {
      hosted: true,
      keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
      urlVariable: "GOOGLE_GEMINI_BASE_URL",
      defaultUrl: "https://generativelanguage.googleapis.com",
      neverCuts: true,
      completeUrl: withVersion("v1beta"),
      load: () => import("./native/google.ts"),
    },
    openrouter: {
      hosted: true,
      keyVariables: ["OPENROUTER_API_KEY"],
      urlVariable: "OPENROUTER_BASE_URL",
      defaultUrl: "https://openrouter.ai/api/v1",
      load: loadChat,
    },
    ollama: {
      hosted: false,
      keyVariables: ["OLLAMA_API_KEY"],
      urlVariable: "OLLAMA_HOST",
      defaultUrl: "127.0.0.1",
      completeUrl: (host: string) => withVersion("v1")(ollamaUrl(host)),
      load: loadChat,
    },
    "openai-compatible": {
      hosted: false,
      keyVariables: ["TUTTI_MODEL_KEY"],
      urlVariable: "TUTTI_MODEL_URL",
      load: loadChat,
    },
  }),
);

/** Ollama's server reads the same variable as the address to listen on: `0.0.0.0`, `:11434`, `box`, or a URL. */
function ollamaUrl(host: string): string {
  if (host.includes("://")) return host;
  const reachable = host.replace(/^(0\.0\.0\.0(?=:|$)|(?=:))/, "127.0.0.1");
  return `http://${reachable}${/:\d+(\/|$)/.test(reachable) ? "" : ":11434"}`;
}

/** Throws a fatal `ModelError` that says which variable to set. */
export function endpointOf(name: string, provider: Provider, options: ModelOptions): Endpoint {
  const env: ModelOptions["env"] = { ...options.env, TUTTI_MODEL_URL: options.url, TUTTI_MODEL_KEY: options.key };
  const read = (variable: string | undefined): string | undefined => (variable && env[variable]?.trim()) || undefined;
  const refusal = (advice: string): ModelError => new ModelError("fatal", `${name} cannot be used: ${advice}.`);
  const { keyVariables, urlVariable, defaultUrl, completeUrl } = provider;

  const keyVariable = keyVariables.find(read);
  const key = read(keyVariable);
  if (!key && provider.hosted) throw refusal(`set ${keyVariables.join(" or ")} to your key`);
  if (key && /[^\x20-\x7e]/.test(key)) throw refusal(`${keyVariable} may hold only printable ASCII`);

  const given = (read(urlVariable) ?? defaultUrl)?.replace(/\/+$/, "");
  if (!given) throw refusal(`set ${urlVariable} to the server's base URL, such as http://127.0.0.1:8080/v1`);
  const url = completeUrl?.(given) ?? given;
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw refusal(`${urlVariable} must be an http(s) URL`);
  const { username, password, search, hash } = new URL(url);
  if (username || password || search || hash) {
    throw refusal(`${urlVariable} must be a base URL with no password or query. A key goes in ${keyVariables[0]}`);
  }
  return { url, key, mayCutPrompts: !provider.neverCuts || given !== defaultUrl };
}
