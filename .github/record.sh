#!/bin/bash
# The work of action.yml. It ends with the agent's status if that failed, and else with the gate's.
set -euo pipefail

# Fills the array $1 with the words of $2.
split() {
    mapfile -d '' "$1" < <(tr -d '\r' <<<"$2" | xargs -r printf '%s\0')
    wait $!
}

declare -a command record gate
split command "$INPUT_RUN"
split record "$INPUT_RECORD"
split gate "$INPUT_GATE"

status=0
turntrace run --name "$INPUT_NAME" "${record[@]}" -- "${command[@]}" || status=$?
turntrace export --recording "$INPUT_NAME" --format markdown >>"$GITHUB_STEP_SUMMARY"
turntrace export --recording "$INPUT_NAME" -o "$RUNNER_TEMP/$INPUT_NAME.html"
turntrace check --recording "$INPUT_NAME" "${gate[@]}" || exit $((status ? status : $?))
exit "$status"
