import type { CheckupRequest } from "@tutti/contract";
import { checkUp } from "../doctor/check-up.ts";
import { checkupText } from "../doctor/text.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { print, printJson } from "../terminal/output.ts";

export async function doctor({ json, calls }: CheckupRequest & { json?: boolean }): Promise<ExitCode> {
  const { examined, diagnoses } = await checkUp({ calls });
  const ok = diagnoses.every(({ status }) => status !== "fault");
  if (json) printJson({ ok, examined, diagnoses });
  else print(checkupText(examined, diagnoses));
  return ok ? EXIT.ok : EXIT.failed;
}
