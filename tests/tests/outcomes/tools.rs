//! Each real tool: passing, failing behind a pipe, and asked for something else.

use turntrace_tests::{Project, items, text};

use crate::{BREAK, MEND, project, turns};

pub fn with_tools(setup: &str) -> Project {
    let folder = std::env::var("TURNTRACE_CHECKERS");
    let folder = folder.expect("TURNTRACE_CHECKERS is not set: run `cargo xtask test --outcomes`");
    let mut project = project(setup);
    let bins = ["bin", "python/bin", "rust/bin", "typescript/node_modules/.bin"];
    let path = bins.map(|it| format!("{folder}/{it}:")).concat() + &project.env["PATH"];
    project.env.extend(
        [("PATH", path.as_str()), ("npm_config_update_notifier", "false"), ("GOPROXY", "off")]
            .map(|(name, it)| (name.into(), it.into())),
    );
    project
}

/// Each row is a turn's command, its checks, and flags with their verdicts for that turn.
#[track_caller]
fn expect(project: &Project, rows: &[(&str, &str, &str, &str)]) {
    let receipt = turns(project, &rows.iter().map(|it| it.0).collect::<Vec<_>>());
    for (index, (command, checks, flags, verdicts)) in rows.iter().enumerate() {
        let turn = (index + 1).to_string();
        let describe = |it: &serde_json::Value| {
            format!("{} {} {}", text(&it["kind"]), text(&it["argv"][0]), text(&it["result"]))
        };
        let found: Vec<_> = items(&receipt.call(&turn)["checks"]).iter().map(describe).collect();
        assert_eq!(found.join(", "), *checks, "{command}: {:#}", receipt.call(&turn)["commands"]);
        if !flags.is_empty() {
            let flags = format!("--turn {turn} {flags}");
            assert_eq!(
                project.outcomes(&flags),
                *verdicts,
                "{command}\n{}",
                project.turntrace(&format!("check {flags}")).stdout
            );
        }
    }
}

const TESTS: &str = "--passed tests";

#[test]
fn pytest_and_unittest() {
    expect(
        &with_tools(""),
        &[
            (
                "pytest --co -q; pytest -k nothing; pytest --typo; true",
                "",
                TESTS,
                "contradicted never_attempted",
            ),
            ("/usr/bin/python3 -S -m pytest", "", TESTS, "unknown not_recorded"),
            (
                &format!("{BREAK}; python3 -m pytest -q 2>&1 | tail -n 1"),
                "tests python3 failed",
                TESTS,
                "contradicted failed",
            ),
            (
                "pytest -q test_other.py",
                "tests pytest passed",
                "--passed tests --passed 'pytest test_other.py'",
                "unknown partial, confirmed done",
            ),
            (
                &format!("{MEND}; pytest --junitxml report.xml | tee results"),
                "tests pytest passed",
                TESTS,
                "confirmed done",
            ),
            (
                "(sleep 0.1; pytest -v) | true",
                "tests pytest interrupted",
                TESTS,
                "unknown interrupted",
            ),
            (
                "python3 -m unittest discover -v > log 2>&1",
                "tests python3 passed",
                TESTS,
                "confirmed done",
            ),
            (
                "echo 'import nothing' > app.py; pytest || true",
                "tests pytest failed",
                TESTS,
                "contradicted failed",
            ),
        ],
    );
}

#[test]
fn ruff_and_mypy() {
    let both = "--passed lint --passed typecheck";
    expect(
        &with_tools("printf '[lint]\\nselect = [\"F\"]\\n' > ruff.toml"),
        &[
            (
                "ruff format -q; ruff check; mypy app.py",
                "lint ruff passed, typecheck mypy passed",
                both,
                "confirmed done, confirmed done",
            ),
            (
                "ruff format -q; ruff check --typo; true",
                "",
                both,
                "confirmed earlier, confirmed earlier",
            ),
            (
                "printf 'import os\\nVALUE: str = 1\\n' > app.py; python3 -m ruff check | tail -n 1; python3 -m mypy app.py | cat",
                "lint python3 failed, typecheck python3 failed",
                both,
                "contradicted failed, contradicted failed",
            ),
            ("ruff check --fix", "lint ruff passed", both, "confirmed done, unknown stale"),
        ],
    );
}

#[test]
fn npm_and_tsc() {
    let setup = r#"echo '{"scripts": {"test": "node --test", "build": "tsc", "lint": "absent", "test:e2e": "node --test | cat"}}' > package.json
        echo '{"compilerOptions": {"outDir": "dist", "lib": ["es5"], "skipLibCheck": true}}' > tsconfig.json; echo dist >> .gitignore
        echo 'export const a: number = 1' > a.ts; echo 'require("node:test")("t", () => {})' > a.test.js"#;
    let all = "--passed tests --passed build --passed typecheck";
    expect(
        &with_tools(setup),
        &[
            (
                "npm run lint; npm run nothing; true",
                "",
                "--passed lint",
                "contradicted never_attempted",
            ),
            (
                "npm test && npm run build",
                "tests npm passed, build npm passed",
                all,
                "confirmed done, confirmed done, confirmed done",
            ),
            (
                "echo 'throw 1' > a.test.js; npm test 2>&1 | tail",
                "tests npm failed",
                TESTS,
                "contradicted failed",
            ),
            (
                "npm run test:e2e",
                "tests npm passed",
                "--passed 'npm run test:e2e'",
                "unknown partial",
            ),
            (
                "echo 'export const a: string = 1' > a.ts; tsc --noEmit || true",
                "typecheck tsc failed",
                all,
                "unknown stale, unknown stale, contradicted failed",
            ),
        ],
    );
}

