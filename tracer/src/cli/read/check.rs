//! `turntrace check`.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, ArgMatches};

use super::output;
use super::source::ScopeArgs;
use crate::claims::{Answer, Claim, Inquiry, Kind, Mention, Voice};
use crate::error::{self, hinted};
use crate::facts::Seq;
use crate::journal::store::Store;
use crate::render::{json, terminal};
use crate::stores::disk::Local;

#[derive(clap::Args)]
#[command(after_help = "A folder stands for all that is under it. Exits 0 when every claim is \
    confirmed, 1 when any is contradicted, and 3 when the rest cannot be told.")]
pub struct Check {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    claims: Flags,

    #[command(flatten)]
    scope: ScopeArgs,
}

impl Check {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        if self.claims.0.is_empty() {
            let hint = "Give one, such as `--deleted FILE`. `turntrace check --help` lists them.";
            return Err(hinted("there is no claim to check", hint));
        }
        let claims = self.claims.0.into_iter().map(claim).collect::<Result<_>>()?;
        let (source, scope) = self.scope.open(store)?;
        let recording = &source.recording;
        let disk = Local::new(&recording.header);
        let mut inquiry = Inquiry::new(recording, scope, claims, &disk);
        source.file_events(1..=Seq::MAX, |placed| inquiry.push(placed))?;
        let (verdicts, _) = inquiry.finish();

        let printed = match self.json {
            true => output::json(&json::verdicts::Verdicts::new(recording, scope, &verdicts)),
            false => {
                output::text(&terminal::verdicts(recording, scope, &verdicts, &output::layout()))
            }
        };
        // The status is the verdict, whether or not anyone reads the words.
        printed.or_else(|error| if error::is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
        let any = |answer| verdicts.iter().any(|verdict| verdict.finding.answer == answer);
        Ok(ExitCode::from(match (any(Answer::Contradicted), any(Answer::Unknown)) {
            (true, _) => 1,
            (false, true) => 3,
            (false, false) => 0,
        }))
    }
}

fn claim((kind, words): (Kind, Vec<OsString>)) -> Result<Claim> {
    let mention = |written: &OsString| -> Result<Mention> {
        let mut path = PathBuf::from(written);
        if path.is_relative() {
            path = std::env::current_dir().context("cannot tell the current folder")?.join(path);
        }
        let paths = vec![path.into_os_string().into_vec().into()];
        Ok(Mention { written: written.as_bytes().into(), paths })
    };
    let subject = mention(words.first().context("a claim has no subject")?)?;
    Ok(Claim { kind, subject, to: words.get(1).map(mention).transpose()?, voice: Voice::Flag })
}

/// The claim flags in the order that they were given, which the derive macro does not keep.
struct Flags(Vec<(Kind, Vec<OsString>)>);

const FLAGS: [(&str, Kind, &[&str], &str); 8] = [
    ("deleted", Kind::Deleted, &["PATH"], "It was removed, and the name is free"),
    ("created", Kind::Created, &["PATH"], "It is new"),
    ("modified", Kind::Modified, &["PATH"], "It was there before, and was written"),
    ("written", Kind::Written, &["PATH"], "It was created or modified"),
    ("renamed", Kind::Renamed, &["FROM", "TO"], "It was moved from one name to the other"),
    ("untouched", Kind::Untouched, &["PATH"], "It has no lasting change"),
    ("read", Kind::Read, &["PATH"], "It was opened for reading (record with --reads)"),
    ("ran", Kind::Ran, &["PROGRAM"], "It was started, with any arguments that follow its name"),
];

impl clap::Args for Flags {
    fn augment_args(command: clap::Command) -> clap::Command {
        use clap::builder::{OsStringValueParser, TypedValueParser};
        let filled = OsStringValueParser::new().try_map(|word| match word.is_empty() {
            true => Err("it is empty"),
            false => Ok(word),
        });
        command.args(FLAGS.map(|(flag, _, values, help)| {
            Arg::new(flag)
                .long(flag)
                .help(help)
                .help_heading("Claims (any number)")
                .value_names(values)
                .num_args(values.len())
                .value_parser(filled.clone())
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
