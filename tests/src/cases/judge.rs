//! Judges one case. With a real witness the receipt must be exact. With none it may admit doubt,
//! but what it states as certain must be right, and so must every verdict other than `unknown`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Case;
use super::batch::placed;
use crate::oracle::Snapshot;
use crate::receipt::{self, describe, exact_path, items, lasting, relative, text};
use crate::{Filesystem, Project, Receipt, Witness};

/// What became of one case.
pub struct Outcome<'a> {
    pub project: &'a Project,
    pub filesystem: Filesystem,
    pub witness: Witness,
    pub folder: PathBuf,
    pub call: &'a Value,
    /// The folder before and after.
    pub snapshots: Option<(Snapshot, Snapshot)>,
    pub(super) receipt: &'a Receipt,
    pub(super) verdicts: &'a [Value],
    pub(super) events: &'a dyn Fn() -> &'a Vec<Value>,
}

impl Case {
    fn story(&self) -> String {
        format!("    given {}\n    when {}", self.given, self.when)
    }
}

impl Outcome<'_> {
    /// The one change that has this path.
    #[track_caller]
    pub fn change(&self, path: &str) -> &Value {
        receipt::change_at(self.call, &self.folder.join(path))
    }

    /// The lasting changes in the case's folder, as `Case::changes` spells them.
    pub fn changes(&self) -> Vec<String> {
        receipt::describe_all(self.call, &self.folder)
    }

    pub fn events(&self) -> impl Iterator<Item = &Value> {
        (self.events)().iter().filter(|event| event["call"] == self.call["id"])
    }

    /// The verdict and reason for one of the case's claims.
    pub fn verdict(&self, claim: &str) -> String {
        self.whole_verdict(claim).map_or("missing".into(), receipt::describe_verdict)
    }

    /// The same with its note and its evidence.
    pub fn whole_verdict(&self, claim: &str) -> Option<&Value> {
        let words = placed(claim, &self.folder);
        let is_it = |it: &&Value| {
            it["claim"] == words[0].trim_start_matches('-') && it["subject"] == words[1]
        };
        self.verdicts.iter().find(is_it)
    }

    pub fn has_witness(&self) -> bool {
        self.witness != Witness::None
    }

    /// Whether there is no witness, and the call says that it is unsure of something.
    pub fn admits_doubt(&self) -> bool {
        let has_guess = items(&self.call["changes"]).iter().any(|change| change["certain"] != true);
        !self.has_witness() && (has_guess || self.call["complete"] != true)
    }

    pub(super) fn faults(&self, case: &Case) -> Vec<String> {
        let mut faults = self.change_faults(case);

        let failed: Vec<_> =
            items(&self.call["failed"]).iter().map(|it| self.describe_event(it)).collect();
        let missing = case.failures.iter().filter(|wanted| !failed.contains(wanted));
        faults.extend(missing.map(|wanted| format!("no {wanted:?} among the failures {failed:?}")));

        for wanted in &case.events {
            let events: Vec<_> = self.events().map(|event| self.describe_event(event)).collect();
            if !events.contains(wanted) {
                faults.push(format!("no {wanted:?} among the events {events:?}"));
            }
        }

        for (claim, wanted) in &case.claims {
            let got = self.verdict(claim);
            let may_not_know = case.may_be_uncertain || !self.has_witness();
            if !(got.starts_with(wanted) || may_not_know && got.starts_with("unknown")) {
                let whole = self.whole_verdict(claim).unwrap_or_default();
                faults.push(format!("{claim} is {got}, wanted {wanted}\n    {whole}"));
            }
        }

        let panics = case
            .checks
            .iter()
            .filter_map(|check| catch_unwind(AssertUnwindSafe(|| check(self))).err());
        faults.extend(
            panics
                .map(|panic| panic.downcast_ref().cloned().unwrap_or("a check failed".to_owned())),
        );
        faults
    }

    fn describe_event(&self, event: &Value) -> String {
        let path =
            event["path"].is_string().then(|| relative(&exact_path(event, "path"), &self.folder));
        let words = [Some(text(&event["op"])), path.as_deref(), event["errno"].as_str()];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn change_faults(&self, case: &Case) -> Vec<String> {
        let Self { folder, call, .. } = self;
        let mut faults = Vec::new();
        let (got, overall) = (self.changes(), receipt::describe_all(self.receipt, folder));
        if got != overall {
            faults.push(format!("the call has {got:?}, the recording {overall:?}"));
        }

        let guesses = items(&call["changes"]).iter().filter(|change| change["certain"] != true);
        let guesses: Vec<_> = guesses.map(|change| describe(change, folder)).collect();
        if self.has_witness() && call["complete"] != true {
            faults.push(format!("the call is incomplete\n{}", case.story()));
        }
        if self.has_witness()
            && !(guesses.is_empty() || case.may_be_uncertain || case.reaches_outside)
        {
            faults.push(format!("uncertain: {guesses:?}"));
        }

        let strays = lasting(call, Path::new("/"))
            .filter(|change| !exact_path(change, "path").starts_with(folder));
        let strays = strays.filter(|change| self.has_witness() || change["certain"] == true);
        let strays: Vec<_> = strays.map(|change| describe(change, folder)).collect();
        if !(strays.is_empty() || case.reaches_outside) {
            faults.push(format!("outside its folder: {strays:?}"));
        }

        let admits_doubt = self.admits_doubt();
        if let Some(wanted) = &case.changes {
            let holds = if admits_doubt {
                got.iter().all(|got| {
                    guesses.contains(got) || wanted.iter().any(|wanted| self.fits(got, wanted))
                })
            } else {
                got.len() == wanted.len()
                    && wanted.iter().all(|wanted| got.iter().any(|got| self.fits(got, wanted)))
            };
            if !holds {
                faults.push(format!("got {got:?}, wanted {wanted:?}"));
                return faults;
            }
        }
        if let Some((before, after)) = self.snapshots.as_ref().filter(|_| !admits_doubt) {
            let wrong = before
                .disagreements(after, call)
                .join("; ")
                .replace(&format!("{}/", folder.display()), "");
            if !wrong.is_empty() {
                faults.push(format!("{wrong}\n{}\n    got {got:?}", case.story()));
            }
        }
        faults
    }

    /// `written` may stand for `created` or `modified` where no witness saw what a rename replaced.
    fn fits(&self, got: &str, wanted: &str) -> bool {
        let path = wanted.strip_prefix("created ").or(wanted.strip_prefix("modified "));
        got == wanted
            || !self.has_witness() && path.is_some() && got.strip_prefix("written ") == path
    }
}
