import { type Claim, isFromWeb, type Receipt } from "@tutti/contract";
import { ArrowRight, ChevronRight, ShieldAlert, ShieldCheck, ShieldX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { each, Some } from "../../parts/section.tsx";
import { Badge } from "../../parts/status.tsx";
import { dateTime } from "../../text/figures.ts";
import { WebLink } from "../../text/markdown.tsx";
import { revealed, withCode } from "../../text/verbatim.tsx";
import { linkTo, type Place } from "../place.ts";
import { BACKINGS, isBacked } from "./scores.ts";

const SHIELDS = { good: ShieldCheck, warn: ShieldAlert, bad: ShieldX, live: ShieldCheck, quiet: ShieldCheck };

/** What failed comes first. The first that is backed is open, to show what a receipt is. */
export function Claims({ place, claims }: { place: Place; claims: Claim[] }): ReactNode {
  const first = claims.find(isBacked);
  return (
    <Some items={claims.toSorted((a, b) => Number(isBacked(a)) - Number(isBacked(b)))} className="card claims">
      {(claim) => <ClaimRow place={place} claim={claim} startsOpen={claim === first} />}
    </Some>
  );
}

function ClaimRow({ place, claim, startsOpen }: { place: Place; claim: Claim; startsOpen: boolean }): ReactNode {
  const [isOpen, setIsOpen] = useState(startsOpen);
  const { backing, source, reason, inference, conflictsWith } = claim;
  const { tone, meaning } = BACKINGS[backing];
  const Shield = SHIELDS[tone];
  return (
    <details open={isOpen} className={`claim ${tone}`} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>
        <Shield className={`toned ${tone}`} />
        <span className="claim-text">
          {withCode(claim.claim)}
          {reason ? <span className="reason">{reason}</span> : source && <span className="source">{source}</span>}
        </span>
        <span className="badges">
          {inference && <Badge tone="warn">inference</Badge>}
          {conflictsWith && <Badge tone="warn">disputed</Badge>}
          <Badge tone={tone}>{backing}</Badge>
        </span>
        <ChevronRight className="chevron" />
      </summary>
      {isOpen && (
        <div className="claim-body">
          <Grounds place={place} claim={claim} />
          {conflictsWith && (
            <p>
              Another source says otherwise: <WebLink url={conflictsWith}>{conflictsWith}</WebLink>
            </p>
          )}
          <p className="muted small">
            {meaning}
            {inference && " The source does not state the claim: the agent drew it from there."}
          </p>
        </div>
      )}
    </details>
  );
}

function Grounds({ place, claim }: { place: Place; claim: Claim }): ReactNode {
  const { receipt, quote, context, source = "", title, fetchedAt = "", published, updated } = claim;
  // A long line is cut, and its quote may be in the part that is left out.
  const isMarked = receipt?.lines.some(({ cited, text }) => cited && !text.endsWith("…"));
  return (
    <>
      {isFromWeb(claim) && (
        <p className="facts">
          <WebLink url={source}>{title ?? source}</WebLink>
          <span>{published ? `Published ${published}` : "Undated"}</span>
          {updated && <span>Updated {updated}</span>}
          <span>Fetched {dateTime(fetchedAt)}</span>
        </p>
      )}
      {quote && !isMarked && <blockquote>{context ?? quote}</blockquote>}
      {receipt && <ReceiptView place={place} receipt={receipt} />}
    </>
  );
}

function ReceiptView({
  place,
  receipt: { agent, step, tool, target, lines },
}: {
  place: Place;
  receipt: Receipt;
}): ReactNode {
  return (
    <figure className="receipt">
      <figcaption>
        <span className="mono clipped">
          <b>{tool ?? "was told"}</b> {target}
        </span>
        <Link href={linkTo(place, "agents", { agent, step })}>
          <span className="clipped">Receipt of {agent}</span> <ArrowRight />
        </Link>
      </figcaption>
      {lines.length > 0 && (
        <div className="lines">
          {each(lines, ({ number, text, cited }) => (
            <div className={cited ? "cited" : undefined}>
              <span>{number}</span>
              {cited ? <mark>{revealed(text)}</mark> : <code>{revealed(text)}</code>}
            </div>
          ))}
        </div>
      )}
    </figure>
  );
}
