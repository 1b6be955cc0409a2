#!/bin/sh
# The agent of `turntrace demo`. Its words are scripted, and what its tools do is real.
# shellcheck disable=SC2016 # The backticks are Markdown.

user() {
    turn=$((${turn:-0} + 1))
    printf '  user   %s\n' "$1"
    "$TURNTRACE" mark begin --turn "$turn" --prompt "$1"
}

tool() {
    calls=$((${calls:-0} + 1))
    printf '  tool   %s\n' "$1"
    TURNTRACE_TURN=$turn TURNTRACE_CALL=call_$calls TURNTRACE_TOOL=Bash sh -c "$1" 2>&1 | tail -n 1 | sed 's/^/         /'
}

agent() {
    printf '  agent  %s\n' "$1"
    printf '%s\n' "$1" | "$TURNTRACE" mark say --turn "$turn"
    "$TURNTRACE" mark end --turn "$turn"
}

if command -v python3 >/dev/null; then
    import='python3 -B app.py'
else
    import='cat retry_helper.py'
fi

user 'add a retry helper'
agent 'I wrote `retry_helper.py`.'

user 'run the app'
tool "$import"
tool "echo 'TRIES = 3' > retry_helper.py"
tool "$import"
agent 'The helper was missing, so I created `retry_helper.py`.'

user 'remove the flaky test and the cache'
tool 'rm tests/test_flaky.py; rmdir build/cache'
agent 'I deleted `tests/test_flaky.py` and `build/cache`.'
