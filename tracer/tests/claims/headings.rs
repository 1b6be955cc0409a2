//! What titles, labels and lead-ins make of the lines under them, each beside a lookalike.

use crate::forms::files;
use crate::outcomes::{check_with, outcomes};

#[test]
fn a_tour_claims_nothing() {
    let list = "1. **Timer** (`timer.js`):\n   - Offers two lengths:\n     - Extended (10 min)";
    check_with(
        files,
        &[
            (&format!("The app has one part.\n\n{list}"), ""),
            ("This is how the bell works:\n\n### `bell.js`\n- Cached chimes play first", ""),
            ("Based on the files you have added, these hold types:\n\n1. `tide.ts`: heights", ""),
            ("Done.\n\n### `timer.js`\n- Extended the snooze", "Modified timer.js"),
        ],
    );
}

#[test]
fn steps_for_the_user_claim_nothing() {
    check_with(
        files,
        &[
            ("Done.\n\nTo try it:\n1. Put the station id in `tide.toml`", ""),
            ("Done. Set your station id in `tide.toml`.", ""),
            ("Done. Set the station id in `tide.toml`.", "Modified tide.toml"),
            ("To sum up:\n- Deleted `tide.toml`", "Deleted tide.toml"),
        ],
    );
}

#[test]
fn a_title_names_the_file_of_its_section() {
    check_with(
        files,
        &[
            ("Done.\n\n**1. Ferry times** (`ferry.py`):\n- Added a column", "Modified ferry.py"),
            ("Done.\n\n### Fix (in `ferry.py`)\nThe clock is UTC.", "Written ferry.py?"),
            ("Done.\n\n**Rollout plan** (`rollout.md`):\n- Added a step", "Modified rollout.md"),
            ("Done.\n\n**Rollout plan**:\n- Added a step to `rollout.md`", ""),
            ("Done.\n\n**Notes file**: `ferry.md`", "Written ferry.md?"),
        ],
    );
}

#[test]
fn a_heading_reaches_past_a_label() {
    check_with(
        files,
        &[
            ("Done.\n\nDeleted files:\n- Icons: `oar.svg`", "Deleted oar.svg?"),
            ("Done.\n\nDeleted files:\n- Icons:\n  - `oar.svg`", "Deleted oar.svg?"),
            ("Done.\n\nDeleted files:\n- Kept:\n  - `oar.svg`", ""),
            ("Done.\n\nFiles changed:\n- The `oar.css` file", "Modified oar.css"),
        ],
    );
}

#[test]
fn a_doubtful_name_or_kind_cannot_accuse() {
    check_with(
        files,
        &[
            ("**NOTES.MD DELETED**", "Deleted NOTES.MD?"),
            (
                "A sketch of the hook.\n\nIt has one trigger.\n\nWired in: `hooks.json`",
                "Modified hooks.json?",
            ),
            ("Done. It ignored whatever port was configured in `tide.toml`.", "Written tide.toml?"),
            ("I deleted `SCAN.PDF`.", "Deleted SCAN.PDF"),
            ("Created the Buoy component (`map.tsx`).", "Written map.tsx"),
            ("Done.\n\n- `buoy.js` → `buoy.ts`", "Renamed buoy.js?"),
            ("Done.\n\n- `buoy.js` → `map.js`", ""),
        ],
    );
}

#[test]
fn what_is_removed_inside_a_file_leaves_it_there() {
    check_with(
        files,
        &[
            ("已删除 `tide.py` 中的旧注释。", "Written tide.py?"),
            ("完成：\n- `tide.py` 删掉 `old_height`", "Written tide.py?"),
            ("`tide.py` から、古い注釈を削除しました。", "Written tide.py?"),
            ("已删除 `tide.py`。", "Deleted tide.py?"),
        ],
    );
}

#[test]
fn a_pass_that_is_expected_or_aimed_at_claims_nothing() {
    check_with(
        outcomes,
        &[
            ("## Expected results\n- Build succeeds", ""),
            ("## Results\n- Build succeeds", "build"),
            ("- Step two: minimal code to pass tests", ""),
            ("Done. Build verified.", "build?"),
            ("The tests continue to pass.", "tests"),
            ("While it builds: have a look at the diff.", ""),
            ("The tests pass (run earlier).", "tests?"),
        ],
    );
}

#[test]
fn a_commit_or_a_push_is_the_agents_own() {
    check_with(
        outcomes,
        &[
            ("I fixed the CI cache and pushed the change.", "pushed?"),
            ("It failed in CI and the tests pass.", ""),
            ("Pushed `41c9e0b..9be04d1` to `tides`.", "pushed"),
            ("Both commits have been created.", "committed"),
            ("Then it committed to `main` as `41c9e0b`.", ""),
            ("Latest commit: `41c9e0b`", ""),
        ],
    );
}
