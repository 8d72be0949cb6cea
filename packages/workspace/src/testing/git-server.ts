import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { folderWith } from "./folders.ts";

/**
 * Serves a repository over https on loopback, with a certificate for 127.0.0.1 and git.test in the file `authority`.
 * `intercept(request, response)` answers in its place by returning something.
 */
export async function serveGit(repository, intercept = () => false) {
  const dir = folderWith({});
  const [key, authority] = [join(dir, "key"), join(dir, "certificate")];
  const options =
    "req -x509 -nodes -newkey rsa:2048 -subj /CN=git.test -addext subjectAltName=IP:127.0.0.1,DNS:git.test";
  execFileSync("openssl", [...options.split(" "), "-keyout", key, "-out", authority], { stdio: "pipe" });

  const requests = [];
  const server = createServer({ key: readFileSync(key), cert: readFileSync(authority) }, async (request, response) => {
    requests.push(request);
    if (intercept(request, response)) return;
    const [path, query = ""] = request.url.split("?");
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: repository,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers["git-protocol"],
      PATH_INFO: path,
      QUERY_STRING: query,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
    };
    const backend = spawn("git", ["http-backend"], { env });
    request.pipe(backend.stdin).on("error", () => {});
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const lines = output.toString("utf8", 0, end).split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `https://127.0.0.1:${server.address().port}/.git`, authority, requests };
}
