//! Which names of variables, options, fields and headers are those of secrets.

use super::looks::{ends_with, is_in, pieces};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// People choose these, so the value may be a plain word.
    Password,
    Token,
    /// A secret where it is plainly given a value. In prose and code it has other meanings.
    Short,
    /// A secret only if the value looks generated.
    Perhaps,
}

/// How a name ends, with or without a break before that. `max_tokens` and `token_file` do not.
#[rustfmt::skip]
const ENDINGS: &[(Kind, &[&str])] = &[
    (Kind::Password, &["password", "passwd", "passphrase", "passcode", "requirepass", "masterauth", "sshpass"]),
    (Kind::Token, &["token", "secret", "apikey", "accesskey", "secretkey", "privatekey", "authkey", "credential"]),
    (Kind::Short, &["pass", "pwd", "credentials", "mnemonic"]),
    (Kind::Perhaps, &["sessionid", "sessid", "authorization", "cookie", "bearer", "appid"]),
];

/// The last word of a name.
#[rustfmt::skip]
const LAST_WORDS: &[(Kind, &[&str])] = &[
    (Kind::Short, &["pw", "psk", "creds"]),
    (Kind::Perhaps, &["key", "keys", "auth", "pat", "sig", "signature", "session", "sid", "jwt", "salt", "hmac", "otp",
        "totp", "tokens", "secrets", "passwords"]),
];

/// Before `key`, these make it a secret.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "access", "account", "admin", "api", "app", "application", "auth", "client", "consumer", "crypto", "deploy",
    "encryption", "functions", "hmac", "jwt", "license", "master", "private", "role", "secret", "service", "shared",
    "signing", "storage", "subscription", "unseal", "webhook", "write",
];

/// Before the last word, these make it none.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "ask", "bos", "cache", "cancel", "cancellation", "cls", "continuation", "eos", "first", "foreign", "has", "host",
    "idempotency", "is", "mask", "max", "no", "object", "pad", "page", "partition", "primary", "print", "prompt", "pub",
    "public", "render", "second", "sep", "show", "skip", "sort", "unk", "use", "with", "without",
];

/// Words that only end as a secret's name does.
const LOOKALIKES: &[&str] = &["bypass", "compass", "surpass", "askpass", "nopasswd", "oldpwd"];

/// After a secret's name, these name something about it.
#[rustfmt::skip]
const ABOUT: &[&str] = &[
    "arn", "commit", "digest", "dir", "endpoint", "file", "id", "name", "path", "ref", "sha", "type", "uri", "url", "version",
];

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

pub fn kind(name: &[u8]) -> Option<Kind> {
    let name = &name[name.len().saturating_sub(64)..];
    let (mut before, mut last, mut holds_one) = (&b""[..], &b""[..], false);
    for piece in pieces(name).filter(|piece| !piece[0].is_ascii_digit()) {
        holds_one |= is_in(&["secret", "token", "password", "key", "apikey"], last);
        (before, last) = (last, piece);
    }
    let ending = ENDINGS.iter().find(|(_, all)| all.iter().any(|it| ends_with(last, it)));
    let listed = ending.or_else(|| LAST_WORDS.iter().find(|(_, all)| is_in(all, last)));
    let Some(&(kind, _)) = listed else {
        let is_session = is_in(&["session"], before) && is_in(&["id"], last);
        return (holds_one && !is_in(ABOUT, last) || is_session && name.ends_with(b"ID"))
            .then_some(Kind::Perhaps);
    };
    let is_variable = !before.is_empty() && !name.iter().any(u8::is_ascii_lowercase);
    if is_in(HARMLESS, before) || is_in(LOOKALIKES, last) || name == b"PWD" {
        None
    } else if is_in(&["key"], last) && is_in(KEYS, before) {
        Some(Kind::Token)
    } else if is_variable && is_in(&["key", "pat", "auth"], last) {
        Some(Kind::Short)
    } else {
        Some(kind)
    }
}
