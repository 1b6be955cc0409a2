//! `diff`, with `git apply` as its judge.

use turntrace_tests::{Project, Terminal, call};

use crate::undo_rig::{Story, record, tree};

/// The lines that a patch adds and removes.
#[track_caller]
fn changed(project: &Project, words: &str) -> Vec<String> {
    let patch = project.turntrace(&format!("diff {words}")).succeeds().stdout;
    let is_change =
        |it: &&str| it.starts_with(['+', '-']) && !it.starts_with("+++") && !it.starts_with("---");
    patch.lines().filter(is_change).map(String::from).collect()
}

#[test]
fn git_applies_it_both_ways_without_a_repository() {
    let project = Project::new();
    project.sh(
        r"mkdir old; seq 30 > old/a; seq 9 > old/b; echo x > prog; chmod +x prog; ln -s prog link
        ln -s prog relink; printf 'a\r\nb' > dos; printf '\0a' > data; : > empty; echo f > becomes; echo s > same",
    );
    let before = tree(&project.root);
    record(
        &project,
        r#"mv old new; sed -i 5d new/a; rm prog link empty becomes relink; echo file > relink; printf '\r\n' >> dos
        printf '\0b' > data; chmod +x data; mkdir becomes; : > becomes/inner; sed -i s/z/y/ same
        printf 'caf\351\n' > "$(printf 'odd \t"\377\nname')""#,
    );
    let after = tree(&project.root);
    project.sh("turntrace diff > ../patch; git apply -R ../patch");
    assert_eq!(tree(&project.root), before);
    project.sh("git apply ../patch");
    assert_eq!(tree(&project.root), after);

    let stat = " {old => new}/a | 1 -\n {old => new}/b | 0\n 2 files changed, 0 insertions(+), 1 deletion(-)\n";
    assert_eq!(project.turntrace("diff --stat new").succeeds().stdout, stat);
    assert_eq!(project.sh("cd new; turntrace diff --stat ."), stat);
    assert!(!project.turntrace("diff").stdout.contains("same"));
}

#[test]
fn a_persons_lines_stay_out_also_through_a_rename() {
    let project = Project::new();
    project.sh("seq 30 > a");
    let story =
        Story::default().call("c1", "sed -i s/^2$/first/ a").person("sed -i s/^15$/person/ a");
    story.call("c2", "mv a b; sed -i s/^28$/second/ b").record(&project);
    assert_eq!(changed(&project, ""), ["-2", "+first", "-28", "+second"]);
    assert_eq!(changed(&project, "--call c2"), ["-28", "+second"]);
}

#[test]
fn what_cannot_be_given_is_named_and_the_rest_is_printed() {
    let project = Project::new();
    project.sh("seq 9 | tee tangled saved > fine; truncate -s 17M huge");
    let story = Story::default().call("c1", "sed -i s/2/agent/ tangled saved fine; echo >> huge");
    let story = story.person("sed -i s/agent/person/ tangled; echo person >> saved");
    story.call("c2", "sed -i.bak s/9/x/ saved; sed -i s/person/again/ tangled").record(&project);
    let shown = project.turntrace("diff").exits(3);
    for name in ["tangled", "huge", "saved.bak"] {
        assert!(shown.stderr.contains(&format!("left out {name}:")), "{shown:?}");
    }
    assert!(shown.stdout.contains("b/fine") && !shown.stdout.contains("person"), "{shown:?}");
    assert_eq!(changed(&project, "fine"), ["-2", "+agent"]);

    project.record(&call("c1", "echo more >> fine"));
    assert!(project.turntrace("diff").exits(3).stderr.contains("--contents"));
}

#[test]
fn git_caches_and_output_are_counted_unless_git_tracks_them() {
    let project = Project::new();
    project
        .sh("git init -q; mkdir dist; echo a > dist/kept.js; echo target > .gitignore; git add .");
    record(
        &project,
        "mkdir target __pycache__; echo x | tee target/o __pycache__/m.pyc > dist/kept.js; git add dist",
    );
    assert_eq!(changed(&project, ""), ["-a", "+x"]);
    let note = project.turntrace("diff").stderr;
    assert!(note.contains("in .git, 4 in caches and build output"), "{note}");
}

#[test]
fn a_terminal_gets_colours_and_a_pager_but_no_control_characters() {
    let project = Project::new();
    record(&project, r"printf 'a\033[2J\tb\n' > f");
    assert!(project.turntrace("diff").stdout.contains("+a\x1b[2J\tb\n"));
    let screen = |script| Terminal::start(&project, script).exits(0);
    let line = "\x1b[32m+a\\u{1b}[2J\tb\x1b[0m";
    assert!(
        screen("PAGER='sed \"s/^/paged /\"' turntrace diff").contains(&format!("paged {line}"))
    );
    assert!(screen("PAGER=no-such-pager turntrace diff").contains(line));
    assert!(!screen("NO_COLOR=1 PAGER=false turntrace diff --no-pager").contains('\x1b'));
}
