//! The claims that `check` is given: by flags, and in a message.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches};

use crate::claims::extract::{MAX_MESSAGE_BYTES, decode};
use crate::claims::glob::Glob;
use crate::claims::{Claim, Kind, Mention, Voice};
use crate::error::hinted;
use crate::host::disk::{absolute, current_folder};

pub fn message(file: &Path) -> Result<String> {
    let (is_input, mut bytes) = (file == Path::new("-"), Vec::new());
    let limit = MAX_MESSAGE_BYTES as u64 + 1;
    let read = match is_input {
        true => std::io::stdin().take(limit).read_to_end(&mut bytes),
        false => std::fs::File::open(file).and_then(|it| it.take(limit).read_to_end(&mut bytes)),
    };
    read.with_context(|| format!("cannot read the message in {}", file.display()))?;
    let text = decode(&bytes)?;
    if text.trim().is_empty() {
        crate::console::tell("warning: the message is empty");
    }
    Ok(text)
}

pub fn glob(pattern: &str) -> Result<String> {
    anyhow::ensure!(!pattern.is_empty(), "it is empty");
    Glob::new(b"/", pattern).map(|_| pattern.into())
}

/// Takes any word but an empty one.
pub fn filled() -> impl TypedValueParser<Value = OsString> {
    OsStringValueParser::new().try_map(|word| match word.is_empty() {
        true => Err("it is empty"),
        false => Ok(word),
    })
}

impl Flags {
    pub fn read(&self) -> Result<Vec<(Claim, Option<Glob>)>> {
        let mention = |written: &OsString| -> Result<Mention> {
            Ok(Mention { written: written.as_bytes().into(), paths: vec![absolute(written)?] })
        };
        let mut claims: Vec<(Claim, _)> = Vec::new();
        for &(asked, ref words) in &self.0 {
            let (kind, compares) = match asked {
                Kind::Changed => (Kind::Written, true),
                Kind::Unchanged => (Kind::Untouched, true),
                kind => (kind, false),
            };
            let first = words.first().context("a claim has no subject")?;
            let (subject, to) = (mention(first)?, words.get(1).map(mention).transpose()?);
            let pattern = first.to_str().filter(|it| {
                kind == Kind::Untouched
                    && Glob::is_one(it.as_bytes())
                    && Path::new(it).symlink_metadata().is_err()
            });
            let glob = pattern.map(|pattern| {
                Glob::new(&current_folder()?, pattern).map_err(|error| {
                    hinted(
                        format!("{error:#}"),
                        "Put a backslash before a character that is part of the name.",
                    )
                })
            });
            claims.push((
                Claim { kind, subject, to, voice: Voice::Flag, compares },
                glob.transpose()?,
            ));
        }
        Ok(claims)
    }
}

/// The claim flags in the order that they were given, which the derive macro does not keep.
pub struct Flags(Vec<(Kind, Vec<OsString>)>);

const FLAGS: [(&str, Kind, &[&str], &str); 11] = [
    ("deleted", Kind::Deleted, &["PATH"], "It was removed, and the name is free"),
    ("created", Kind::Created, &["PATH"], "It is new"),
    ("modified", Kind::Modified, &["PATH"], "It was there before, and was written"),
    ("written", Kind::Written, &["PATH"], "It was created or modified"),
    ("changed", Kind::Changed, &["PATH"], "It was written, and holds other bytes than before"),
    ("renamed", Kind::Renamed, &["FROM", "TO"], "It was moved from one name to the other"),
    (
        "untouched",
        Kind::Untouched,
        &["PATH"],
        "It has no lasting change. Takes a glob, such as 'tests/**'",
    ),
    (
        "unchanged",
        Kind::Unchanged,
        &["PATH"],
        "Written or not, it has the same bytes, name, type and mode. Takes a glob",
    ),
    (
        "only-under",
        Kind::OnlyUnder,
        &["DIR"],
        "No call made a lasting change outside these folders",
    ),
    ("read", Kind::Read, &["PATH"], "It was opened for reading (record with --reads)"),
    ("ran", Kind::Ran, &["PROGRAM"], "It was started, with any arguments that follow its name"),
];

impl clap::Args for Flags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(FLAGS.map(|(flag, _, values, help)| {
            Arg::new(flag)
                .long(flag)
                .help(help)
                .help_heading("Claims (any number)")
                .value_names(values)
                .num_args(values.len())
                .value_parser(filled())
                .action(ArgAction::Append)
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Flags::augment_args(command)
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Flags, clap::Error> {
        let mut found = Vec::new();
        for (flag, kind, values, _) in FLAGS {
            let places = matches.indices_of(flag).into_iter().flatten().step_by(values.len());
            let uses = matches.get_occurrences::<OsString>(flag).into_iter().flatten();
            found.extend(places.zip(uses.map(|words| (kind, words.cloned().collect()))));
        }
        found.sort_by_key(|(place, _)| *place);
        Ok(Flags(found.into_iter().map(|(_, claim)| claim).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Flags::from_arg_matches(matches)?;
        Ok(())
    }
}
