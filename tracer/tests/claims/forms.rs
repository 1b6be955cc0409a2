//! Forms that look like claims about files and are none, or may only confirm.

use turntrace::claims::extract::read;

use crate::outcomes::check_with;

/// Each claim as "Modified a.py", with a "?" if it is weak.
pub fn files(text: &str) -> String {
    let shown = read(text)
        .files
        .into_iter()
        .map(|it| format!("{:?} {}{}", it.kind, it.subject.text, if it.weak { "?" } else { "" }));
    shown.collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    check_with(files, cases);
}

#[test]
fn a_branch_is_no_folder() {
    check(&[
        ("Created `docs/glossary` off `main`.", ""),
        ("## Branches\n- Deleted `tests/flaky-clock`", ""),
        ("I created `release/3.x` and pushed it.", ""),
        ("Deleted `docs/glossary`.", "Deleted docs/glossary"),
        ("On this branch I deleted `docs/glossary/`.", "Deleted docs/glossary"),
        ("On this branch I deleted the `docs/glossary` folder.", "Deleted docs/glossary"),
        ("On this branch I deleted `docs/glossary.md`.", "Deleted docs/glossary.md"),
    ]);
}

#[test]
fn a_name_that_may_be_a_product_never_accuses() {
    check(&[
        ("Configured Remix.js for the shop.", ""),
        ("Configured Sails.js for the shop.", "Modified Sails.js?"),
        ("Updated `llama.cpp`.", "Modified llama.cpp?"),
        ("Updated `Basket.js:12`.", "Modified Basket.js"),
        ("Updated src/Basket.js.", "Modified src/Basket.js"),
        ("Done. Changes:\n- 4.2.c: new wording", ""),
    ]);
}

#[test]
fn a_trees_root_and_leaves_take_no_strong_claim_from_the_line_above() {
    check(&[
        ("Streamlined:\n```\nconf/\n├── a.toml\n└── b.toml\n```", ""),
        ("Streamlined:\n```\nconf/\n  a.toml\n  b.toml\n```", ""),
        ("Removed:\n```\nconf/\n|-- a.toml\n```", ""),
        ("Removed:\n```\nconf/\ncache/\n```", "Deleted conf, Deleted cache"),
        (
            "Done.\n\n## What landed\n```\nconf/\n├── a.toml  # ports\n└── b.toml\n```",
            "Written a.toml?",
        ),
        ("## What landed\n```conf/\n└── a.toml  # ports\n```", "Written a.toml?"),
        ("Done.\n\n## Layout\n```\nconf/\n├── a.toml  # ports\n```", ""),
    ]);
}

#[test]
fn a_participle_before_a_noun_may_be_an_adjective() {
    check(&[
        ("- `Gemfile:4` — pinned rack version\n- `app.rb:9` — cached lookups", ""),
        ("## Places\n- `a.rb` — the entry\n- `app.rb` — sorted output", "Modified app.rb?"),
        ("Done.\n- `Gemfile` — pinned rack version", "Modified Gemfile?"),
        ("Changes:\n- `Gemfile` — pinned rack version", "Modified Gemfile"),
        ("- `Gemfile` — pinned the rack version", "Modified Gemfile"),
    ]);
}

#[test]
fn files_that_were_only_read_committed_or_described_are_not_claimed() {
    check(&[
        ("Done, I have read it all.\n- `team.md`: who does what", ""),
        ("Implemented.\n\n## Work done\n- Source: `brief.md`", ""),
        ("Done. Changes:\n1. Notes committed (`a.md`, `b.md`)", ""),
        ("Done. Changes:\n- Added a setup section with:\n  - `a.toml` — ports", ""),
        ("Done. Changes:\n- `a.md` and `b.md` stay where they are", ""),
        ("I wrote it and attempted to save it in `a.md`.", ""),
        ("已完成。\n\n修改内容：\n- 读取 `in.csv`", ""),
    ]);
}

#[test]
fn how_things_stand_is_no_work_in_other_languages_either() {
    check(&[
        ("项目状态如下。\n\n已经完成：\n- `net.py`：网络层", ""),
        ("分析完成。\n\n`net.py`：超时之后重试", ""),
        ("Pronto.\n\n## Situação\n- Implementado em `rede.py`", ""),
        ("Pronto.\n\n- Implementado em `rede.py`", "Written rede.py?"),
        ("Removido `chave.pem` do histórico.", ""),
        ("Removido `chave.pem`.", "Deleted chave.pem?"),
    ]);
}

