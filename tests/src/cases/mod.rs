//! Small stories that share one recording, because starting the probe is slow under emulation.
//!
//! Each case is a call of its own in a folder of its own, and is judged with every witness.

mod batch;
mod judge;

pub use batch::{check_cases, check_many_cases};
pub use judge::Outcome;

type Check = Box<dyn Fn(&Outcome)>;

#[derive(Default)]
pub struct Case {
    name: String,
    below: String,
    given: String,
    when: String,
    changes: Option<Vec<String>>,
    failures: Vec<String>,
    events: Vec<String>,
    claims: Vec<(String, String)>,
    checks: Vec<Check>,
    may_be_uncertain: bool,
    needs_witness: bool,
    reaches_outside: bool,
    without_snapshots: bool,
}

impl Case {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Shell that fills the lower layer of an overlay.
    pub fn given_below(self, script: &str) -> Self {
        Self { below: script.into(), ..self }
    }

    /// Shell that runs before the recording. What it mounts is private to the test.
    pub fn given(self, script: &str) -> Self {
        Self { given: script.into(), ..self }
    }

    /// The shell of the call, in which every command must succeed.
    pub fn when(self, script: &str) -> Self {
        Self { when: script.into(), ..self }
    }

    /// All lasting changes, in any order: `created a`, `renamed b -> c`.
    pub fn changes<S: ToString>(self, changes: impl IntoIterator<Item = S>) -> Self {
        Self {
            changes: Some(changes.into_iter().map(|change| change.to_string()).collect()),
            ..self
        }
    }

    pub fn changes_nothing(self) -> Self {
        self.changes([""; 0])
    }

    /// One of the failed attempts: `unlink a EACCES`.
    pub fn fails(mut self, attempt: &str) -> Self {
        self.failures.push(attempt.into());
        self
    }

    /// One of the events that succeeded: `unlink a`.
    pub fn event(mut self, event: &str) -> Self {
        self.events.push(event.into());
        self
    }

    /// A claim such as `--deleted a`, and how its verdict and reason must start.
    pub fn claim(mut self, claim: &str, verdict: &str) -> Self {
        self.claims.push((claim.into(), verdict.into()));
        self
    }

    pub fn then(mut self, check: impl Fn(&Outcome) + 'static) -> Self {
        self.checks.push(Box::new(check));
        self
    }

    /// Even a real witness need not be sure of the changes, or of the verdicts.
    pub fn may_be_uncertain(self) -> Self {
        Self { may_be_uncertain: true, ..self }
    }

    /// Getting this wrong without a witness is a documented limit.
    pub fn needs_witness(self) -> Self {
        Self { needs_witness: true, ..self }
    }

    /// The call changes more than its own folder.
    pub fn reaches_outside(self) -> Self {
        Self { reaches_outside: true, ..self }
    }

    /// A snapshot cannot judge this case, as when one file shows in two places.
    pub fn without_snapshots(self) -> Self {
        Self { without_snapshots: true, ..self }
    }
}