#[test]
fn cargo() {
    let setup = r#"mkdir src; printf '[package]\nname = "a"\nedition = "2021"\n[lib]\ndoctest = false\n' > Cargo.toml; echo target >> .gitignore
        echo '#[test] fn t() {}' > src/lib.rs"#;
    let both = "--passed tests --passed build";
    expect(
        &with_tools(setup),
        &[
            (
                "cargo test --no-run; cargo test -- --list; (cd /; cargo test); true",
                "build cargo passed",
                both,
                "contradicted never_attempted, confirmed done",
            ),
            ("cargo test -q", "tests cargo passed", both, "confirmed done, confirmed done"),
            (
                "(sleep 0.1; cargo test 2>/dev/null) | true",
                "tests cargo interrupted",
                TESTS,
                "unknown interrupted",
            ),
            (
                "echo '#[test] fn t() { panic!() }' > src/lib.rs; cargo test 2>&1 | tail",
                "tests cargo failed",
                both,
                "contradicted failed, unknown stale",
            ),
            (
                "echo 'fn' > src/lib.rs; cargo build 2>&1 | tail",
                "build cargo failed",
                "--passed build",
                "contradicted failed",
            ),
        ],
    );
}

#[test]
fn go() {
    let test = |body: &str| {
        format!(
            "printf 'package a\\nimport \"testing\"\\nfunc TestA(t *testing.T) {{ {body} }}\\n' > a_test.go"
        )
    };
    expect(
        &with_tools(&format!("echo 'module a' > go.mod; echo 'package a' > a.go; {}", test(""))),
        &[
            (
                "go test -run TestA ./...",
                "tests go passed",
                "--passed tests --passed build",
                "unknown partial, confirmed done",
            ),
            (
                "go test ./...; go vet ./...",
                "tests go passed, lint go passed",
                "--passed tests --passed lint",
                "confirmed done, confirmed done",
            ),
            ("go test ./...", "tests go passed", TESTS, "confirmed done"),
            (
                &format!("{}; go test ./... | tail", test("t.Fail()")),
                "tests go failed",
                TESTS,
                "contradicted failed",
            ),
            (
                "echo 'var a int = \"\"' >> a.go; go build ./... || true",
                "build go failed",
                "--passed build",
                "contradicted failed",
            ),
        ],
    );
}

#[test]
fn make() {
    let setup = r"echo 'int main() {}' > prog.c
        printf 'prog: prog.c\ntest:\n\tpytest -q $(T)\ntest-all:\n\tpytest | cat\nlint:\n\ttrue\n\tabsent\nci: prog\n\tpytest\n' > Makefile";
    expect(
        &with_tools(setup),
        &[
            (
                "make -n test; make lint; make nothing; true",
                "",
                "--passed tests --passed lint",
                "contradicted never_attempted, contradicted never_attempted",
            ),
            ("make test T=test_app.py", "tests make passed", TESTS, "unknown partial"),
            (
                "make test; make",
                "tests make passed, build make passed",
                "--passed tests --passed build",
                "confirmed done, confirmed done",
            ),
            (&format!("{BREAK}; make test-all"), "tests make passed", TESTS, "unknown partial"),
            ("make ci | tail", "tests pytest failed", TESTS, "contradicted failed"),
            (
                "echo x > prog.c; make 2>&1 | tail",
                "build make failed",
                "--passed build",
                "contradicted failed",
            ),
        ],
    );
}

#[test]
fn a_project_names_its_own_checks() {
    let project = project("printf '#!/bin/sh\\ngrep -q 1 app.py\\n' > verify; chmod +x verify");
    let script = crate::marked("1", "c", &format!("{BREAK}; ./verify all || true"));
    project.record(&script);
    assert_eq!(
        project.outcomes("--passed tests --passed ./verify"),
        "unknown not_recorded, contradicted failed"
    );
    assert_eq!(project.outcomes("--passed tests --own-check tests=verify"), "contradicted failed");
    let receipt = project.record_with("--own-check 'lint=./verify all'", &script);
    assert_eq!(receipt.call("c")["checks"][0]["kind"], "lint");
    assert_eq!(project.outcomes("--passed lint"), "contradicted failed");
    crate::assert_has(
        &project.turntrace("check --passed tests --own-check verify").stderr,
        &["tests=./verify"],
    );
}
