import { InputError } from "@tutti/contract";

/** Checked here and not by the argument parser, so that `--help` need not load the schemas. */
export function oneOf<Choice extends string>(flag: string, given: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((each) => each.toLowerCase() === given.toLowerCase());
  if (!choice) throw InputError.at(flag, `must be one of ${choices.join(", ")}`);
  return choice;
}
