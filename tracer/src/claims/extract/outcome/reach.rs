//! Which parts of a sentence tell what happened.

use super::cue::{Cue, Part};
use crate::claims::extract::words::Words;

/// From one of these on, a sentence is about what is wanted, supposed or found by others.
static UNREAL: Words = Words::new(
    "acceptance according assume assuming claimed claims confirm could criteria ensure \
     expect goal i'd i'll if let let's likely may might must once please probably recommend \
     said says should suggest suppose sure try unless until verify wait want \
     whenever whether will wish would yesterday you'll",
);
/// As [`UNREAL`], except for a commit or a push, which are the agent's own.
static REMOTE: Words = Words::new("actions ci");
/// As [`UNREAL`], but only as far as the next clause.
static ASIDES: Words = Words::new(
    "ago before can earlier ensures ensuring expected get getting how initially keep make makes \
     making need needs next originally pipeline plan require required requirements requires todo verifies when \
     you you're",
);

/// The parts before the first that is not about what happened.
pub fn real_start(parts: &[Part]) -> &[Part] {
    &parts[..parts.iter().take_while(|part| !part.has(&UNREAL) && !digresses(part)).count()]
}

/// The clause that goes on after the digression at `index`, as in "…a guard that retries, and all
/// tests pass".
pub fn resumed(parts: &[Part], index: usize) -> &[Part] {
    let opens = |at: &usize| match &*parts[*at].joint {
        "and" => {
            parts[*at].after_comma
                || matches!(
                    parts[*at].word(0),
                    "all" | "committed" | "everything" | "pushed" | "successfully"
                )
        }
        ":" => parts[at - 1].cues.len() > 3 || parts[*at].word(0) == "all",
        _ => false,
    };
    let start = (index + 1..parts.len()).filter(opens).find(|at| !digresses(&parts[*at]));
    let start = start.filter(|at| {
        let is_git = matches!(parts[*at].word(0), "committed" | "pushed");
        !parts[..*at].iter().any(|part| part.has(&UNREAL) || part.has(&REMOTE) && !is_git)
    });
    start.map_or(&[], |at| real_start(&parts[at..]))
}

/// Whether a sentence or a heading opens with another agent, whose work may not have been recorded.
pub fn is_hearsay(parts: &[Part]) -> bool {
    static AGENTS: Words =
        Words::new("reviewer reviewers sub-agent sub-agents subagent subagents teammate teammates");
    /// These name parts of programs as well, so they need a number or a verb of telling.
    static ROLES: Words = Words::new("agent agents claude codex copilot gemini worker workers");
    static TELLS: Words = Words::new("confirmed confirms found has ran reported reports verified");
    let Some(part) = parts.first() else { return false };
    (0..part.cues.len().min(4)).any(|at| {
        let (word, next) = (part.word(at).trim_end_matches("'s"), part.word(at + 1));
        let role = word.trim_end_matches(|it: char| it.is_ascii_digit()).trim_end_matches('-');
        let is_numbered = role != word || matches!(part.cues.get(at + 1), Some(Cue::Count(_)));
        AGENTS.has(role) && !next.starts_with("test")
            || ROLES.has(role) && (is_numbered || TELLS.has(next))
    })
}

fn digresses(part: &Part) -> bool {
    (0..part.cues.len()).any(|at| match (part.word(at), part.word(at + 1)) {
        ("before", next) if next.starts_with("commit") || next.starts_with("push") => false,
        ("after", _) if at == 0 => ["pass", "passes", "succeeds"].iter().any(|it| part.says(it)),
        ("that", _) => {
            !matches!(
                part.word(at.wrapping_sub(1)),
                "after" | "checked" | "confirmed" | "during" | "for" | "in" | "of" | "verified"
            ) && at > 0
        }
        (word, _) => ASIDES.has(word) || REMOTE.has(word),
    })
}
