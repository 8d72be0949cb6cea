import { loadSettings, type SettingSources, type Settings } from "@tutti/shared/settings";

/** `--model` stands for every tier, whatever the environment says of each. */
export function settingsWithModel(model: string | undefined, env?: SettingSources["env"]): Settings {
  const settings = loadSettings({ flags: { model }, env });
  if (model === undefined) return settings;
  return { ...settings, modelLead: model, modelFast: model, modelStrong: model, modelVerifier: model };
}
