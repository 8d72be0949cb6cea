// `tutti/client`, for Node and browsers.
export {
  type CallOptions,
  Client,
  type ClientOptions,
  ConnectionError,
  type EventOptions,
  type ListOptions,
  ProblemError,
  type ViewOptions,
} from "@tutti/client";
export type * from "@tutti/contract";
export { isFinal } from "@tutti/contract";
