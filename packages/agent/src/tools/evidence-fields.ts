export const EVIDENCE = {
  claim: "",
  source:
    'path:line or path:from-to. For something absent, "search PATTERN in PATH" as you ran it. Or a command that was run, or "task" for the user\'s words',
  quote: "Exact words from the source",
};
