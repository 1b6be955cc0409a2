//! Seeded histories of several calls and an outside editor, against copies of the tree.

use std::collections::BTreeSet;

use fastrand::Rng;
use turntrace_tests::{Project, finish};

use crate::undo_rig::{Story, Tree, tree};

const CALLS: usize = 5;
const FILES: [&str; 8] = ["a", "b", "c", "e", "d/a", "d/b", "f/a", "f/b"];

/// Some of these fail, as they would for an agent.
fn command(rng: &mut Rng) -> String {
    let [a, b] = [(); 2].map(|()| rng.choice(FILES).unwrap());
    let (line, word) = (rng.u8(1..20), rng.u32(..));
    match rng.u8(..16) {
        0..4 => format!("[ -L {a} ] || sed -i '{line}s/^[0-9].*/{word}/' {a}"),
        4 | 5 => format!("[ -L {a} ] || echo {word} >> {a}"),
        6 => format!("rm {a}"),
        7 | 8 => format!("mv -T {a} {b}"),
        9 => format!("[ -L {a} ] || chmod {} {a}", rng.choice(["755", "644"]).unwrap()),
        10 => format!("ln -sfT nowhere{word} {a}"),
        11 => format!("printf '\\0{word}' > tmp; mv -T tmp {a}"),
        12 => rng.choice(["mv -T d f", "mv -T f d"]).unwrap().into(),
        13 => format!("mkdir -p {}", rng.choice(["d", "f"]).unwrap()),
        14 => format!("rm -r {}", rng.choice(["d", "f"]).unwrap()),
        _ => format!("[ -L {a} ] || : > {a}"),
    }
}

/// The person only ever changes the number at the end of a line of their own.
fn persons_lines(tree: &Tree) -> BTreeSet<&str> {
    tree.values().flat_map(|it| it.1.split("\\n")).filter(|it| it.starts_with("person")).collect()
}

fn without_the_person(mut tree: Tree) -> Tree {
    for (_, holds) in tree.values_mut() {
        let lines: Vec<_> = holds.split("\\n").map(|it| it.split('=').next().unwrap()).collect();
        *holds = lines.join("\\n");
    }
    tree
}

/// Git knows no folders.
fn files(mut tree: Tree) -> Tree {
    tree.retain(|_, (mode, _)| *mode & 0o170_000 != 0o040_000);
    tree
}

/// The copy called `copy` with the scope's patch applied, unless the patch is declared incomplete.
fn patched(project: &Project, copy: &str, scope: &str) -> Option<Tree> {
    let diff =
        finish(project.command("sh").args(["-c", &format!("turntrace diff {scope} > ../patch")]));
    project.sh(&format!(
        "rm -rf ../trial; cp -a ../{copy} ../trial; cd ../trial; git apply --allow-empty ../patch"
    ));
    let trial = files(tree(&project.top().join("trial")));
    let start = tree(&project.top().join(copy));
    assert!(
        persons_lines(&trial).is_subset(&persons_lines(&start)),
        "a person's line is in the patch"
    );
    (diff.status.code() != Some(3)).then(|| diff.succeeds()).map(|_| trial)
}

/// Gives whether the whole patch was known, and whether all could be undone at once.
fn history(seed: u64, has_person: bool) -> [bool; 2] {
    println!("seed {seed}");
    let (project, rng, mut story) = (Project::new(), &mut Rng::with_seed(seed), Story::default());
    project.sh("mkdir d; for f in a b c d/a d/b; do (seq 20; printf '%s\\n' - - \"person $f=0\" - -) > $f; done");
    for call in 0..CALLS {
        let commands: Vec<_> = (0..rng.usize(1..5)).map(|_| command(rng)).collect();
        // Only in files that the agent has changed, so that the whole patch starts from the first tree.
        let edit = |file| {
            format!(
                "grep -qs ^person {file} && ! cmp -s {file} ../before0/{file} && sed -i 's/=.*/={call}/' {file}\n"
            )
        };
        let files = FILES.into_iter().filter(|_| has_person && call > 0 && rng.bool());
        let edit: String = files.map(edit).collect();
        println!("{edit}{commands:?}");
        story = story.person(&format!("{edit}cp -a . ../before{call}"));
        story = story
            .call(&format!("c{call}"), &commands.join("\n"))
            .person(&format!("cp -a . ../after{call}"));
    }
    story.record(&project);
    let copy = |name: &str| tree(&project.top().join(name));
    for call in 0..CALLS {
        let trial = patched(&project, &format!("before{call}"), &format!("--call c{call}"));
        assert_eq!(trial, Some(files(copy(&format!("after{call}")))), "call {call}");
    }
    let (first, last) = (copy("before0"), tree(&project.root));
    let whole = patched(&project, "before0", "").map(without_the_person);
    assert!(
        whole.as_ref().is_none_or(|it| *it == without_the_person(files(last.clone()))),
        "{whole:#?}"
    );

    let undo = project.turntrace("undo --yes --json");
    println!("{}", undo.json()["conflicts"]);
    let now = tree(&project.root);
    if undo.status.success() {
        assert!(persons_lines(&now).is_superset(&persons_lines(&last)), "{now:#?}");
        assert_eq!(without_the_person(now), without_the_person(first));
        assert!(project.json("undo --yes")["recording"].is_null());
        if let Some(id) = undo.json()["recording"].as_str() {
            project.turntrace(&format!("undo --yes --recording {id}")).succeeds();
        }
    }
    assert_eq!(tree(&project.root), last, "{undo:?}");
    for call in (0..CALLS).rev().filter(|_| !has_person) {
        project.turntrace(&format!("undo --yes --call c{call}")).succeeds();
        assert_eq!(tree(&project.root), copy(&format!("before{call}")), "call {call}");
    }
    [whole.is_some(), undo.status.success()]
}

#[test]
fn alone_every_patch_is_known_and_all_can_be_undone() {
    for seed in 0..8 {
        assert_eq!(history(seed, false), [true; 2]);
    }
}

#[test]
fn beside_a_person_each_answer_is_right_or_refused() {
    let outcomes: Vec<_> = (100..112).map(|seed| history(seed, true)).collect();
    // Many have a file that was renamed over another and then edited, which is a conflict.
    for aspect in 0..2 {
        assert!(outcomes.iter().filter(|it| it[aspect]).count() >= 6, "{outcomes:?}");
    }
}
