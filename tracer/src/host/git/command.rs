//! Shell commands that are safe to show and to paste, whatever the names in them.

use bstr::ByteSlice;

/// `git ARGUMENTS -- NAME`, run in `folder` if one is given.
pub fn git(folder: Option<&[u8]>, arguments: &[&str], name: &[u8]) -> String {
    let mut words = vec!["git".to_owned()];
    if let Some(folder) = folder {
        words.extend(["-C".to_owned(), quote(folder)]);
    }
    if name.starts_with(b":") || name.find_byteset(b"*?[\\").is_some() {
        words.push("--literal-pathspecs".to_owned());
    }
    words.extend(arguments.iter().map(|argument| quote(argument.as_bytes())));
    let command = words.join(" ");
    if name.ends_with(b"\n") {
        // A command substitution would drop the newline.
        return format!("{} | xargs -0 {command} --", printf(&[name, b"\0"].concat()));
    }
    format!("{command} -- {}", if name.is_empty() { ".".to_owned() } else { quote(name) })
}

/// One word of shell.
pub fn quote(word: &[u8]) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./,+@:".contains(c);
    let is_visible = |c: char| c == ' ' || c.is_ascii_graphic() || c.is_alphanumeric();
    match word.to_str() {
        Ok(text) if text.trim_start_matches("--source=").chars().all(is_plain) => text.to_owned(),
        Ok(text) if text.chars().all(is_visible) => format!("'{}'", text.replace('\'', r"'\''")),
        // Only a folder can end in a newline here, and a slash after it keeps the newline.
        _ if word.ends_with(b"\n") => format!("\"$({})\"", printf(&[word, b"/"].concat())),
        _ => format!("\"$({})\"", printf(word)),
    }
}

/// A command that prints `bytes`. Unlike `$'…'`, it works in every POSIX shell.
fn printf(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"_./ ".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("\\{byte:03o}"),
    });
    format!("printf '{}'", escaped.collect::<String>())
}
