use super::*;
use crate::facts::{self, Fact, ProcessId};
use crate::receipt::scenario::Scenario;

/// The listed checks of one call, whose commands are written as for [`Scenario::commands`].
fn checks(commands: &str) -> String {
    let mut scenario = Scenario::after("");
    let recording = scenario.begin("1", "c", "").commands(commands).exit(0).recording();
    let describe = |it: &Check| {
        let remarks = [
            (it.selection.is_part(), " part"),
            (it.hid.is_some(), " hid"),
            (it.excused_by.is_some(), " excused"),
        ];
        let remarks: String = remarks.iter().filter(|it| it.0).map(|it| it.1).collect();
        format!("{} {} {}{remarks}", it.kind.unwrap().name(), it.argv[0], it.ending.name())
    };
    recording
        .outcomes()
        .checks
        .iter()
        .filter(|it| it.is_listed)
        .map(describe)
        .collect::<Vec<_>>()
        .join(", ")
}

#[track_caller]
fn expect(rows: &[(&str, &str)]) {
    let found: Vec<_> = rows.iter().map(|it| (it.0, checks(it.0))).collect();
    let wrong: Vec<_> =
        found.iter().zip(rows).filter(|(found, row)| found.1 != row.1).map(|it| it.0).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_language_has_its_checks() {
    let kinds = [
        (
            "tests",
            "pytest -xq --tb short tests/|python3 -m unittest discover -s tests|python3 manage.py test|coverage run -m pytest|\
            jest --ci|vitest run|node --test|bun test|deno test -A|playwright test|cargo +nightly test --workspace -- --nocapture|\
            cargo nextest run|go test -count 1 ./...|mvn -q clean test|./gradlew test|ctest -j 4|meson test -C build|bazel test //...|\
            bundle exec rspec|ruby bin/rails test|rake test|php vendor/bin/phpunit|php artisan test|dotnet test App.sln|bats test",
        ),
        (
            "build",
            "cargo build --release|cargo test --no-run|go build ./...|mvn package -DskipTests|./gradlew assemble|make -j 8|\
            cmake --build build|ninja|dotnet build|vite build|python3 -m build|cc -c src|javac src",
        ),
        (
            "lint",
            "ruff check .|ruff format --check|black --check .|eslint src|cargo clippy -- -D warnings|cargo fmt --check|\
            go vet ./...|golangci-lint run|rubocop|phpcs|shellcheck src|dotnet format --verify-no-changes",
        ),
        (
            "typecheck",
            "mypy .|pyright|tsc --noEmit|tsc -p .|cargo check|srb tc|phpstan analyse|deno check .",
        ),
    ];
    for (kind, commands) in kinds {
        for command in commands.split('|') {
            let program = command.split(' ').next().unwrap();
            assert_eq!(
                checks(&format!("{command} =0")),
                format!("{kind} {program} passed"),
                "{command}"
            );
        }
    }
}

#[test]
fn a_run_that_checked_nothing_is_no_check() {
    let commands = "pytest --help =0|pytest --co -q =0|pytest =5|pytest --typo =4|pytest =127|python3 -m unittest =5|\
        python3 -m pytest =1|jest --listTests =0|cargo test -- --list =0|cargo test =101 { rustc -vV =0 }|go test -list . =0|\
        ruff check --exit-zero =0|ruff check =2|ruff format =0|tsc --init =0|make -n test =0|make test =2|make test =0|make clean =0|\
        npm test =1|npm test =127 { sh -c jest =127 }|make test =2 { echo hello =0 }|npm test =0 { sh -c x =0 { jest --listTests =0 } }|\
        npm test =5 { sh -c x =5 { pytest =5 } }|pip install x =0 { cc a.c =1 }|./configure =0 { cc conftest.c =1 }|dotnet test =8";
    expect(&commands.split('|').map(|it| (it, "")).collect::<Vec<_>>());
}

#[test]
fn a_script_runner_is_listed_once() {
    expect(&[
        ("npm test =1 { sh -c x =1 { jest =1 } }", "tests npm failed"),
        ("npm run test:unit =0 { sh -c x =0 { homemade =0 } }", "tests npm passed part"),
        ("npm test =0 { sh -c x =0 { mocha a.js b.js =0 } }", "tests npm passed"),
        ("npm test -- a.js =0 { sh -c x =0 { jest a.js =0 } }", "tests npm passed part"),
        (
            "npm test -- --reporter dot =0 { sh -c x =0 { mocha b.js --reporter dot =0 } }",
            "tests npm passed",
        ),
        ("pnpm --filter api test =0 { sh -c x =0 { jest =0 } }", "tests pnpm passed part"),
        ("make test T=a.py =0 { pytest a.py =0 }", "tests make passed part"),
        ("make test V=1 =0 { pytest =0 }", "tests make passed"),
        ("make test =0 { sh -c x =0 { pytest =1 tee log =0 } }", "tests make passed hid"),
        ("make test =0 { sh -c x =0 { pytest =1 pytest =0 } }", "tests make passed"),
        ("npm test =1 { sh -c x =1 { jest =0 eslint . =1 } }", "tests npm failed excused"),
        ("npm run build =0 { sh -c x =0 { tsc =0 vite build =0 } }", "build npm passed"),
        ("make ci =2 { ruff check =0 pytest =1 }", "lint ruff passed, tests pytest failed"),
        ("make =2 { cc -c a.c =0 cc -c b.c =1 }", "build make failed"),
        ("make =0 { pytest =0 }", "tests pytest passed"),
        ("make run =2 { cc a.c =0 ./a.out =1 }", ""),
        ("make check =2 { cc a.c =0 ./a.out =1 }", "tests make failed"),
        ("make test-db-up =2 { docker start db =1 }", ""),
        ("uv run pytest =1 { pytest =1 }", "tests pytest failed"),
        ("tox =0 { pip install . =0 pytest =0 }", "tests pytest passed"),
        ("pytest =0 { pytest inner =1 mypy =1 git commit -m x =0 }", "tests pytest passed"),
        ("sh ci.sh =0 { pytest =1 }", "tests pytest failed"),
        ("python3 mutate.py =0 { pytest =1 }", "tests pytest failed excused"),
    ]);
}

#[test]
fn a_run_that_was_stopped_did_not_fail() {
    expect(&[
        ("pytest =kill", "tests pytest interrupted"),
        ("timeout -s INT 5 pytest =124 { pytest =2 }", "tests pytest interrupted"),
        ("npm test =143 { sh -c x =kill }", "tests npm interrupted"),
        ("make test =2 { pytest =kill }", "tests make interrupted"),
        ("head =0 pytest =1", "tests pytest interrupted"),
        ("pytest =1 head =0", "tests pytest failed"),
        ("pytest =1 { server =kill }", "tests pytest failed"),
    ]);
}

#[test]
fn a_reset_takes_commits_back() {
    let fates = |after: &str| {
        let mut scenario = Scenario::after("");
        scenario.begin("1", "c", "");
        for (process, id) in [(2, "aaaa11"), (3, "bbbb22")] {
            scenario.start(&["git", "commit"], &[]);
            let (process, id, subject) = (ProcessId(process), id.into(), String::new());
            scenario.facts.push(Fact::Commit(facts::Commit { process, id, branch: None, subject }));
            scenario.exit(0);
        }
        let recording = scenario.commands(after).exit(0).recording();
        let fate = |it: &Commit| it.undone.map_or("kept".into(), |it| format!("{:?}", it.1));
        recording.outcomes().commits.iter().map(fate).collect::<Vec<_>>().join(" ")
    };
    for (after, wanted) in [
        ("git reset --soft HEAD~1 =0", "kept Yes"),
        ("git reset --hard @^^ =0", "Yes Yes"),
        ("git reset aaaa =0", "kept Yes"),
        (
            "git reset --hard =0 git reset HEAD =0 git reset a.py =0 git reset HEAD~ -- a =0 git reset HEAD~ =128",
            "kept kept",
        ),
        ("git reset --hard origin/main =0", "Perhaps Perhaps"),
        ("git reset HEAD~ =0 git reset ORIG_HEAD =0", "Perhaps Perhaps"),
        ("git switch other =0 git reset --hard HEAD~ =0", "Perhaps Perhaps"),
        ("git stash =0 { git reset --hard HEAD~ =0 }", "kept kept"),
        ("git commit --amend =0", "kept Yes kept"),
    ] {
        assert_eq!(fates(after), wanted, "{after}");
    }
}
