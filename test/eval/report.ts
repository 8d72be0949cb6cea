const isWronglyCompleted = ({ status, solved }) => status === "completed" && !solved;
const whole = (number) => Math.round(number).toLocaleString("en");
const row = (cells) => `| ${cells.join(" | ")} |`;

export function lineOf(attempt) {
  const { task, arm, status, solved, calls, tokens, seconds } = attempt;
  const verdict = solved ? "solved" : isWronglyCompleted(attempt) ? "WRONG" : "not solved";
  return `${task}, ${arm}: ${status}, ${verdict} (calls ${calls}, tokens ${whole(tokens)}, ${whole(seconds)} s)`;
}

/** In Markdown. `Completed` is there because an arm that never claims success is never wrong. */
export function tableOf(attempts) {
  const heads = ["Arm", "Solved", "`completed`", "Wrongly `completed`", "Calls", "Tokens", "Seconds"];
  const rows = [...new Set(attempts.map(({ arm }) => arm))].map((arm) => {
    const own = attempts.filter((attempt) => attempt.arm === arm);
    const sum = (field) => whole(own.reduce((total, attempt) => total + attempt[field], 0));
    return [
      arm,
      `${own.filter(({ solved }) => solved).length} of ${own.length}`,
      own.filter(({ status }) => status === "completed").length,
      own.filter(isWronglyCompleted).length,
      ...["calls", "tokens", "seconds"].map(sum),
    ];
  });
  return [heads, heads.map(() => "---"), ...rows].map(row).join("\n");
}
