import { asUtf8 } from "../bytes.ts";

/** A file is a secret if its path matches, and its text too where `holding` is given. */
type Rule = { what: string; path: RegExp; holding?: RegExp };

const named = (...names: RegExp[]): RegExp =>
  new RegExp(`(?:^|/)(?:${names.map((name) => name.source).join("|")})$`, "i");

/** A line that sets one of these to a value of its own, and not to a variable such as `${NPM_TOKEN}`. */
const setting = (names: RegExp): RegExp =>
  new RegExp(`(?:${names.source})["']?[ \\t]*[:=][ \\t]*["']?(?!null\\b)[^\\s"'$#~]`, "i");

const RULES: Rule[] = [
  {
    what: "environment file",
    path: named(/\.env(?![^/]*[._-](?:example|sample|template|dist|d\.ts)\b)(?:[._-][^/]*)?/, /\.dev\.vars/),
  },
  {
    what: "environment file",
    path: named(/[^/]+\.env/, /\.envrc/, /[^/]+\.tfvars/),
    holding: setting(/key|token|secret|password/),
  },
  {
    what: "private key",
    path: named(/id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?/, /[^/]+\.(?:p12|pfx|jks|keystore|ppk|kdbx)/, /master\.key/),
  },
  {
    what: "credentials",
    path: named(
      /\.(?:ssh|gnupg|aws|config\/gcloud)\/.+/,
      /\.azure\/[^/]*(?:token|principal)[^/]*/,
      /\.kube\/config|kubeconfig|\.docker\/config\.json|\.config\/gh\/hosts\.yml|\.(?:cargo|gem)\/credentials(?:\.toml)?/,
      /[._]netrc|\.(?:git-credentials|pgpass|htpasswd|vault-token|s3cfg|boto|dockercfg)/,
      /application_default_credentials\.json|client_secret[^/]*\.json|credentials\.tfrc\.json|\.credentials\.json/,
      /[^/]+\.tfstate(?:\.backup)?|\.streamlit\/secrets\.toml/,
    ),
  },
  {
    what: "credentials",
    path: named(/credentials(?:\.json)?/),
    holding: setting(/secret_?access_?key|client_?secret|refresh_?token|password/),
  },
  {
    what: "registry token",
    path: named(/\.npmrc|\.yarnrc(?:\.yml)?|\.pypirc/),
    holding: setting(/_auth|authToken|authIdent|password/),
  },
  {
    what: "settings with a key",
    path: named(/tutti\.ya?ml/),
    holding: new RegExp(`${setting(/key|token/).source}|://[^\\s/@:]*:[^\\s/@]+@`, "i"),
  },
];

const ANY_NAME = new RegExp(RULES.map((rule) => rule.path.source).join("|"), "i");

/** A header with key material after it, on real lines or inside a string. A header alone is only a mention. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[\s"'`+,]|\\{1,2}[rn]|[A-Z][\w-]{1,20}: [^\n\\]{1,100}[\n\\]n?){0,120}[A-Za-z\d+/]{60}/;

/** Differs when the rules do. */
export const SECRET_RULES = [PRIVATE_KEY, ...RULES.flatMap(({ path, holding }) => [path, holding])].join();

const holdsPrivateKey = (bytes: Buffer): boolean =>
  bytes.includes("PRIVATE KEY") && PRIVATE_KEY.test(bytes.toString("latin1"));

/** What kind of well-known secret the file is, if any. */
export function secretIn(path: string, bytes: Buffer): string | undefined {
  const readings = [...new Set([bytes, asUtf8(bytes)])];
  if (readings.some(holdsPrivateKey)) return "private key";
  if (!ANY_NAME.test(path)) return undefined;
  const text = readings.join("\n");
  return RULES.find((rule) => rule.path.test(path) && (rule.holding?.test(text) ?? true))?.what;
}

/** Whether the name alone marks a secret. `secretIn` finds more, from the content. */
export const isSecretName = (path: string): boolean => secretIn(path, Buffer.alloc(0)) !== undefined;
