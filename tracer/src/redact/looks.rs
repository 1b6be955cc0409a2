//! What a value looks like: a generated string, words, a path, or a stand-in for a secret.

use bstr::ByteSlice;

/// A value is judged by this many bytes at most.
pub const JUDGED: usize = 128;

/// Words that stand where a secret might, in settings, source code and prose.
#[rustfmt::skip]
const PLAIN: &[&str] = &[
    "true", "false", "yes", "no", "on", "off", "none", "null", "nil", "undefined", "auto", "0", "1", "empty",
    "required", "optional", "unset", "missing", "invalid", "hidden", "include", "omit", "same-origin",
    "str", "string", "bytes", "int", "bool", "boolean", "text", "any", "read", "write", "inherit", "stdin",
    "an", "and", "or", "the", "to", "is", "as", "in", "for", "from", "with", "if", "of", "was", "when",
    "flag", "option", "argument", "parameter", "header", "value", "instead", "token", "auth",
];

/// How the names of algorithms and types start, which have digits as passwords do.
#[rustfmt::skip]
const TERMS: &[&str] = &[
    "aes", "argon2", "base32", "base58", "base64", "blake", "chacha", "ed25519", "es256", "hmac", "hs256", "http",
    "int32", "int64", "md5", "oauth", "pbkdf2", "pkcs", "rfc", "rs256", "rsa", "sha", "test", "uint", "utf", "uuid", "x509",
];

#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "asc", "c", "cc", "cfg", "conf", "cpp", "crt", "cs", "css", "csv", "der", "env", "go", "gpg", "h", "html", "ini",
    "java", "jks", "js", "json", "jsx", "key", "kt", "lock", "log", "md", "p12", "pem", "pfx", "php", "pub", "py",
    "rb", "rs", "sh", "sql", "toml", "ts", "tsx", "txt", "xml", "yaml", "yml",
];

/// Whatever the letter case.
pub fn is_in(table: &[&str], word: &[u8]) -> bool {
    table.iter().any(|entry| entry.as_bytes().eq_ignore_ascii_case(word))
}

pub fn ends_with(word: &[u8], end: &str) -> bool {
    let start = word.len().checked_sub(end.len());
    start.is_some_and(|start| word[start..].eq_ignore_ascii_case(end.as_bytes()))
}

pub fn starts_with(word: &[u8], start: &str) -> bool {
    word.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
}

/// How many bytes at the start of `text` pass the test.
pub fn run(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|byte| test(**byte)).count()
}

/// The words and numbers in a name: `getHTTPToken_2` has get, HTTP, Token and 2.
pub fn pieces(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        rest = &rest[run(rest, |it| !it.is_ascii_alphanumeric())..];
        let capitals = run(rest, |it| it.is_ascii_uppercase());
        let small = run(&rest[capitals..], |it| it.is_ascii_lowercase());
        let length = match (capitals, small) {
            (0, 0) => run(rest, |it| it.is_ascii_digit()),
            (2.., 1..) => capitals - 1,
            _ => capitals + small,
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        (length > 0).then_some(piece)
    })
}

fn could_be_a_word(piece: &[u8]) -> bool {
    const SHORT: &[&str] = &[
        "as", "at", "by", "db", "id", "if", "in", "is", "it", "js", "my", "no", "of", "on", "or",
        "to", "up", "cfg", "ctx", "jwt", "src", "str", "ssh", "ssl", "tls", "http", "html", "xml",
    ];
    let between_vowels = || piece.split(|it| b"aeiouyAEIOUY".contains(it));
    let is_unspeakable =
        |pair: &[u8]| b"jqvzJQVZ".contains(&pair[0]) && !b"aeiouyzslAEIOUYZSL".contains(&pair[1]);
    (3..=16).contains(&piece.len())
        && !piece.windows(2).any(is_unspeakable)
        && between_vowels().count() > 1
        && between_vowels().all(|consonants| consonants.len() < 5)
        || is_in(SHORT, piece)
}

