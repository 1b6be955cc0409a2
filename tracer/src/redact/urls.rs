//! Secrets in addresses: before the host, and in the path of a webhook.

use std::ops::Range;

use bstr::ByteSlice;

use super::looks::{JUDGED, is_literal, is_random, run};

/// Whoever knows what follows one of these can post there.
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "hooks.slack.com/workflows/",
    "hooks.slack.com/triggers/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    ".webhook.office.com/webhookb2/",
    "outlook.office.com/webhook/",
    "hooks.zapier.com/hooks/catch/",
    "maker.ifttt.com/use/",
    "api.telegram.org/bot",
    "open.feishu.cn/open-apis/bot/v2/hook/",
    "api.netlify.com/build_hooks/",
    "api.vercel.com/v1/integrations/deploy/",
    "hc-ping.com/",
];

fn is_in_url(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !b"\"'`<>".contains(&byte)
}

/// What comes before the `@`, in a URL that goes on as `rest`.
fn user<'a>(rest: &'a [u8], authority: &'a [u8]) -> Option<&'a [u8]> {
    if let Some((user, _)) = authority.rsplit_once_str("@") {
        return Some(user);
    }
    // What is no port after a colon is a password, with a slash that should have been escaped.
    let (name, port) = authority.split_once_str(":")?;
    let near = &rest[..rest.len().min(JUDGED)];
    let is_port = name.starts_with(b"[") || port.iter().all(u8::is_ascii_digit);
    let is_password = !is_port && port[0].is_ascii_alphanumeric();
    near[..run(near, is_in_url)].split_once_str("@").map(|(user, _)| user).filter(|_| is_password)
}

pub fn find(text: &[u8], found: &mut Vec<Range<usize>>) {
    let mut hook_end = 0;
    for start in text.find_iter("://").map(|at| at + 3) {
        let authority = &text[start..start + run(&text[start..], |it| is_in_url(it) && it != b'/')];
        if let Some(user) = user(&text[start..], authority) {
            let (name, password) = user.split_once_str(":").unwrap_or((user, b""));
            if name.len() >= 16 && is_literal(name) && is_random(name) && !name.contains(&b'@') {
                found.push(start..start + name.len());
            }
            if is_literal(password) && !password.starts_with(b"$") {
                found.push(start + name.len() + 1..start + user.len());
            }
        }
        let path = |hook: &&str| {
            let at = (start + authority.len()).checked_sub(hook.find('/')?)?;
            text[at..].starts_with(hook.as_bytes()).then_some(at + hook.len())
        };
        if let Some(at) = WEBHOOKS.iter().find_map(path).filter(|at| *at >= hook_end) {
            hook_end =
                at + run(&text[at..], |it| it.is_ascii_alphanumeric() || b"/_-:@".contains(&it));
            found.extend(is_random(&text[at..hook_end]).then_some(at..hook_end));
        }
    }
    // Oracle's driver: `jdbc:oracle:thin:user/password@host`.
    for start in text.find_iter(":thin:").map(|at| at + 6) {
        let near = &text[start..text.len().min(start + JUDGED)];
        let user = near[..run(near, is_in_url)].split_once_str("@").map_or(&b""[..], |(it, _)| it);
        let password = user.split_once_str("/").map(|(_, it)| it).filter(|it| is_literal(it));
        found.extend(password.map(|it| start + user.len() - it.len()..start + user.len()));
    }
    // The MySQL driver of Go has no scheme: `user:password@tcp(host)`.
    for end in text.find_iter("@tcp(") {
        let length =
            text[..end].iter().rev().take_while(|it| is_in_url(**it) && **it != b'(').count();
        let password = text[end - length..end].rsplit_once_str(":").map(|(_, it)| it);
        found.extend(password.filter(|it| is_literal(it)).map(|it| end - it.len()..end));
    }
}
