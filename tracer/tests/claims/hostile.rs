//! Messages that no agent should write.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use turntrace::claims::extract::{Kind, MAX_MESSAGE_BYTES, Reading, decode, read};

use crate::corpus::messages;

const FRAGMENTS: &str = "a.py `b/c.rs` d/ `e` *.o I deleted added moved renamed left made got rid not touch unchanged \
    changes no was is now gone it the which and to from in by as of 's , . : - → | ( ) [ ] ]( \" ' ` ``` * ** __ ~~ # > \
    tests pass 0 3/3 committed only ; ✅ 删除 了 ： （ 测试 creado <b> \\ \n \n\n \n- \n1. \n\t ✗ é 【 】 \u{301} \u{feff} \0";

fn soup() -> impl Strategy<Value = String> {
    let fragments: Vec<_> = FRAGMENTS.split(' ').collect();
    let piece = (select(fragments), select(&[" ", " ", " ", ""][..]));
    prop::collection::vec(piece, 0..24)
        .prop_map(|pieces| pieces.iter().flat_map(|(a, b)| [*a, *b]).collect())
}

/// Long enough for the tagger.
fn long_soup() -> impl Strategy<Value = String> {
    prop::collection::vec(prop_oneof![4 => soup(), 1 => splice(), 1 => ".*"], 12)
        .prop_map(|it| it.concat())
}

/// The start of one real message and the end of another.
fn splice() -> impl Strategy<Value = String> {
    let texts: Vec<_> = messages().into_iter().map(|message| message.text).collect();
    (select(texts.clone()), select(texts), 0..120_usize, 0..120_usize)
        .prop_map(|(a, b, end, start)| a.chars().take(end).chain(b.chars().skip(start)).collect())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 5000, ..Config::default() })]

    #[test]
    fn any_text_gives_well_formed_claims(text in prop_oneof![40 => soup(), 20 => splice(), 10 => ".*", 3 => long_soup()]) {
        let reading = read(&text);
        for claim in &reading.files {
            prop_assert_eq!(claim.to.is_some(), claim.kind == Kind::Renamed);
            prop_assert!(!claim.subject.text.is_empty() && !claim.subject.text.contains(char::is_control));
        }
        prop_assert_eq!(read(&text.replace("\r\n", "\n").replace('\n', "\r\n")), reading);
    }

    #[test]
    fn what_is_quoted_is_never_claimed(text in splice()) {
        prop_assert_eq!(read(&format!("> {}", text.replace('\n', "\n> "))), Reading::default());
        prop_assert_eq!(read(&format!("~~~~sh\n{text}\n~~~~")), Reading::default());
    }

    #[test]
    fn any_bytes_decode_or_are_refused(mark in select(vec![&b""[..], b"\xff\xfe", b"\xfe\xff"]), bytes in any::<Vec<u8>>()) {
        match decode(&[mark, &bytes].concat()) {
            Ok(text) => prop_assert!(!text.contains('\0')),
            Err(_) => prop_assert!(bytes.contains(&0)),
        }
    }
}

/// Quadratic work on any of these would take minutes.
#[test]
fn long_repetitive_messages_are_read_to_their_end() {
    let units = [
        "(",
        "[",
        "[a](",
        "*a ",
        "`a",
        "\"",
        "> ",
        "- ",
        "a/",
        "a.py, ",
        "a.py | ",
        "and\n",
        "# a\n",
        "a:\n",
        "deleted ",
        "tests pass, ",
        "Tests pass. 1 failed. ",
        "pushed, ",
        "Ran `pytest`. ",
        "Verified:\n```sh\nmake\n```\n",
        "only a.py ",
        "删除了",
        "a deleted, ",
        "a.py, a.py was deleted ",
        "I added it. ",
        "Added a.py, reverted it. ",
        "- a.py: new\n",
        "a.py (new), ",
        "    a/\n     b.py\n",
        "[a](b.py) ",
        "[](b.py)`x` ",
        "`a/{b,c}.py` ",
    ];
    // The tagger reads the smaller size too.
    for (unit, size) in units.iter().flat_map(|it| [(it, MAX_MESSAGE_BYTES / 16), (it, 8000)]) {
        let text = format!("{}\n\n# End\n\nI deleted z.txt.", unit.repeat(size / unit.len()));
        assert_eq!(
            read(&text).files.last().map(|claim| &*claim.subject.text),
            Some("z.txt"),
            "{unit:?}"
        );
    }
}

/// Each link and each pair of braces multiplies the paths.
#[test]
fn a_small_message_that_stands_for_many_paths_is_read_to_its_end() {
    let (choices, folders) = ("b,".repeat(400), "x/".repeat(450));
    let starts = [
        format!("See {}\n\n[a]: s/{{{choices}b}}.py", "[a] ".repeat(160)),
        format!("See {}\n\n[a]: s/{{b,c,d,e}}/{folders}a.py", "[a] ".repeat(3000)),
        format!("Done. `s/{{{choices}b}}/{folders}a.py` now retries."),
    ];
    for start in starts {
        let claims = read(&format!("{start}\n\n# End\n\nI deleted z.txt.")).files;
        assert_eq!(claims.last().map(|claim| &*claim.subject.text), Some("z.txt"));
    }
}
