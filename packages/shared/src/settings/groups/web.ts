import { z } from "zod";
import { httpUrl, listOf, marked } from "../fields.ts";

const hosts = listOf(
  z.string().regex(/^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i, "must be a host's name or address, with no port"),
);
const key = z.string().regex(/^[!-~]+$/, "must be one word of plain ASCII");

export const WEB = {
  allowedHosts: marked(hosts, "structured", "operatorOnly"),
  fetchHosts: marked(hosts, "structured", "operatorOnly"),
  searxngUrl: marked(httpUrl.optional(), "operatorOnly", "secret"),
  braveKey: marked(key.optional(), "operatorOnly", "secret"),
  tavilyKey: marked(key.optional(), "operatorOnly", "secret"),
};

type SearchSettings = { searxngUrl?: string; braveKey?: string; tavilyKey?: string };

export const hasSearch = ({ searxngUrl, braveKey, tavilyKey }: SearchSettings): boolean =>
  Boolean(searxngUrl || braveKey || tavilyKey);
