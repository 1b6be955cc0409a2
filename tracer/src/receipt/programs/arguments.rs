//! Parts a program's arguments into options and operands.

use bstr::{BString, ByteSlice};

use super::table::{Entry, Key, Trait};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Word<'a> {
    Option { name: BString, value: Option<&'a [u8]> },
    Operand(&'a [u8]),
}

impl<'a> Word<'a> {
    pub fn operand(&self) -> Option<&'a [u8]> {
        match self {
            Word::Operand(text) => Some(text),
            Word::Option { .. } => None,
        }
    }

    /// Whether it is one of the options that the entry lists under `key`.
    pub fn is(&self, entry: &Entry, key: Key) -> bool {
        let Word::Option { name, value } = self else { return false };
        entry.has(key, name)
            || value.is_some_and(|value| entry.has(key, &[name, &b"="[..], value].concat()))
    }
}

/// Each word, with how many arguments have been used up once it is read.
pub fn read<'a>(entry: &Entry, arguments: &'a [BString]) -> Vec<(Word<'a>, usize)> {
    const VALUED: [Key; 4] = [Key::Valued, Key::Module, Key::Selects, Key::Folder];
    const FLAGS: [Key; 5] = [Key::Idle, Key::Narrows, Key::Quiet, Key::Inline, Key::When];
    let is_in = |keys: &[Key], name: &[u8]| keys.iter().any(|&key| entry.has(key, name));
    let (mut words, mut at) = (Vec::new(), 0);
    while let Some(argument) = arguments.get(at) {
        at += 1;
        let mut options = Vec::new();
        match argument.as_slice() {
            // What follows may be for a program that it starts, and is read in the same way.
            b"--" => {}
            [b'-', b'-', ..] => options.push(split(argument)),
            [b'-', letters @ ..] if !letters.is_empty() => {
                let is_whole = is_in(&VALUED, argument) || is_in(&FLAGS, argument);
                if is_whole || !entry.does(Trait::Clusters) {
                    options.push(split(argument));
                } else {
                    for (index, &letter) in letters.iter().enumerate() {
                        let (name, rest) = ([b'-', letter], &letters[index + 1..]);
                        let ends =
                            is_in(&VALUED, &name) || is_in(&[Key::Attached, Key::Counted], &name);
                        options.push((name.into(), (ends && !rest.is_empty()).then_some(rest)));
                        if ends {
                            break;
                        }
                    }
                }
            }
            // A shell's `+e`, and the toolchain of `cargo +nightly`.
            [b'+', _, ..] if entry.does(Trait::Shell) || entry.does(Trait::Spawns) => {
                options.push((argument.clone(), None));
            }
            operand => words.push((Word::Operand(operand), at)),
        }
        if let Some((name, value @ None)) = options.last_mut()
            && let Some(next) = arguments.get(at)
            && (is_in(&VALUED, name) && !(next.starts_with(b"--") && next.len() > 2)
                || entry.has(Key::Counted, name) && next.iter().all(u8::is_ascii_digit))
        {
            (*value, at) = (Some(next.as_slice()), at + 1);
        }
        words.extend(options.into_iter().map(|(name, value)| (Word::Option { name, value }, at)));
    }
    words
}

fn split(option: &[u8]) -> (BString, Option<&[u8]>) {
    option.split_once_str("=").map_or((option.into(), None), |(name, it)| (name.into(), Some(it)))
}
