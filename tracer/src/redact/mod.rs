//! Takes tokens, keys and passwords out of text before it is stored.
//!
//! A secret is known by its shape, or by the name that it is given. One with neither stays.

use std::borrow::Cow;
use std::sync::LazyLock;

use bstr::{BString, ByteSlice};
use regex::bytes::{Captures, Regex, RegexBuilder};

pub const REDACTED: &str = "[redacted]";

/// How the name of a secret ends. `max_tokens` and `--token-file` are no such names.
const NAME: &str = r"(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private|auth|license|account)[_-]?key|[a-z0-9]_(?:key|pass|pwd|pat|auth)|credentials?)";

/// A quoted string or a bare word, but not a shell expansion, which only names the secret.
const VALUE: &str =
    r#"(?:\\?"([^"$\n][^"\n]*?)\\?"|'([^'\n]+)'|([^\s"'`$;&|<>()\\=][^\s"'`;&|<>()\\]*))"#;

/// Each pattern's group, or the one of its groups that matched, is the secret. A pattern is only
/// compiled and run when the lowercase text holds one of its cues, which keeps plain commands cheap.
struct Rule {
    cues: &'static [&'static str],
    pattern: LazyLock<Regex>,
}

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .build()
        .expect("the patterns are constant, and tested")
}

const NAME_CUES: &[&str] =
    &["token", "secret", "pass", "key", "_pwd", "_pat", "_auth", "credential"];

