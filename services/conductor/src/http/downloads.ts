import type { FastifyReply } from "fastify";
import { z } from "zod";

/** For the `response` of a route whose reply is a file. */
export const fileOf = (description: string, ...types: string[]) => ({
  description,
  content: Object.fromEntries(types.map((type) => [type, { schema: z.unknown() }])),
});

/** Models wrote it, so no browser may guess that it is a page. */
export const sendFile = (reply: FastifyReply, type: string, contents: string | Buffer | undefined): FastifyReply =>
  reply
    .type(typeof contents === "string" ? `${type}; charset=utf-8` : type)
    .header("x-content-type-options", "nosniff")
    .send(contents);
