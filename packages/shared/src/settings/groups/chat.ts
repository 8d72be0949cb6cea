import { marked, seconds } from "../fields.ts";

export const CHAT = {
  // Under the 30 s of silence that the least patient of the common proxies allow.
  chatKeepAliveSeconds: marked(seconds.default(25), "operatorOnly"),
};
