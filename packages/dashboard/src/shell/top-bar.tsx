import { useMutation } from "@tanstack/react-query";
import type { Identity } from "@tutti/contract";
import { LogOut, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { endSession, writer } from "../session/conductor.ts";
import { useMay } from "../session/identity.ts";
import mark from "./mark.svg";
import { ThemeButton } from "./theme.tsx";

export function TopBar({ identity }: { identity?: Identity }): ReactNode {
  const [path] = useLocation();
  const mayWrite = useMay("write");
  const signOut = useMutation({ mutationFn: () => writer.signOut(), onSuccess: endSession });
  const isAtFleet = path === "/fleet";
  return (
    <header className="top-bar">
      <a className="skip button" href="#main">
        Skip to the content
      </a>
      <Link href="/" className="brand">
        <img src={mark} alt="" width={22} height={22} />
        Tutti
      </Link>
      <nav aria-label="Main">
        <Link href="/" aria-current={!isAtFleet && "page"}>
          Runs
        </Link>
        <Link href="/fleet" aria-current={isAtFleet && "page"}>
          Fleet
        </Link>
      </nav>
      {identity && (
        <span className="muted wide-only" title="Your tenant">
          {identity.tenant}
        </span>
      )}
      {mayWrite && (
        <Link href="/new" className="button" aria-label="New run">
          <Plus /> <span className="wide-only">New run</span>
        </Link>
      )}
      <ThemeButton />
      {identity && (
        <button type="button" className="icon-button" title="Sign out" onClick={() => signOut.mutate()}>
          <LogOut />
        </button>
      )}
    </header>
  );
}
