import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { secretIn } from "./secrets.ts";

const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
const encrypted = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({
  type: "sec1",
  format: "pem",
  cipher: "aes-128-cbc",
  passphrase: "test",
});
const [header] = pem.split("\n");

const secrets = {
  ".env": "",
  "api/.env.production.local": "",
  "prod.env": "API_KEY=abc",
  ".envrc": "export GITHUB_TOKEN='abc'",
  "deploy/id_rsa": "",
  "cert.p12": "",
  ".aws/credentials": "",
  "terraform.tfstate": "",
  ".npmrc": "//registry.example/:_authToken=abc",
  "tutti.yaml": 'modelKey: "abc"',
  "a/tutti.yaml": "redisUrl: redis://:abc@localhost",
  "notes.txt": pem.replaceAll("\n", "\r\n"),
  "old.pem": encrypted,
  "account.json": JSON.stringify({ private_key: pem }),
  "account-old.json": JSON.stringify({ private_key: encrypted }),
};

const others = {
  ".env.example": "API_KEY=abc",
  ".env.local.sample": "",
  ".env.d.ts": "",
  ".environment": "",
  "src/env.ts": "const key = process.env.KEY",
  ".envrc": "use flake",
  "id_rsa.pub": "",
  "src/credentials.ts": "password = input()",
  ".npmrc": "save-exact=true\n//registry.example/:_authToken=$TOKEN",
  "tutti.yaml": "modelOutputTokens: 100\nceilings:\n  tokens: 5\nmodelKey:\ntoken: null",
  "parse.ts": `if (text.startsWith("${header}")) return "${"a".repeat(64)}";`,
  "README.md": `${header}\n...\n${header.replace("BEGIN", "END")}`,
  "public.pem": pem.replaceAll("PRIVATE", "PUBLIC"),
};

test.each(Object.keys(secrets))("%s is a secret", (path) => {
  expect(secretIn(path, Buffer.from(secrets[path]))).toBeDefined();
  expect(secretIn(path, Buffer.from(`\ufeff${secrets[path]}`, "utf16le"))).toBeDefined();
});

test.each(Object.keys(others))("%s is no secret", (path) => {
  expect(secretIn(path, Buffer.from(others[path]))).toBeUndefined();
});