fn judged(value: &[u8]) -> &[u8] {
    &value[..value.len().min(JUDGED)]
}

/// Words alone, or a name made of them.
pub fn is_words(value: &[u8]) -> bool {
    let value = judged(value);
    value.iter().all(|it| it.is_ascii_alphabetic() || b"_-. '".contains(it) || !it.is_ascii())
        && pieces(value).all(could_be_a_word)
}

/// Whether a machine seems to have made it up: a long stretch has short pieces, or many that are no words.
pub fn is_random(value: &[u8]) -> bool {
    let value = judged(value);
    let is_noise = |stretch: &[u8]| {
        let (mut count, mut odd, mut noise) = (0, 0, 0);
        for piece in pieces(stretch) {
            count += 1;
            if !could_be_a_word(piece) {
                (odd, noise) = (odd + 1, noise + piece.len());
            }
        }
        let length: usize = pieces(stretch).map(<[u8]>::len).sum();
        odd >= 2 && length < 3 * count || 2 * noise > length
    };
    let stretches = value.split(|it| !it.is_ascii_alphanumeric());
    let longest = stretches.max_by_key(|it| it.len()).unwrap_or_default();
    let has_many_odd = || pieces(longest).filter(|it| !could_be_a_word(it)).count() >= 4;
    longest.len() >= 8
        && !value.contains(&b' ')
        && (is_noise(value) || longest.len() >= 12 && (is_noise(longest) || has_many_odd()))
}

pub fn is_path(value: &[u8]) -> bool {
    let is_rooted = ["./", "../", "~/", "file:", "env:", "fd:", "op://"];
    let name = value.rsplit_once_str(".").filter(|(stem, _)| !stem.contains(&b' '));
    is_rooted.iter().any(|start| value.starts_with(start.as_bytes()))
        || name.is_some_and(|(_, extension)| is_in(EXTENSIONS, extension))
        // Base64 has slashes too.
        || value.starts_with(b"/") && (value.contains(&b'.') || !is_random(value))
}

/// Whether it is a value at all, and not a variable, a template, a mask or the name of a file.
pub fn is_literal(value: &[u8]) -> bool {
    let stands_in = match value {
        [] | [b'$', b'{' | b'(', ..] | [b'{', b'{', ..] | [b'#', b'{', ..] | [b'%', b'(', ..] => {
            true
        }
        [b'$', rest @ ..] => !is_random(rest) || rest.contains(&b'_'),
        [b'{', .., b'}'] | [b'<', .., b'>'] | [b'[', .., b']'] | [b'%', .., b'%'] => true,
        [b'%', b's', ..] | [b'%', _] | [b'{' | b'['] => true,
        _ => value.iter().all(|it| b"*xX.".contains(it)) || value.starts_with(b"[redacted]"),
    };
    !stands_in
        && value.iter().any(|it| !it.is_ascii_punctuation() && !it.is_ascii_whitespace())
        && !is_in(PLAIN, value.strip_suffix(b",").or(value.strip_suffix(b".")).unwrap_or(value))
        && !is_path(value)
}

/// Whether it could be a password that someone chose, and is unlike words, code and test names.
pub fn is_unlike_words(value: &[u8]) -> bool {
    let is_code = || {
        judged(value).find_byteset(b"/.:( ").is_some()
            || TERMS.iter().any(|term| starts_with(value, term))
            // As in "32-byte".
            || value.get(run(value, |it| it.is_ascii_digit())) == Some(&b'-')
    };
    let is_odd = |it: &u8| it.is_ascii_digit() || b"!@#$%^+".contains(it);
    let is_mixed = || !value.contains(&b'_') && pieces(judged(value)).count() > 2;
    value.len() >= 6
        && !is_words(value)
        && (is_random(value) || (value.iter().any(is_odd) || is_mixed()) && !is_code())
}
