export const EVIDENCE = {
  claim: "",
  source:
    'path:line or path:from-to. For something absent, "search PATTERN in PATH" as you ran it. Or a command or tool that was run, or "task" for the user\'s words',
  quote: "Exact words from the source",
};

const MARKS = {
  inference: "True if the source does not state the claim, and you worked it out",
  conflictsWith: "The URL of a source that says otherwise. Cite that one too",
};

export const WEB_EVIDENCE = {
  claim: "",
  source: "The URL of a page that you fetched",
  quote: EVIDENCE.quote,
  date: "When it happened, if the page says. The page's own date is recorded for you",
  ...MARKS,
};

/** For an agent that has been shown a scout's evidence. */
export const MIXED_EVIDENCE = { ...EVIDENCE, source: `A fetched page's URL, or ${EVIDENCE.source}`, ...MARKS };
