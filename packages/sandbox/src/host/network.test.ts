import { expect, test } from "vitest";
import { makeMachine } from "../testing/machine.ts";
import { findNetworkSettings } from "./network.ts";

test.each([
  ["https_proxy", "http://me:p@ss@proxy.test:3128", "http://proxy.test:3128"],
  ["https_proxy", "http://me:a/b@proxy.test:3128", "http://proxy.test:3128"],
  ["HTTP_PROXY", "me:hush@proxy.test:3128", "proxy.test:3128"],
  ["NO_PROXY", "localhost,.corp.test", "localhost,.corp.test"],
  ["GOPROXY", "https://t@a.test,https://u:p@b.test|direct", "https://a.test,https://b.test|direct"],
  ["PIP_EXTRA_INDEX_URL", "https://u:p@a.test/s https://b.test/s?key=hush", "https://a.test/s https://b.test/s"],
  ["npm_config_registry", "https://a.test:8443/@scope/", "https://a.test:8443/@scope/"],
  ["npm_config__authToken", "hush", undefined],
])("%s=%s is passed on as %s", (name, value, passed) => {
  expect(findNetworkSettings({ [name]: value }, makeMachine().home, []).variables[name]).toBe(passed);
});

test("of the tools' own files, only addresses and certificates are passed on", () => {
  const { home, write } = makeMachine();
  write("home/.npmrc", "\uFEFF@a:registry = https://a.test/\r\n_auth=hush\r\n\r\ncafile=/certs/a.pem\r\n");
  write(
    "home/.pip/pip.conf",
    "[global]\nextra-index-url =\n  https://u:hush@a.test\n  https://b.test\nclient-cert=/k\n",
  );
  write("home/.cargo/config.toml", '[registries.a]\nindex = "sparse+https://u:hush@a.test/" # hush\ntoken = "hush"\n');

  expect(findNetworkSettings({ SSL_CERT_FILE: "/certs/b.pem" }, home, [])).toMatchObject({
    readable: ["/certs/b.pem", "/certs/a.pem"],
    files: {
      ".npmrc": "@a:registry=https://a.test/\ncafile=/certs/a.pem\n",
      ".config/pip/pip.conf": "[global]\nextra-index-url=https://a.test https://b.test\n",
      ".cargo/config.toml": '[registries.a]\nindex="sparse+https://a.test/"\n',
    },
  });
});
