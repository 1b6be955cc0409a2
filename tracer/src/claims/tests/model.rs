//! Verdicts on random histories, against a model of the disk.

use proptest::prelude::*;

use super::*;

/// What is at and under a path: each file's identity, and what a change would alter.
fn contents(files: &Files, folder: &[u8]) -> Vec<(bstr::BString, usize, u64, u64)> {
    let describe = |(path, &index): (&bstr::BString, &usize)| {
        let node = files.nodes[index];
        let written = if node.kind == FileType::Dir { 0 } else { node.written };
        Some((within(path, folder)?.into(), index, written, node.mode))
    };
    files.paths.iter().filter_map(describe).collect()
}

proptest! {
    #![proptest_config(random::config(150))]

    #[test]
    fn no_verdict_is_belied_by_the_disk(
        setup in random::script(10),
        steps in [random::script(15), random::script(4), random::script(15)],
        lossy: bool,
        kernel in 0..3u8,
    ) {
        let plain = |script: &str| if kernel == 2 { script.replace("ln", "put") } else { script.into() };
        let mut scenario = random::scenario(&plain(&setup), kernel);
        let before = scenario.files.clone();
        scenario.begin("1", "c", "").run(&plain(&steps[0]));
        if lossy {
            scenario.lose(&plain(&steps[1]));
        }
        let after = scenario.run(&plain(&steps[2])).exit(0).files.clone();
        for name in random::PATHS {
            let answer = |claim: String| verdict(&scenario, "1", &claim, Voice::Flag, &after).finding.answer;
            let is = |verb: &str, wanted| answer(format!("{verb} {name}")) == wanted;
            let (was, now) = (contents(&before, &path(name)), contents(&after, &path(name)));
            let survives = was.first().is_some_and(|it| after.paths.values().any(|&index| index == it.1));
            let is_fresh = now.first().is_some_and(|it| it.1 >= before.nodes.len());
            let was_edited = was.first().zip(now.first()).is_some_and(|(a, b)| a.1 == b.1 && a.2 != b.2);

            prop_assert!(now.is_empty() || !is("deleted", Answer::Confirmed), "deleted {name}");
            // A file that took its place may have left with a folder above it.
            let stayed = |(above, index): (&BString, &usize)| {
                *above == path(name) || within(&path(name), above).is_none() || after.paths.get(above) == Some(index)
            };
            let went = !was.is_empty() && now.is_empty() && !survives && before.paths.iter().all(stayed);
            prop_assert!(!went || !is("deleted", Answer::Contradicted), "not deleted {name}");
            prop_assert!(!now.is_empty() || !is("created", Answer::Confirmed), "created {name}");
            prop_assert!(!(is_fresh && was.is_empty() && is("created", Answer::Contradicted)), "not created {name}");
            prop_assert!(!(is_fresh && is("written", Answer::Contradicted)), "not written {name}");
            prop_assert!(!(was_edited && is("modified", Answer::Contradicted)), "not modified {name}");
            prop_assert!(was == now || !is("untouched", Answer::Confirmed), "untouched {name}");
            for (to, &index) in after.paths.iter().filter(|(to, _)| **to != path(name)) {
                let to = within(to, PROJECT).unwrap_or_default();
                let moved = now.is_empty() && was.first().is_some_and(|it| it.1 == index);
                let only_name = before.paths.values().filter(|&&it| it == index).count() == 1
                    && after.paths.values().filter(|&&it| it == index).count() == 1;
                if moved && only_name {
                    let claim = format!("renamed {name} {}", join(PROJECT, to));
                    prop_assert!(answer(claim.clone()) != Answer::Contradicted, "not {claim}");
                }
            }
        }
    }
}
