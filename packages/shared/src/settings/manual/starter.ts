import { MEANINGS } from "./meanings.ts";

export { SETTINGS_FILE } from "../file.ts";
export const SCHEMA_FILE = "tutti.schema.json";

/** What `tutti init` writes. Every setting in it is one that a found file may set. */
export const STARTER = `# yaml-language-server: $schema=./${SCHEMA_FILE}
#
# Tutti's settings for this folder. Flags and TUTTI_ variables win over them.
# Keys, tokens and addresses belong in variables, such as ANTHROPIC_API_KEY.

## ${MEANINGS.model}
## Providers: anthropic, openai, google, openrouter, ollama, openai-compatible.
# model: anthropic/NAME

## ${MEANINGS.modelVerifier} Another family than the workers' makes the review more independent.
# modelVerifier: openai/NAME

## ${MEANINGS.ceilings}
# ceilings:
#   usd: 5
#   seconds: 1800

## ${MEANINGS.presets}
## Use this one with: tutti run --policy careful
# presets:
#   careful:
#     verification: V2
#     approvePlan: true

## ${MEANINGS.roles}
# roles:
#   security-auditor:
#     extends: explorer
#     description: Looks for injection and broken access control.
`;
