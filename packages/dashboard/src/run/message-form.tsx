import { type ReactNode, useState } from "react";
import { submitOnControlEnter, withFields } from "../parts/forms.ts";
import { Problem } from "../parts/states.tsx";
import { writer } from "../session/conductor.ts";
import { useMay } from "../session/identity.ts";
import { useAction } from "./actions.ts";
import type { Place } from "./place.ts";

type Props = { place: Place; label: string; action: string; hint?: string; draft?: string };

/** Answers, steers or resumes a run. What was typed stays until the conductor has it. */
export function MessageForm({ place, label, action, hint, draft = "" }: Props): ReactNode {
  const [text, setText] = useState(draft);
  const send = useAction(place, (message: string) => writer.reply(place.id, message).then(() => setText("")));
  if (!useMay("write")) return null;
  return (
    <form className="message-form" onSubmit={withFields((field) => send.mutate(field("text")))}>
      <textarea
        name="text"
        aria-label={label}
        placeholder={hint ?? label}
        rows={1}
        required
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={submitOnControlEnter}
      />
      <button type="submit" className="button primary" disabled={send.isPending}>
        {action}
      </button>
      <Problem error={send.error} />
    </form>
  );
}
