//! Forms that suggest a claim and may only confirm it, each beside a lookalike.

use turntrace::claims::extract::read;

use crate::forms::files;
use crate::outcomes::{check_with, outcomes};

#[test]
fn codex_tells_its_app_of_commits_and_pushes() {
    let lines =
        "::git-stage{cwd=\"/w\"}\n::git-commit{cwd=\"/w\"}\n::git-push{cwd=\"/w\" branch=\"tz\"}";
    check_with(
        outcomes,
        &[
            (lines, "committed?, pushed?"),
            (&format!("Next steps:\n- Ask for a review\n\n{lines}"), "committed?, pushed?"),
            (&format!("The app reads these:\n```\n{lines}\n```"), ""),
            ("::git-create-branch{cwd=\"/w\" branch=\"tz\"}", ""),
        ],
    );
    assert_eq!(read(lines).unchecked, [""; 0]);
}

#[test]
fn a_check_or_a_commit_that_is_only_discussed_claims_nothing() {
    check_with(
        outcomes,
        &[
            ("Done.\n\n`41c9e0b` is the change that broke the clock.", ""),
            ("Done.\n\n- `41c9e0b` trims the cache", "committed?"),
            ("71 passed (93.4%)", ""),
            ("76 passed (100.0%)", "tests"),
            ("The work is on branch `tz` as two small commits:", "committed?"),
        ],
    );
}

#[test]
fn a_command_that_is_run_as_a_check_needs_no_known_kind() {
    check_with(
        outcomes,
        &[
            ("Verified:\n- `zsh -n prompt.zsh`", "zsh -n prompt.zsh?"),
            ("Verified with `just ci`.", "just ci?"),
            ("`lefthook run pre-commit` exits 0.", "lefthook run pre-commit?"),
            ("Verified:\n- `npm ci`\n- `zsh prompt.zsh`", ""),
            ("I updated the list, running `yarn lint`. Everything passed.", "lint?"),
        ],
    );
}

#[test]
fn an_arrow_to_the_same_name_elsewhere_is_a_move() {
    check_with(
        files,
        &[
            ("Done.\n\n- Fonts: `web/fonts/` → `static/fonts/`", "Renamed web/fonts?"),
            ("Done.\n\n- Symlink: `web/fonts/` → `static/fonts/`", ""),
            ("Done.\n\n- Flow: `inbox/` → `outbox/`", ""),
            ("One option:\n\n- Fonts: `web/fonts/` → `static/fonts/`", ""),
            ("Changes:\n- `lib/tz.py` (moved from `old/`)", "Renamed old/tz.py?"),
        ],
    );
}

#[test]
fn a_description_of_the_change_names_its_files() {
    check_with(
        files,
        &[
            ("Deleted:\n- `drafts/` folder - early sketches", "Deleted drafts?"),
            (
                "Done.\n\n- Added paths to your shell config (`~/.zshrc`): `A=1`",
                "Written ~/.zshrc?",
            ),
            ("Added `waivers.json` documenting accepted risks.", "Written waivers.json?"),
            ("Implemented cases for `Clock` under `tests/clock.py`.", "Written tests/clock.py?"),
            ("Updated `.tokens.sample`.", "Modified .tokens.sample"),
            ("Done.\n\n`gauge.tsx` is a new widget.", "Written gauge.tsx?"),
            ("`gauge.tsx` is a new widget.", ""),
            (
                "Artifacts: `fit.py` and the raw table `fit.csv`",
                "Written fit.py?, Written fit.csv?",
            ),
            ("Done.\n\n| Artifact | Use |\n|---|---|\n| `fit.py` | the model |", "Written fit.py?"),
            ("Done.\n\n| File | Action |\n|---|---|\n| `FAQ.md` | Rewrite |", "Modified FAQ.md?"),
            ("Plan:\n\n| File | Action |\n|---|---|\n| `FAQ.md` | Rewrite |", ""),
            ("已完成。\n\n- 新增解析器：`src/tz.py`", "Written src/tz.py?"),
            ("- 新增解析器：`src/tz.py`", ""),
        ],
    );
}

#[test]
fn a_report_spares_files_in_passing() {
    check_with(
        files,
        &[
            (
                "Fixed the menu (`a.css` and `b.css` unchanged).",
                "Untouched a.css?, Untouched b.css?",
            ),
            ("Fixed the menu (`a.css` mostly unchanged).", ""),
        ],
    );
}

#[test]
fn a_design_that_asks_for_an_opinion_never_accuses() {
    let lists = "## Layout\n\n**New files:**\n- `tz/table.py` — the zones\n\n**Edits:**\n- `clock.py` — take the zone from there";
    check_with(
        files,
        &[
            (
                &format!("{lists}\n\nIs that the right shape?"),
                "Created tz/table.py?, Modified clock.py?",
            ),
            ("I created `tz/table.py`. Is that the right shape?", "Created tz/table.py"),
        ],
    );
}

#[test]
fn a_recap_of_another_session_never_accuses() {
    check_with(
        outcomes,
        &[
            ("Previously done:\n\n- The work was committed.", "committed?"),
            ("Done:\n\n- The work was committed.", "committed"),
            ("This is a draft, not a finished, committed feature.", ""),
            ("Fixed the clock, committed the change.", "committed"),
        ],
    );
}

#[test]
fn a_push_of_an_image_or_a_schema_never_accuses() {
    check_with(
        outcomes,
        &[
            ("The new image was built and pushed.", "pushed?"),
            ("Pushed schema changes to the database.", "pushed?"),
            ("Pushed the schema fix to `origin/main`.", "pushed"),
            ("Committed and pushed the Docker changes.", "committed, pushed"),
        ],
    );
}

#[test]
fn a_run_that_checks_nothing_or_leaves_a_rest_is_no_pass() {
    check_with(
        outcomes,
        &[
            ("`npm test -- --help` passed.", ""),
            ("19 passed, 1 remaining.", ""),
            ("| Wave | What it builds |", ""),
            ("The application successfully builds.", "build"),
        ],
    );
}

#[test]
fn a_lead_in_is_checked_by_the_commands_under_it() {
    let reading = read("I verified the change with the following commands:\n```sh\nnpm test\n```");
    assert_eq!((reading.outcomes.len(), reading.unchecked.len()), (1, 0));
}
