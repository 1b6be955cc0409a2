//! However a message is encoded or typeset, it makes the same claims.

use turntrace::claims::extract::{Kind, MAX_MESSAGE_BYTES, Name, Stated, decode, read};

use crate::corpus::{Label, found, messages};

/// The claims about files that can accuse.
fn extract(text: &str) -> Vec<Stated> {
    read(text).files.into_iter().filter(|claim| !claim.weak).collect()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn curly(text: &str) -> String {
    let mut previous = ' ';
    let curl = |character| {
        let opens = std::mem::replace(&mut previous, character).is_whitespace();
        match (character, opens) {
            ('"', true) => '“',
            ('"', false) => '”',
            ('\'', true) => '‘',
            ('\'', false) => '’',
            _ => character,
        }
    };
    text.chars().map(curl).collect()
}

#[test]
fn encodings_line_ends_and_quotes_change_nothing() {
    for message in messages() {
        let text = &message.text;
        let spellings = [
            text.replace('\n', "\r\n").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            format!("\u{feff}{text}\n\n").into_bytes(),
            text.replace(' ', "\u{a0}").into_bytes(),
            curly(text).into_bytes(),
            utf16(text, u16::to_le_bytes),
            utf16(&text.replace('\n', "\r\n"), u16::to_be_bytes),
        ];
        for (number, bytes) in spellings.iter().enumerate() {
            assert_eq!(read(&decode(bytes).unwrap()), read(text), "{number}: {text:?}");
        }
    }
}

/// Without its marks a name with a space, or a folder called `build`, cannot be told from words.
fn needs_marks(text: &str) -> bool {
    let is_plain_word = |name: &Name| name.folder && !text.contains(&format!("{}/`", name.text));
    let mut names =
        extract(text).into_iter().flat_map(|claim| [Some(claim.subject), claim.to]).flatten();
    names.any(|name| {
        name.text.contains(' ')
            || is_plain_word(&name)
            || name.text.ends_with(|c: char| c.is_ascii_digit())
    })
}

#[test]
fn markdown_changes_nothing() {
    let mut differing = Vec::new();
    for message in messages().iter().filter(|message| !needs_marks(&message.text)) {
        let lines = message.text.lines().map(|line| {
            let unmarked =
                if line.starts_with("```") { line.into() } else { line.replace('`', "") };
            unmarked.trim_start_matches('#').replace("**", "")
        });
        let plain = lines.collect::<Vec<_>>().join("\n");
        for plain in [plain.replace("\n- ", "\n• "), plain] {
            if found(&plain) != found(&message.text) {
                differing.push(format!("{plain:?}\n  {:?}", found(&plain)));
                break;
            }
        }
    }
    assert!(differing.is_empty(), "{}", differing.join("\n"));
}

#[test]
fn wrapping_a_paragraph_makes_no_new_claim() {
    for message in messages().iter().filter(|message| !message.text.contains('\n')) {
        let whole = read(&message.text).files.into_iter().map(Label::of).collect();
        for (space, _) in message.text.match_indices(' ').skip(1) {
            let wrapped = format!("{}\n{}", &message.text[..space], &message.text[space + 1..]);
            assert!(found(&wrapped).is_subset(&whole), "{wrapped:?}: {:?}", found(&wrapped));
        }
    }
}

#[test]
fn a_name_keeps_its_link_and_says_when_it_is_a_folder() {
    let claims = extract(
        "Moved [My b.rs:3](file:///x/a%20b.rs#L3) to `old/`. Deleted [c.rs](https://x.test/c.rs).",
    );
    let name = |text: &str, link: Option<&str>, folder| Name {
        text: text.into(),
        link: link.map(Into::into),
        folder,
    };
    assert_eq!(
        claims.iter().map(|claim| claim.kind).collect::<Vec<_>>(),
        [Kind::Renamed, Kind::Deleted]
    );
    assert_eq!(claims[0].subject, name("My b.rs", Some("/x/a b.rs"), false));
    assert_eq!(claims[0].to, Some(name("old", None, true)));
    assert_eq!(claims[1].subject, name("c.rs", None, false));
}

#[test]
fn what_is_too_large_or_not_text_is_refused() {
    assert!(decode(&vec![b'a'; MAX_MESSAGE_BYTES]).is_ok());
    let error = |bytes: &[u8]| decode(bytes).unwrap_err().to_string();
    assert_eq!(error(&vec![b'a'; MAX_MESSAGE_BYTES + 1]), "the message is larger than 1 MiB");
    assert_eq!(
        error(&utf16("no mark", u16::to_le_bytes)[2..]),
        "the message is not text: it holds NUL characters"
    );
}

#[test]
fn a_name_that_did_not_decode_is_not_claimed() {
    let claims = extract(&decode(b"Deleted `caf\xe9.txt`. Deleted `tea.txt`.").unwrap());
    assert_eq!(claims.iter().map(|claim| &*claim.subject.text).collect::<Vec<_>>(), ["tea.txt"]);
}

#[test]
fn bare_lines_are_read_like_bullets() {
    let bullets = "- Updated a.py\n- Deleted b.py\n- Added c.py";
    assert_eq!(found(bullets).len(), 3);
    assert_eq!(found(&bullets.replace("- ", "")), found(bullets));
}

#[test]
fn a_link_makes_a_path_of_a_name_without_an_extension() {
    let claims = read("Updated [release](/work/tasks/release).").files;
    let claims: Vec<_> = claims.iter().map(|it| (&*it.subject.text, it.weak)).collect();
    assert_eq!(claims, [("release", true)]);
    assert_eq!(read("Updated [release](https://x.test/release).").files, []);
}
