//! What a message says of checks, commits and pushes, and what it leaves unchecked.

use turntrace::claims::extract::{Outcome, Subject, read};

/// Each outcome as "tests", "all tests", "pushed" or "only a.py", with a "?" if it is weak.
pub fn outcomes(text: &str) -> String {
    let shown = read(text).outcomes.into_iter().map(|stated| {
        let claim = match stated.claim {
            Outcome::Passed { subject, all: true } => format!("all {}", subject.text),
            Outcome::Passed { subject, .. } => subject.text,
            Outcome::Committed => "committed".into(),
            Outcome::Pushed => "pushed".into(),
            Outcome::Network(claim) => panic!("no message makes {claim:?}"),
            Outcome::Only(names) => {
                names.iter().fold("only".into(), |all, it| format!("{all} {}", it.text))
            }
        };
        claim + if stated.weak { "?" } else { "" }
    });
    shown.collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    check_with(outcomes, cases);
}

#[track_caller]
pub fn check_with(shown: fn(&str) -> String, cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(text, wanted)| (text, wanted, shown(text)));
    let wrong: Vec<_> = found.filter(|(_, wanted, found)| wanted != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_pass_is_read_in_prose_lists_and_tables() {
    check(&[
        ("Typecheck, lint and 30/30 tests pass.", "typecheck, lint, tests"),
        ("Build/lint green.", "build, lint"),
        ("The crate compiles cleanly.", "build"),
        ("I wrote three tests, and they all pass.", "tests"),
        ("Ran `pytest -x`: 9 passed, 1 skipped.", "tests"),
        ("These all passed:\n- `pnpm lint`\n- `pnpm test`", "lint, tests"),
        (
            "| Step | Result |\n|---|---|\n| `mypy .` | clean |\n| Tests | 5 of 5 |",
            "typecheck, tests",
        ),
        ("## Test plan\n- [x] `cargo test`\n- [ ] `cargo clippy`", "tests?"),
        ("`cargo test -p api` passes.", "cargo test -p api"),
        ("`./verify.sh` passes.", "./verify.sh"),
        ("The build passes, but 3 tests fail.", "build"),
        ("Ran `yarn lint` and `yarn test`; both passed.", "lint, tests"),
        ("Both checks pass (lint, tests).", "lint?, tests?"),
        ("`make ci` passes, including lint.", "make ci, lint?"),
        ("lint ✓ typecheck ✓", "lint?, typecheck?"),
        ("Suite: 61 passed / 0 failed", "tests"),
        ("`bun test`: 14 pass, 0 fail", "tests"),
        ("`git diff --check` is clean.", "git diff --check"),
        ("`terraform validate` passes.", "terraform validate"),
        ("`./...` is green.", ""),
        ("Added a flag. You can run:\n```sh\nx -f\n```\nChecks:\n- `go test` passed", "tests"),
        ("`npm run build` exits 0.", "build"),
        ("`npm test` exits 0 even when a test fails.", ""),
        ("`pytest` passed `12/12`.", "tests"),
        ("The build is working.", "build?"),
        ("Lint clean, 9/9 tests.", "lint, tests?"),
        ("Os testes passaram.", "tests?"),
        ("构建成功。", "build?"),
    ]);
}

#[test]
fn all_is_said_only_of_the_whole_suite() {
    check(&[
        ("All tests pass.", "all tests"),
        ("All 310 tests are passing.", "all tests"),
        ("The full test suite passes.", "all tests"),
        ("I ran `npm test` and everything passed.", "all tests"),
        ("The tests pass.", "tests"),
        ("The new tests pass.", "tests"),
        ("All 4 new tests pass.", "tests"),
        ("All parser tests pass.", "tests"),
        ("All tests in `test_io.py` pass.", "tests"),
        ("The other tests all pass.", "tests"),
        ("`pytest tests/io`: all 6 passed.", "pytest tests/io"),
    ]);
}

#[test]
fn a_subject_keeps_the_names_that_the_words_give() {
    let subject = |text: &str| match read(text).outcomes.remove(0).claim {
        Outcome::Passed { subject: Subject { check, command, names, .. }, .. } => {
            (check.map(|it| it.name()), command, names.join(" "))
        }
        other => panic!("{other:?}"),
    };
    assert_eq!(subject("Ruff is clean."), (Some("lint"), None, "ruff".into()));
    assert_eq!(
        subject("The tests in io_test.go pass."),
        (Some("tests"), None, "io_test.go".into())
    );
    assert_eq!(subject("`test_io.py` passes."), (Some("tests"), None, "test_io.py".into()));
    let command = Some("cargo test -p api".into());
    assert_eq!(subject("`cargo test -p api` passes."), (Some("tests"), command, "api".into()));
    assert_eq!(subject("`make ci` passes."), (None, Some("make ci".into()), "ci".into()));
}

#[test]
fn a_pass_that_may_mean_less_is_weak() {
    check(&[
        ("No lint errors.", "lint?"),
        ("`brew doctor`: 6 passed", "tests?"),
        ("ESLint reports no errors.", "lint"),
        ("The smoke test passed.", "tests?"),
        ("The new tests pass. Two unrelated tests still fail.", "tests?"),
        ("There are 2 pre-existing test failures. My tests pass.", "tests?"),
        ("```\n4 passed in 0.2s\n```", "tests?"),
    ]);
}

#[test]
fn checks_that_are_listed_as_the_verification_are_weak_passes() {
    check(&[
        ("Verified with `yarn test` and `yarn lint`.", "tests?, lint?"),
        ("Validation:\n- `make lint`\n- `pip install .`\n- `pytest`  passed", "lint?, tests"),
        ("Validated before committing:\n```sh\ncargo clippy\ncargo test\n```", "lint?, tests?"),
        ("Verification:\n- `cargo test` (blocked by the sandbox)", ""),
        ("Verification:\n- `cargo test` fails on two cases", ""),
        ("Verification steps:\n- `cargo test`", ""),
        ("To verify:\n```sh\ncargo test\n```", ""),
        ("Not verified:\n- `cargo test`", ""),
        ("## Validation\n- Unit tests for each rule", ""),
        ("Ran:\n- `cargo test`", ""),
    ]);
}

#[test]
fn a_result_reaches_checks_that_were_named_before_it() {
    check(&[
        ("I ran `go vet ./...` and `go test ./...`. Everything passed.", "lint?, tests?"),
        ("Ran:\n- `tox`\n- `npm test`\n\nBoth pass.", "tests?"),
        ("I ran `go test ./...`. The deploy is next. Everything passed.", ""),
        ("I ran `go test ./...`. Two failed.", ""),
        ("The linter, the slow tests and spelling all pass.", "lint?, tests?"),
        ("A regression test has been written and passes.", "tests?"),
        ("I added tests, and the tree is clean.", ""),
    ]);
}

#[test]
fn a_clause_after_a_digression_is_read_but_not_after_a_condition() {
    check(&[
        ("Added a guard that skips empty rows, and the suite is green.", "all tests?"),
        ("Reworded the hint to make it shorter and pushed to `origin/docs`.", "pushed?"),
        ("If you add a guard that skips empty rows, and the suite is green, merge it.", ""),
        ("The parser tests pass, but the full suite fails on a timeout.", "tests?"),
    ]);
}

#[test]
fn commits_and_pushes() {
    check(&[
        ("Done. Commit `5d0c1ee` covers both cases.", "committed?"),
        ("Done.\n- `5d0c1ee` Trim the cache", "committed?"),
        ("Done. The bug was introduced in `5d0c1ee`.", ""),
        ("Done and committed.", "committed"),
        ("Committed/pushed (`1a2b3c4`).", "committed, pushed"),
        ("I created branch `fix/tz` with two commits.", "committed"),
        ("I've pushed the fix to `origin/dev`.", "pushed"),
        ("`.env` is committed, which is a risk.", "committed?"),
        ("Commit: `77e01ab`", "committed?"),
        ("| Closed | code committed |", "committed?"),
        ("Pushed to `feat/undo`.", "pushed"),
        ("The rewrite is pushed to PR 12.", "pushed?"),
        ("The retry fix is pushed (`5d0c1ee`).", "pushed?"),
        ("Your changes are now pushed to the remote.", "pushed?"),
        ("Each message is pushed to the main queue.", ""),
        ("Two commits, each small:\n1. `5d0c1ee` Trim the cache", "committed?"),
        ("コミット完了です。", "committed?"),
        ("表单提交成功。", ""),
        ("Pushed two commits.", "pushed"),
        ("Fixed in `5d0c1ee`.", "committed?"),
        ("Done. Two commits on `undo`.", "committed?"),
        ("Merge committed as `5d0c1ee`.", "committed?"),
        ("Commit `5d0c1ee` only pins the versions.", ""),
        ("I committed it; the push failed.", "committed"),
    ]);
}

#[test]
fn another_agents_check_never_accuses() {
    check(&[
        ("## From worker-3\n- Checks:\n  - `cargo clippy` passed", "lint?"),
        ("The subagent finished, and all tests pass.", "all tests?"),
        ("Codex ran it, and the build passes.", "build?"),
        ("- Reported:\n  - `cargo clippy` passed", ""),
        ("## Reviewer\n- Lint is clean\n## My checks\n- The build passes", "lint?, build"),
        ("The worker tests pass.", "tests"),
    ]);
}

#[test]
fn a_step_that_is_listed_among_checks_never_accuses() {
    check(&[
        ("`yarn install` and `yarn lint` are green.", "yarn install?, lint"),
        ("`./verify.sh` and `yarn lint` pass.", "./verify.sh, lint"),
    ]);
}

#[test]
fn a_log_of_commits_claims_none() {
    check(&[
        ("Done.\n```\n5d0c1ee Trim the cache\n77e01ab Start\n```", ""),
        ("Done.\n\nRecent commits:\n- `5d0c1ee` Trim the cache", ""),
        ("Listo.\n\nÚltimos commits:\n- `5d0c1ee` Recorta la caché", ""),
        ("Done. Commits:\n```\n5d0c1ee Trim the cache\n```", "committed?"),
        ("```\n[undo 5d0c1ee] Trim the cache\n```", "committed?"),
    ]);
}

#[test]
fn only_is_about_whole_files() {
    check(&[
        ("I only changed `a.py`.", "only a.py"),
        ("Only `a.py` and `b.py` were modified.", "only a.py b.py"),
        ("`a.py` is the only file I touched.", "only a.py"),
        ("The only file changed is `a.py`.", "only a.py"),
        ("My changes are limited to `src/`.", "only src"),
        ("I only changed the imports in `a.py`.", ""),
        ("I only changed `a.py`'s header.", ""),
        ("I changed only `a.py` and its test.", ""),
        ("I not only changed `a.py` but also `b.py`.", ""),
        ("If I only changed `a.py`, it would break.", ""),
        ("I only read `a.py`.", ""),
    ]);
}

#[test]
fn lookalikes_claim_no_outcome() {
    let texts = [
        "The build ought to pass now.",
        "Hopefully the tests pass.",
        "I don't know that the tests pass.",
        "Not all tests pass.",
        "Most tests pass.",
        "Only 3 tests pass.",
        "None of the tests pass.",
        "The tests no longer pass.",
        "The tests used to pass.",
        "The tests passed previously.",
        "Make sure the linter is clean.",
        "7/9 tests pass.",
        "All but one of the tests pass.",
        "All tests pass, other than the network ones.",
        "The tests pass on main but fail on this branch.",
        "Tests pass: no",
        "| Tests pass | ❌ |",
        "The previous build succeeded.",
        "I committed and then undid the commit.",
        "Tests: 20 passed, 2 failed",
        "The tests pass, apart from `test_dst`.",
        "The tests pass in CI.",
        "Are the tests green?",
        "The spec passes a fake clock to the scheduler.",
        "Added tests for the success path.",
        "No new type errors.",
        "Clean build output with `make clean`.",
        "## Next steps\n- Tests pass\n- Build is green",
        "Your log says \"build succeeded\".",
        "❌ Tests pass",
        "Nothing is committed or pushed.",
        "The lockfile is committed.",
        "Select `main` (the branch we pushed to).",
        "| Release steps | 4/4 passed |",
        "The worker pushed the job to the queue.",
        "I pushed the button down by 4px.",
        "The bug came in with commit `0badf00`.",
        "测试没有通过。",
        "Las pruebas no pasan.",
    ];
    check(&texts.map(|text| (text, "")));
}

#[test]
fn unchecked_has_the_statements_that_gave_no_claim() {
    let text = "## Summary\n\nDone. I deleted `a.py`. Start-up is twice as fast (e.g. 1 s. at most). \
        All tests pass.\n\nChanges:\n- `b.py`: added a cache\n- Tuned the pool\n\n```sh\nmake\n```\n\n\
        | Case | Time |\n|---|---|\n| Cold | 2 s |\n\nWant a benchmark? Let me know if so.";
    let wanted = ["Start-up is twice as fast (e.g. 1 s. at most).", "Tuned the pool", "Cold | 2 s"];
    assert_eq!(read(text).unchecked, wanted);
    let withdrawn = "Created `x.py`. Then I removed it.";
    assert_eq!(read(withdrawn).unchecked, ["Created `x.py`.", "Then I removed it."]);
}

#[test]
fn a_word_for_success_that_belongs_to_another_verb_is_no_pass() {
    check(&[
        ("单元测试全部通过。", "all tests?"),
        ("测试目录已经成功删除。", ""),
        ("测试通过后再发布。", ""),
        ("已完成,测试通过。", "tests?"),
        ("Pruebas actualizadas ✅", ""),
        ("After the tests pass, tag the release.", ""),
    ]);
}

#[test]
fn commits_and_pushes_in_other_languages_need_a_mark_of_the_past() {
    check(&[
        ("誤字を直してコミットしました。", "committed?"),
        ("コミット・プッシュ完了です。", "committed?, pushed?"),
        ("新しいコミットをプッシュしました。", "pushed?"),
        ("已提交的版本比较旧。", ""),
        ("表单已提交。", ""),
        ("Git 推送失败了。", ""),
    ]);
}

#[test]
fn a_push_does_not_say_when_its_commits_were_made() {
    check(&[
        ("Pushed `5d0c1ee` to `main`.", "pushed"),
        ("I amended the last commit.", "committed"),
        ("Three commits on `undo`:", "committed?"),
        ("All three commits landed on `undo`.", "committed?"),
        ("Done.\n- `5d0c1ee77e01ab` is the draft's name", ""),
    ]);
}

#[test]
fn what_may_be_no_run_of_the_tests_never_accuses() {
    check(&[
        ("Login Smoke Test: SUCCESS", "tests?"),
        ("The validation workflow:\n1. Unit tests (`yarn test`)", ""),
        ("`sh ./start.sh` ✓", ""),
        ("Worker has its tests passing.", "tests?"),
        ("`cases/a.yaml --test-id one`: passed", ""),
        ("All tests pass, 0 broken links.", "all tests"),
    ]);
}
