import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findOnPath } from "../path.mjs";
import { cacheFolder, installUnless } from "../setup/cache.mjs";
import { fail, succeeds } from "../setup/commands.mjs";
import { ensurePrograms } from "../setup/programs.mjs";

const besideThis = (name) => fileURLToPath(new URL(name, import.meta.url));
const THINKING_OFF = ["--reasoning", "off"];

/** Best first. `gguf` is a file to download; a model without one is converted from its checkpoint. */
const MODELS = [
  {
    name: "Qwen3-1.7B",
    repo: "Qwen/Qwen3-1.7B-GGUF",
    gguf: "Qwen3-1.7B-Q8_0.gguf",
    window: 16_384,
    flags: THINKING_OFF,
  },
  {
    name: "Qwen3-0.6B",
    repo: "Qwen/Qwen3-0.6B-GGUF",
    gguf: "Qwen3-0.6B-Q8_0.gguf",
    window: 16_384,
    flags: THINKING_OFF,
  },
  {
    name: "SmolLM2-135M-Instruct",
    repo: "HuggingFaceTB/SmolLM2-135M-Instruct",
    window: 8192,
    flags: ["--chat-template-file", besideThis("tools.jinja")],
  },
];

const CONVERTER = { commands: ["gguf-dump"], packages: { conda: "gguf" } };

/** The best model that is in the cache or can be downloaded. */
export async function ensureModel() {
  for (const model of MODELS) {
    const folder = join(cacheFolder, "models", model.name);
    const path = join(folder, "model.gguf");
    if (existsSync(path)) return { ...model, path };

    if (!model.gguf) await ensurePrograms([CONVERTER]);
    await installUnless(
      () => existsSync(path),
      async () => {
        try {
          await fetchModel(model, folder, path);
        } catch (error) {
          console.error(`${model.name} is not available: ${error.cause?.message ?? error.message}`);
          await rm(folder, { recursive: true, force: true });
        }
      },
    );
    if (existsSync(path)) return { ...model, path };
  }
  fail("No model could be had from Hugging Face.");
}

async function fetchModel({ repo, gguf }, folder, path) {
  const drafts = join(folder, "drafts");
  const draft = join(drafts, gguf ?? "converted.gguf");
  await mkdir(drafts, { recursive: true });
  for (const file of gguf ? [gguf] : ["config.json", "tokenizer.json", "model.safetensors"]) {
    const response = await fetch(`https://huggingface.co/${repo}/resolve/main/${file}`);
    if (!response.ok) throw new Error(`HTTP ${response.status} for ${repo}/${file}`);
    console.error(`Downloading ${repo}/${file} into ${folder}`);
    await writeFile(join(drafts, file), response.body);
  }
  if (!gguf) await convert(drafts, draft);
  await rename(draft, path);
  await rm(drafts, { recursive: true });
}

async function convert(checkpoint, output) {
  // The Python beside this command is the one that has the gguf library.
  const python = join(findOnPath(...CONVERTER.commands), "../python3");
  if (!(await succeeds([python, besideThis("to_gguf.py"), checkpoint, output]))) throw new Error("conversion failed");
}
