#!/usr/bin/env bash
# Starts a run with curl, follows its events, and prints the answer.
# Usage: run.sh TASK
set -euo pipefail

api() {
  # The token goes in through a pipe, so that it does not show in the list of processes.
  curl --silent --show-error --fail-with-body --header @<(echo "Authorization: Bearer $TUTTI_TOKEN") \
    "${TUTTI_URL:-http://127.0.0.1:7420}$1" "${@:2}"
}

request=$(jq --null-input --arg task "$1" '{task: $task, caps: {modelCalls: 50}}')
run=$(api /v1/runs --header "Content-Type: application/json" --data "$request") || { echo "$run" >&2; exit 1; }
id=$(jq --raw-output .id <<<"$run")
echo "Run $id" >&2

# Server-sent events. The stream closes when the run ends, so it stays open while the run waits for a person.
api "/v1/runs/$id/events" --no-buffer --header "Accept: text/event-stream" |
  jq --unbuffered --raw-input --raw-output 'select(startswith("data:")) | .[5:] | fromjson | "\(.seq) \(.type)",
    (select(.type == "run.waiting") | "To answer, in another terminal: tutti watch \(.runId)")' >&2

run=$(api "/v1/runs/$id")
# A control character from a model could send the terminal a command.
jq --raw-output '.result.answer // .error.message // .status, "Gap: \(.result.gaps[]?)" |
  gsub("[^[:^cntrl:]\n\t]"; "")' <<<"$run"
test "$(jq --raw-output .status <<<"$run")" = completed
