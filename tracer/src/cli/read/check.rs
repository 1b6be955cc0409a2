//! `turntrace check`.

use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use bstr::BString;
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches};

use super::output;
use super::source::{ScopeArgs, current_folder};
use crate::claims::extract::{MAX_MESSAGE_BYTES, decode};
use crate::claims::glob::Glob;
use crate::claims::{Answer, Bench, Claim, Kind, Mention, Voice};
use crate::error::{self, hinted};
use crate::journal::store::Store;
use crate::paths::join;
use crate::receipt::Scope;
use crate::render::{json, terminal};
use crate::whereabouts::backing::{self, Backing};
use crate::whereabouts::note_survivors;

const MESSAGE: &str = "Claims in a message";

#[derive(clap::Args)]
#[command(after_help = "A folder stands for all that is under it. Exits 0 when every claim is \
    confirmed, 1 when any is contradicted, and 3 when the rest cannot be told.")]
pub struct Check {
    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Those in the agent's recorded words, each turn's against that turn
    #[arg(long, help_heading = MESSAGE)]
    said: bool,

    /// Those in this file, or with `-` on standard input
    #[arg(long, value_name = "FILE", conflicts_with = "said", help_heading = MESSAGE)]
    text: Option<PathBuf>,

    #[command(flatten)]
    claims: Flags,

    #[command(flatten)]
    scope: ScopeArgs,
}

impl Check {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        if self.claims.0.is_empty() && !self.said && self.text.is_none() {
            let hint = "Give one, such as `--deleted FILE`, or `--said` for the agent's own. \
                `turntrace check --help` lists them.";
            return Err(hinted("there is no claim to check", hint));
        }
        let (claims, text) = (self.claims.read()?, self.text.as_deref().map(message).transpose()?);
        let (source, scope) = self.scope.open(store)?;
        source.with_bench(|bench| self.answer(bench, scope, claims, text.as_deref()))
    }

    fn answer(
        &self,
        bench: Bench,
        scope: Scope,
        claims: Vec<(Claim, Option<Glob>)>,
        text: Option<&str>,
    ) -> Result<ExitCode> {
        let recording = bench.recording;
        let mut verdicts =
            if claims.is_empty() { Vec::new() } else { bench.judge(scope, claims)? };
        let mut reviews = match text {
            Some(text) => bench.review(&[(scope, text)])?,
            None if self.said => bench.review_turns(&scope.turns(&recording.timeline))?,
            None => Vec::new(),
        };
        let all = verdicts.iter_mut().chain(reviews.iter_mut().flat_map(|it| &mut it.verdicts));
        note_survivors(bench, all, &current_folder().unwrap_or_default());
        let (silent, cut) = (self.said && reviews.is_empty(), reviews.iter().any(|it| it.cut));

        let printed = if self.json {
            let mut answer = json::verdicts::Verdicts::new(recording, scope, &verdicts);
            if self.said || text.is_some() {
                answer.add(recording, &reviews);
            }
            answer.said = self.said.then_some(match (silent, cut) {
                (true, _) => "not_recorded",
                (false, true) => "cut",
                (false, false) => "recorded",
            });
            output::json(&answer)
        } else {
            let unclaimed = || reviews.iter().flat_map(|review| &review.unclaimed);
            let (minor, lost) =
                (backing::minor(bench, unclaimed()), backing::lost(bench, unclaimed()));
            let backing = Backing { minor, lost };
            let layout = &output::layout();
            let mut out = terminal::verdicts(recording, scope, &verdicts, layout);
            out += &terminal::reviews(recording, &reviews, &backing, self.said, layout);
            if silent {
                out += "The agent's words were not recorded here. Pass them with --text FILE, \
                    or record them with `turntrace mark say`.\n";
            }
            output::text(&out)
        };
        // The status is the verdict, whether or not anyone reads the words.
        printed.or_else(|error| if error::is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
        let all = || verdicts.iter().chain(reviews.iter().flat_map(|review| &review.verdicts));
        let any = |answer| all().any(|verdict| verdict.finding.answer == answer);
        Ok(ExitCode::from(
            match (any(Answer::Contradicted), any(Answer::Unknown) || silent || cut) {
                (true, _) => 1,
                (false, true) => 3,
                (false, false) => 0,
            },
        ))
    }
}

fn message(file: &Path) -> Result<String> {
    let (is_input, mut bytes) = (file == Path::new("-"), Vec::new());
    let limit = MAX_MESSAGE_BYTES as u64 + 1;
    let read = match is_input {
        true => std::io::stdin().take(limit).read_to_end(&mut bytes),
        false => std::fs::File::open(file).and_then(|it| it.take(limit).read_to_end(&mut bytes)),
    };
    read.with_context(|| format!("cannot read the message in {}", file.display()))?;
    let text = decode(&bytes)?;
    if text.trim().is_empty() {
        let _ = writeln!(std::io::stderr(), "turntrace: warning: the message is empty");
    }
    Ok(text)
}

/// A path from the caller's folder, with its dots and links as they were written.
pub fn absolute(written: &OsStr) -> Result<BString> {
    let written = written.as_bytes();
    Ok(if written.starts_with(b"/") { written.into() } else { join(&current_folder()?, written) })
}

/// Takes any word but an empty one.
pub fn filled() -> impl TypedValueParser<Value = OsString> {
    OsStringValueParser::new().try_map(|word| match word.is_empty() {
        true => Err("it is empty"),
        false => Ok(word),
    })
}

impl Flags {
    fn read(&self) -> Result<Vec<(Claim, Option<Glob>)>> {
        let mention = |written: &OsString| -> Result<Mention> {
            Ok(Mention { written: written.as_bytes().into(), paths: vec![absolute(written)?] })
        };
        let mut claims: Vec<(Claim, _)> = Vec::new();
        for &(kind, ref words) in &self.0 {
            let first = words.first().context("a claim has no subject")?;
            let (subject, to) = (mention(first)?, words.get(1).map(mention).transpose()?);
            // All the folders make up one claim.
            let is_gate = |it: &&mut (Claim, _)| kind == Kind::OnlyUnder && it.0.kind == kind;
            if let Some((gate, _)) = claims.iter_mut().find(is_gate) {
                gate.subject.written.extend([b", ", first.as_bytes()].concat());
                gate.subject.paths.extend(subject.paths);
                continue;
            }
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
            claims.push((Claim { kind, subject, to, voice: Voice::Flag }, glob.transpose()?));
        }
        Ok(claims)
    }
}

/// The claim flags in the order that they were given, which the derive macro does not keep.
struct Flags(Vec<(Kind, Vec<OsString>)>);

const FLAGS: [(&str, Kind, &[&str], &str); 9] = [
    ("deleted", Kind::Deleted, &["PATH"], "It was removed, and the name is free"),
    ("created", Kind::Created, &["PATH"], "It is new"),
    ("modified", Kind::Modified, &["PATH"], "It was there before, and was written"),
    ("written", Kind::Written, &["PATH"], "It was created or modified"),
    ("renamed", Kind::Renamed, &["FROM", "TO"], "It was moved from one name to the other"),
    (
        "untouched",
        Kind::Untouched,
        &["PATH"],
        "It has no lasting change. Takes a glob, such as 'tests/**'",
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