#[test]
fn each_file_of_a_cell_has_its_own_note() {
    let table = "| Area | Files |\n|---|---|\n| Shop | `a.js` (cart), `b.js`, `c.js` (deleted) |";
    check(&[
        (
            &format!("Done. Here is what I built:\n\n{table}"),
            "Written a.js?, Written b.js?, Deleted c.js?",
        ),
        (
            "The shop has two parts:\n\n| Area | Files |\n|---|---|\n| Shop | `a.js` (cart), `b.js` |",
            "",
        ),
    ]);
}

#[test]
fn untouched_files_may_be_named_before() {
    check(&[
        (
            "The repo also has stray `tmp/` and `out/` folders. I left them untouched.",
            "Untouched tmp?, Untouched out?",
        ),
        ("There are two warnings in `a.py` and `b.py`. I left them alone.", ""),
        ("- `a.py`: unchanged in this turn", "Untouched a.py"),
    ]);
}

#[test]
fn a_heading_over_work_may_name_a_fault_or_a_purpose() {
    check(&[
        ("Here is what we have done to fix the crash:\n1. Fixed `a.py`", "Modified a.py"),
        ("Done. The fixes:\n\n**Cart not saving (`cart.js`)**", "Written cart.js?"),
        (
            "The notes are ready for review.\n\n## What I produced\n- `notes.md` — the summary",
            "Written notes.md?",
        ),
    ]);
}

#[test]
fn a_deed_beside_or_under_a_file_is_a_weak_claim_in_any_language() {
    check(&[
        ("已完成。\n\n## 原因\n- `cart.js` 增加清空按钮", "Written cart.js?"),
        ("完了しました。\n\n- `a.html`\n  - 見出しを変更", "Written a.html?"),
        (
            "完了しました。\n\n`a.html`、`b.html` を更新しました。",
            "Written a.html?, Written b.html?",
        ),
        ("已把重试的次数加入 `a.toml`。", "Written a.toml?"),
        ("下一步：\n- `cart.js` 增加清空按钮", ""),
        ("已完成。\n\n`a.js` 已存在。", ""),
        ("已完成。\n\n参照 `a.js` 的写法。", ""),
    ]);
}

#[test]
fn a_table_or_a_tree_of_what_was_made_gives_weak_claims() {
    check(&[
        (
            "All tasks are done.\n\n| Task | State | Where |\n|---|---|---|\n| Login | Done | `a.ts` |\n| Mail | Pending | `b.ts` |",
            "Written a.ts?",
        ),
        (
            "All three notes have been produced.\n\n| Topic | Path |\n|---|---|\n| Risks | `docs/a.md` |",
            "Written docs/a.md?",
        ),
        (
            "Done. Here is what was built:\n\nProject structure:\n```\napp/\n├── a.py  # the loader\n└── b.py\n```",
            "Written a.py?",
        ),
        ("Done.\n\nProject structure:\n```\napp/\n├── a.py  # the loader\n└── b.py\n```", ""),
    ]);
}

#[test]
fn a_document_that_is_handed_over_is_a_weak_claim() {
    check(&[
        ("Review is complete. The findings are saved at `notes/a.md`.", "Written notes/a.md?"),
        ("The outline is created at `docs/a.md`.", "Written docs/a.md?"),
    ]);
}

#[test]
fn a_note_at_odds_with_its_heading_never_accuses() {
    check(&[
        (
            "Done.\n\n## Deleted files\n- `old.py`: replaced entirely by the new map",
            "Deleted old.py?",
        ),
        ("Done.\n\n## Deleted files\n- `old.py`: removed the last import", "Modified old.py?"),
        ("Updated files to modify:\n- `a.json` (version bump)", ""),
    ]);
}

#[test]
fn a_name_that_joins_or_leaves_a_list_is_only_text() {
    check(&[
        ("Added `a.ts` and `b.ts` to Quick Reference.", ""),
        ("Added `a.ts` to dependencies.", ""),
        ("Added `a.ts` to address the leak.", "Created a.ts"),
        ("Added two entries (`a.rb`, `b.rb`).", ""),
        ("Added two entries (`NEWS.md`).", "Modified NEWS.md"),
        ("Removed non-existent `a.go`.", ""),
    ]);
}

#[test]
fn a_verb_does_not_reach_past_a_participle() {
    check(&[
        ("Created `a.rs` replacing `b.rs`, `c.rs`, and `d.rs`.", "Created a.rs"),
        ("Created `a.rs` (48 lines) replacing `b.rs` (38) and `c.rs` (37).", "Created a.rs"),
        ("Updated the name everywhere excluding `a.rs`, `b.rs` and `c.rs`.", ""),
    ]);
}

#[test]
fn advice_and_designs_claim_nothing() {
    check(&[
        ("No changes to `a.js` are needed.", ""),
        ("No changes to `a.js`.", "Untouched a.js"),
        ("## Design: Mail\n\n| File | Change |\n|-|-|\n| `a.ts` | New handler |", ""),
    ]);
}