static RULES: [Rule; 7] = [
    Rule {
        cues: &["private key"],
        pattern: LazyLock::new(|| {
            compile(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.+?)(?:-----END|\z)")
        }),
    },
    Rule {
        cues: &[
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "sk-",
            "k_live_",
            "k_test_",
            "xox",
            "akia",
            "asia",
            "aiza",
            "ya29.",
            "npm_",
            "pypi-",
            "hf_",
            "eyj",
        ],
        pattern: LazyLock::new(|| {
            compile(
                r"(?x)\b( gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{16,} | sk-[\w-]{20,}
                | [sr]k_(?:live|test)_\w{16,} | xox[abeprs]-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16}\b
                | AIza[\w-]{30,} | ya29\.[\w-]{20,} | npm_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{30,}
                | hf_[A-Za-z0-9]{30,} | eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]* )",
            )
        }),
    },
    Rule {
        cues: &["://"],
        pattern: LazyLock::new(|| compile(r#"://[^\s/:@"']*:([^\s/"'$][^\s/"']*)@"#)),
    },
    Rule {
        cues: &["authorization", "bearer", "cookie"],
        pattern: LazyLock::new(|| {
            compile(
                r#"(?ix) authorization["']?\s*[:=]\s*["']?(?:(?:bearer|basic|token|digest|apikey)\s+)?([^\s"'$\\]{7,})
                | \bbearer\s+([\w.~+/=-]{16,}) | \bcookie:\s*([^"'\n$][^"'\n]*)"#,
            )
        }),
    },
    Rule {
        cues: NAME_CUES,
        pattern: LazyLock::new(|| {
            // After a colon and a space, a plain word is more likely prose than a secret.
            let header = r#":\s*([\w.~+/=-]*[0-9][\w.~+/=-]{5,}|[\w.~+/=-]{5,}[0-9][\w.~+/=-]*|[\w~+=-]{20,})"#;
            let assigned = format!(
                r#"(?:={VALUE}|\\?["']?\s*[:=]\s*(?:\\?"([^"$\n][^"\n]*?)\\?"|'([^'\n]+)')|{header})"#
            );
            compile(&format!(r"(?i){NAME}{assigned}|(?:^|\s)--[\w-]*{NAME}[ \t]+(?:-|{VALUE})"))
        }),
    },
    Rule {
        cues: &["curl"],
        pattern: LazyLock::new(|| {
            compile(r#"\bcurl\b[^\n;|&]*?\s(?:-u\s*|--user[ =])["']?[^\s:"']*:([^\s"'$][^\s"']*)"#)
        }),
    },
    Rule {
        cues: &["mysql", "mariadb", "sshpass", "login"],
        pattern: LazyLock::new(|| {
            let spaced = r"(?:sshpass|(?:docker|podman) login)\b[^\n;|&]*?\s-p\s*";
            compile(&format!(r"\b(?:(?:mysql|mariadb)[\w-]*\s(?:[^\n;|&]*?\s)?-p|{spaced}){VALUE}"))
        }),
    },
];

/// Where the secrets in `text` are, in order and without overlaps.
fn secrets(text: &[u8]) -> Vec<std::ops::Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let secret = |found: Captures| Some(found.iter().skip(1).flatten().next()?.range());
    let mut found: Vec<_> = (RULES.iter())
        .filter(|rule| rule.cues.iter().any(|cue| lower.contains_str(cue)))
        .flat_map(|rule| rule.pattern.captures_iter(text).filter_map(secret))
        .collect();
    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

/// The part `within` of `text`, less the `secrets` that fall in it.
fn without(
    text: &[u8],
    secrets: &[std::ops::Range<usize>],
    within: std::ops::Range<usize>,
) -> Vec<u8> {
    let (mut clean, mut from) = (Vec::new(), within.start);
    let first = secrets.partition_point(|secret| secret.end <= within.start);
    for secret in secrets[first..].iter().take_while(|secret| secret.start < within.end) {
        clean.extend_from_slice(&text[from..secret.start.max(from)]);
        clean.extend_from_slice(REDACTED.as_bytes());
        from = secret.end.min(within.end);
    }
    clean.extend_from_slice(&text[from..within.end]);
    clean
}

pub fn bytes(text: &[u8]) -> Cow<'_, [u8]> {
    match secrets(text) {
        found if found.is_empty() => text.into(),
        found => without(text, &found, 0..text.len()).into(),
    }
}

pub fn text(text: &str) -> String {
    bytes(text.as_bytes()).to_str_lossy().into_owned()
}

/// Redacts a command line, in which one argument may say that the next is a secret.
pub fn argv<A: AsRef<[u8]>>(arguments: &[A]) -> Vec<BString> {
    let joined = bstr::join(" ", arguments.iter().map(AsRef::as_ref));
    let found = secrets(&joined);
    let (mut start, mut previous, mut clean) = (0, &b""[..], Vec::new());
    for argument in arguments.iter().map(AsRef::as_ref) {
        clean.push(match secret_to_the_end(previous, argument) {
            Some(from) => [&argument[..from], REDACTED.as_bytes()].concat().into(),
            None => without(&joined, &found, start..start + argument.len()).into(),
        });
        (start, previous) = (start + argument.len() + 1, argument);
    }
    clean
}

/// An argument is one word whatever it holds, so a named secret in it runs to its end. This gives
/// where such a secret starts.
fn secret_to_the_end(previous: &[u8], argument: &[u8]) -> Option<usize> {
    if previous.starts_with(b"--") && !argument.starts_with(b"-") && is_secret_name(previous) {
        return Some(0);
    }
    // In `sh -c 'TOKEN=x make'` the argument is a script, and the rest of it is no secret.
    let is_script = previous.len() <= 4 && previous.starts_with(b"-") && previous.ends_with(b"c");
    let (name, value) = argument.split_once_str("=")?;
    (!is_script && !value.is_empty() && is_secret_name(name)).then_some(name.len() + 1)
}

/// Whether a variable or an option of this name holds a secret.
pub fn is_secret_name(word: &[u8]) -> bool {
    static IS_NAME: LazyLock<Regex> = LazyLock::new(|| compile(&format!(r"(?i)\A[\w.-]*{NAME}\z")));
    let has_cue = |lower: Vec<u8>| NAME_CUES.iter().any(|cue| lower.contains_str(cue));
    word.len() <= 128 && has_cue(word.to_ascii_lowercase()) && IS_NAME.is_match(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_the_rest_stays() {
        let github = format!("ghp_{}", "a1".repeat(18));
        let cases = [
            (format!("git push https://{github}@host/x"), "git push https://[redacted]@host/x"),
            (
                "psql postgres://dev:p@ss:word@db/shop".into(),
                "psql postgres://dev:[redacted]@db/shop",
            ),
            (
                "curl -H 'Authorization: Basic ZGV2OnB3' x".into(),
                "curl -H 'Authorization: Basic [redacted]' x",
            ),
            ("curl -H 'X-Api-Key: 0123abcdef' x".into(), "curl -H 'X-Api-Key: [redacted]' x"),
            ("curl -s -u dev:hunter2 x".into(), "curl -s -u dev:[redacted] x"),
            (
                "export DB_PASSWORD='two words'; make".into(),
                "export DB_PASSWORD='[redacted]'; make",
            ),
            ("STRIPE_KEY=abc make".into(), "STRIPE_KEY=[redacted] make"),
            ("tool --api-key abc --verbose".into(), "tool --api-key [redacted] --verbose"),
            (
                "get 'https://h/?access_token=abc&x=1'".into(),
                "get 'https://h/?access_token=[redacted]&x=1'",
            ),
            (
                r#"{"password": "abc", "user": "dev"}"#.into(),
                r#"{"password": "[redacted]", "user": "dev"}"#,
            ),
            ("mysql -u dev -phunter2 shop".into(), "mysql -u dev -p[redacted] shop"),
            (
                "-----BEGIN RSA PRIVATE KEY-----\nMIIE".into(),
                "-----BEGIN RSA PRIVATE KEY-----[redacted]",
            ),
        ];
        for (given, wanted) in cases {
            assert_eq!(text(&given), wanted);
            assert_eq!(text(wanted), wanted, "redacting twice changes nothing");
        }
    }

    #[test]
    fn what_only_looks_like_a_secret_stays() {
        for plain in [
            "llm --max-tokens 100 --token-file /run/t --key sort",
            "TOKEN=$GITHUB_TOKEN curl -H \"Authorization: Bearer $TOKEN\" http://host:8080/a@b",
            "I fixed the token: removed `secret.py` and task-runner-configuration-file.md",
            "docker login --password-stdin; mkdir -p a; if token == 1",
        ] {
            assert_eq!(text(plain), plain);
        }
    }

    #[test]
    fn an_argument_is_redacted_whole() {
        assert_eq!(argv(&["x", "--password", "a b;c", "y"]), ["x", "--password", REDACTED, "y"]);
        assert_eq!(argv(&["env", "MY_SECRET=a b;c", "y"]), ["env", "MY_SECRET=[redacted]", "y"]);
        assert_eq!(argv(&["curl", "-u", "dev:pw", "y"]), ["curl", "-u", "dev:[redacted]", "y"]);
        assert_eq!(
            argv(&["sh", "-c", "TOKEN=a make all"]),
            ["sh", "-c", "TOKEN=[redacted] make all"]
        );
    }
}
