import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Problem } from "../parts/states.tsx";
import mark from "../shell/mark.svg";
import { hasStatus, IDENTITY, queries, writer } from "./conductor.ts";
import { linkWasRefused } from "./identity.ts";
import { useSignal } from "./signal.ts";

export function SignIn(): ReactNode {
  const [token, setToken] = useState("");
  const isLinkSpent = useSignal(linkWasRefused);
  const signIn = useMutation({
    mutationFn: () => writer.signIn(token.trim()),
    onSuccess(identity) {
      linkWasRefused.set(false);
      queries.setQueryData(IDENTITY, identity);
    },
  });
  const refusal = hasStatus(signIn.error, 401) ? new Error("That token is wrong, revoked or expired.") : signIn.error;
  return (
    <main className="sign-in">
      <title>Sign in · Tutti</title>
      <form
        className="card form"
        onSubmit={(event) => {
          event.preventDefault();
          signIn.mutate();
        }}
      >
        <img src={mark} alt="" width={36} height={36} />
        <h1>Sign in to Tutti</h1>
        <p className="muted">
          Open the link that <code>tutti up</code> or <code>tutti dashboard</code> prints, or paste a token.
        </p>
        {isLinkSpent && !refusal && <Problem error={new Error("That link has been used, or has expired.")} />}
        <label>
          API key or admin token
          <input
            type="password"
            required
            pattern="\s*[!-~]+\s*"
            autoComplete="off"
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </label>
        <Problem error={refusal} />
        <button type="submit" className="button primary" disabled={signIn.isPending}>
          Sign in
        </button>
      </form>
    </main>
  );
}
