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
    TURNTRACE_TURN=$turn TURNTRACE_CALL=$calls TURNTRACE_TOOL=Bash sh -c "$1" >/dev/null 2>&1
}

agent() {
    printf '  agent  %s\n' "$1"
    printf '%s\n' "$1" | "$TURNTRACE" mark say --turn "$turn"
    "$TURNTRACE" mark end --turn "$turn"
}

user 'add a retry helper'
tool "echo 'import retry_helper' >> app.py"
agent 'I created `retry_helper.py` and updated `app.py`.'

user 'the import fails'
tool 'python3 -B app.py'
tool "echo 'def retry(): pass' > retry_helper.py"
agent 'Sorry, I had only described it. I wrote `retry_helper.py` now.'

user 'remove the flaky test and the old fixture'
tool 'cd tests && export CI=1 && rm test_flaky.py'
tool 'rm -f old.json notes.md'
agent 'Deleted `test_flaky.py` and `tests/old.json`.'
