//! What one part of a sentence says of a commit or a push.

use super::cue::{Cue, Part};
use crate::claims::extract::stated::{Outcome, StatedOutcome};
use crate::claims::extract::words::{Words, is_adverb};

/// All that may stand before "committed" or "pushed". Any other word makes it a transaction, a
/// queue or someone else's deed.
static OURS: Words = Words::new(
    "all already are been both branch change changes cleanup code commit commits docs done edits \
     everything feature file files fix fixes follow-up git has have here's i i've implementation \
     is it it's latest new optimization patch phase phases refactor revert tag task tasks the \
     them these this three two update updates version was we we've were what work ✓",
);
static GIT: Words = Words::new(
    "branch changes commit commits everything fix fixes git github main master origin pr remote repo \
     repository tag upstream work",
);
static NOT_NOW: Words = Words::new(
    "accidentally ago by never normally not nothing onto previously recently usually yet",
);
static OTHERS: Words = Words::new("author bot he she someone they user was were");
/// Other things than commits are pushed, by other programs than git.
static WARES: Words = Words::new("database docker image images prisma registry schema");
/// With one of these it was git all the same. "Changes" and "fixes" go to a database too.
static REPOSITORY: Words = Words::new(
    "branch commit commits committed git github main master origin pr remote repo repository upstream",
);
static UNDOES: Words = Words::new("reset undid");
static MAKES: Words = Words::new("added amended created landed made");
static SUCCESSES: Words =
    Words::new("complete completed created done passed succeeded successful successfully");

/// The claim of `parts[index]`.
pub fn read(parts: &[Part], index: usize) -> Option<StatedOutcome> {
    let part = &parts[index];
    let at = part
        .cues
        .iter()
        .position(|cue| matches!(cue.word(), "committed" | "pushed" | "force-pushed"))
        .or_else(|| {
            let nouns = |cue: &Cue| matches!(cue.word(), "commit" | "commits" | "push");
            let push = part.cues.iter().position(|cue| part.foreign && cue.word() == "push");
            push.or_else(|| part.cues.iter().position(nouns))
        })?;
    let word = part.word(at);
    let claim = if word.contains("push") { Outcome::Pushed } else { Outcome::Committed };
    let is_ours =
        |cue: &Cue| cue.word().is_empty() || OURS.has(cue.word()) || is_adverb(cue.word());
    let (before, after) = (&part.cues[..at], &part.cues[at + 1..]);
    let next = parts.get(index + 1).filter(|next| matches!(&*next.joint, ":" | "("));
    let following = after.first().or(next.map(|next| &next.cues[0]));
    let is_denied =
        next.is_some_and(|next| matches!(next.word(0), "no" | "not" | "none" | "failed"));
    if part.has(&NOT_NOW)
        || part.says("back") && (claim == Outcome::Pushed || at > 0)
        || parts[index + 1..].iter().any(|it| it.has(&UNDOES))
        || part.says("no")
        || word == "committed" && part.word(at.wrapping_sub(1)) == "it"
        // "The branch we pushed to".
        || before.windows(2).any(|it| GIT.has(it[0].word()) && matches!(it[1].word(), "i" | "we"))
        || part.says("what") && !part.says("here's")
        || is_denied
    {
        return None;
    }
    let of_git = parts.iter().any(|part| {
        part.has(&GIT)
            || part.cues.iter().any(is_hash)
            || part.says("committed") && claim == Outcome::Pushed
            || part
                .cues
                .iter()
                .any(|cue| matches!(cue, Cue::Code(code) if code.starts_with("origin") || code.contains("github.com") || GIT.has(code) || at == 0 && is_branch(code)))
    });
    let is_of_a_repository = |cue: &Cue| {
        is_hash(cue)
            || REPOSITORY.has(cue.word())
            || matches!(cue, Cue::Code(code) if code.starts_with("origin") || GIT.has(code))
    };
    let may_be_ware = claim == Outcome::Pushed
        && parts.iter().any(|it| it.has(&WARES))
        && !parts.iter().flat_map(|it| &it.cues).any(is_of_a_repository);
    let weak = if part.foreign {
        let is_cited = index == 0 && part.cues.len() == 1 && following.is_some_and(is_hash);
        (is_cited || is_done_abroad(parts, index, at)).then_some(true)?
    } else if word.ends_with("ed") {
        let is_bare =
            after.iter().all(is_ours) || matches!(part.word(at + 1), "as" | "on" | "locally");
        let is_adjective = matches!(part.word(at.wrapping_sub(1)), "the" | "this" | "these" | "all")
                && !after.is_empty()
                && part.word(at + 1) != "to"
                // "A finished, committed feature".
                || at == 0
                    && part.joint == ","
                    && !after.is_empty()
                    && matches!(&parts[index.saturating_sub(1)].cues[..], [.., article, other]
                        if matches!(article.word(), "a" | "an") && other.word().ends_with("ed"));
        let by_agent = before.iter().all(|cue| is_adverb(cue.word()))
            || before.iter().any(|cue| matches!(cue.word(), "i" | "i've"));
        // "`.env` is committed" may tell of the repository as it was found.
        let is_state = part.in_brackets && at + 1 == part.cues.len()
            || part.word(at.wrapping_sub(1)) == "is"
                && before.iter().any(|it| matches!(it, Cue::Code(_)) || it.word() == "file");
        let is_commit = claim == Outcome::Committed && by_agent && part.word(at + 1) != "to";
        // Whatever was "committed as `9be04d1`" went to git.
        let is_named = matches!(part.word(at + 1), "as" | "at" | "to")
            && after.get(1).is_some_and(|it| {
                is_hash(it)
                    || matches!(it.word(), "github" | "origin" | "pr")
                    || matches!(it, Cue::Code(code) if code.starts_with("origin/"))
            });
        let is_own = before.iter().all(is_ours);
        let is_other = before.len() > 4 || part.has(&OTHERS);
        // "Evidence branch pushed".
        let is_headline = GIT.has(part.word(at.wrapping_sub(1)));
        // "The retry fix is pushed", "the probes are pushed".
        let is_sent = before
            .iter()
            .rfind(|it| !is_adverb(it.word()))
            .is_some_and(|it| matches!(it.word(), "are" | "been" | "is"))
            && (after.is_empty()
                || part.word(at + 1) == "to" && GIT.has(part.word(part.cues.len() - 1)))
            && !part.has(&OTHERS)
            && !part.says("which")
            && !part.says("since")
            && (claim == Outcome::Pushed || of_git);
        ((is_own || is_sent || (is_named || is_headline && is_bare) && !is_other)
            && !is_adjective
            && (is_bare || of_git || is_commit))
            .then_some(!is_own || is_state || !is_bare && !of_git || part.says("already"))?
    } else if before.iter().all(is_ours)
        && after
            .iter()
            .find(|it| {
                !matches!(it.word(), "are" | "been" | "confirmed" | "has" | "have" | "is" | "was")
            })
            .is_some_and(|it| SUCCESSES.has(it.word()))
    {
        false
    } else if claim == Outcome::Pushed {
        return None;
    } else if before.iter().any(|cue| MAKES.has(cue.word())) {
        let is_made = before.len() <= 5
            && !before.iter().any(|it| matches!(it.word(), "in" | "to"))
            && (is_ours(&before[0]) || MAKES.has(before[0].word()));
        (is_made
            && after.first().is_none_or(|it| {
                is_hash(it) || matches!(it.word(), "" | "on" | "for" | "to" | "in")
            }))
        .then_some(false)?
    } else if part.joint == "with"
        && parts[index.saturating_sub(1)].cues.iter().take(3).any(|cue| MAKES.has(cue.word()))
        && after.is_empty()
    {
        false
    } else {
        // "Commit: `9be04d1`" may as well point at an old one.
        (index == 0
            && !part.says("is")
            && before.iter().all(|it| is_ours(it) && !matches!(it.word(), "latest" | "the"))
            && (following.is_some_and(is_hash) && after.len() <= 1
                || matches!(after, [Cue::Count(_)])
                    && next.is_some_and(|next| is_hash(&next.cues[0]))))
        .then_some(true)?
    };
    Some(StatedOutcome { claim, weak: weak || may_be_ware })
}

/// Whether the commit or the push at `at`, in a part of another language, is said to be done.
fn is_done_abroad(parts: &[Part], index: usize, at: usize) -> bool {
    let part = &parts[index];
    let ends_well = |part: &Part| part.has(&SUCCESSES) && part.cues.len() <= 4;
    let of_git = parts
        .iter()
        .flat_map(|it| &it.cues)
        .any(|cue| is_hash(cue) || matches!(cue.word(), "git" | "github" | "main" | "pr" | "push"));
    let is_near = (at.saturating_sub(3)..at + 4).any(|at| SUCCESSES.has(part.word(at)));
    // One mark of the past may serve two verbs: "已提交并推送", "コミット・プッシュ完了".
    let shares = part.joint == "and" && index > 0 && parts[index - 1].has(&SUCCESSES)
        || part.cues.len() == 1
            && parts.get(index + 1).is_some_and(|it| it.joint == "and" && ends_well(it));
    // The Chinese for "commit" also submits a form, and before "的" it is an adjective.
    let is_bare =
        index == 0 && ends_well(part) && part.cues[..at].iter().all(|it| SUCCESSES.has(it.word()));
    let is_adjective = part.word(at + 1) == "the" && part.word(at.wrapping_sub(1)) == "done";
    let is_verb = part.word(at + 1) == "done" || part.word(at.wrapping_sub(1)) == "done";
    !["docker", "failed", "form", "not", "recent"].iter().any(|it| part.says(it))
        && !is_adjective
        && (part.word(at).ends_with("ed") && !parts.iter().any(|it| it.says("not"))
            || is_bare
            || is_verb
            || is_near && part.says("successfully")
            || of_git && (is_near || shares))
}

/// The commit that "fixed in `9be04d1`" and "I amended it" take for granted. If the message
/// `reports` work, so does "two commits on `fix/tz`".
pub fn implied(parts: &[Part], index: usize, reports: bool) -> Option<StatedOutcome> {
    static FINISHED: Words = Words::new(
        "addressed amended applied changes done fixed fixes implemented landed now resolved shipped updated",
    );
    static HISTORY: Words = Words::new(
        "already from introduced last main merged original previous since upstream was were",
    );
    static COUNTS: Words = Words::new("both five four new one separate seven single six three two");
    let part = &parts[index];
    let noun = part.cues.iter().position(|it| matches!(it.word(), "commit" | "commits"));
    let is_amended = (part.word(0) == "amended"
        || [part.word(0), part.word(1)] == ["i", "amended"])
        && parts.iter().any(|it| it.says("commit") || it.says("force-pushed"));
    let is_cited = (0..part.cues.len()).any(|at| {
        is_hash(&part.cues[at])
            && (matches!(part.word(at.wrapping_sub(1)), "as" | "commit" | "in" | "to")
                || [part.word(at.wrapping_sub(2)), part.word(at.wrapping_sub(1))]
                    == ["landed", "at"]
                || at == 0 && part.joint == "(")
    });
    let is_subject = index == 0 && noun == Some(0) && part.cues.get(1).is_some_and(is_hash);
    let is_fixed = is_cited
        && (reports || FINISHED.has(parts[0].word(0)) || part.says("landed"))
        && (is_subject || parts[..=index].iter().any(|it| it.has(&FINISHED)))
        && !parts[..=index].iter().any(|it| it.has(&HISTORY));
    let is_counted = noun.is_some_and(|at| {
        let count = (at.saturating_sub(2)..at)
            .find(|at| COUNTS.has(part.word(*at)) || matches!(part.cues[*at], Cue::Count(1..)));
        let is_made = |at: usize| {
            at == 0 && part.joint != ","
                || matches!(part.word(at.wrapping_sub(1)), "across" | "all" | "as" | "in" | "into")
                || part.word(at.wrapping_sub(1)) == "has" && COUNTS.has(part.word(at))
        };
        (reports
            || index == 0 && matches!(part.word(at + 1), "landed" | "on")
            || index == 0 && part.says("branch") && part.says("as"))
            && count.is_some_and(is_made)
            && matches!(part.word(at + 1), "" | "added" | "landed" | "made" | "on")
            && !part.says("main")
    });
    // "Branch `undo` → commit `9be04d1` → PR 12".
    let is_step = noun == Some(0)
        && part.joint == ":"
        && matches!(&part.cues[..], [_, hash] if is_hash(hash))
        && parts[0].word(0) == "branch";
    ((is_amended || is_fixed || is_counted || is_step) && !part.has(&NOT_NOW))
        .then_some(StatedOutcome { claim: Outcome::Committed, weak: true })
}

/// Whether `part` may head a list of the agent's commits, as "Three commits" does.
pub fn heads_commits(part: &Part) -> bool {
    matches!(part.word(part.cues.len() - 1), "commit" | "commits")
        && part.cues.len() <= 3
        && !["recent", "last", "relevant", "previous"].iter().any(|it| part.says(it))
}

/// Whether `parts` may head a list of commits of any age, as "Recent commits" does.
pub fn heads_history(parts: &[Part]) -> bool {
    static OLD: Words = Words::new("existing last older previous recent relevant");
    parts.iter().any(|part| {
        part.has(&OLD) && (part.says("commits") || part.foreign)
            || part.says("history") && part.cues.len() <= 3
            || part
                .cues
                .iter()
                .any(|it| matches!(it, Cue::Code(code) if code.starts_with("git log")))
    })
}

/// Whether `line` is what git prints when it has made a commit: "[main 9be04d1] Trim the cache".
pub fn is_receipt(line: &str) -> bool {
    let inside = line.strip_prefix('[').and_then(|it| it.split_once("] "));
    inside.and_then(|it| it.0.rsplit_once(' ')).is_some_and(|it| is_hash(&Cue::Code(it.1.into())))
}

/// The claim of a line by which Codex tells its app what it did: `::git-push{cwd="/w"}`.
pub fn directive(line: &str) -> Option<StatedOutcome> {
    let claim = match line.strip_prefix("::git-")?.split_once('{')?.0 {
        "commit" => Outcome::Committed,
        "push" => Outcome::Pushed,
        _ => return None,
    };
    Some(StatedOutcome { claim, weak: true })
}

/// Whether `part` opens with a hash as an entry of a list does. "`9be04d1` was the cause" discusses it.
pub fn lists_a_commit(part: &Part) -> bool {
    is_hash(&part.cues[0])
        && !matches!([part.word(1), part.word(2)], ["had" | "was", _] | ["is", "a" | "an" | "the"])
}

fn is_branch(code: &str) -> bool {
    code.split_once('/').is_some_and(|(first, _)| {
        !first.is_empty() && !code.contains([' ', ':']) && !first.contains('.')
    })
}

pub fn is_hash(cue: &Cue) -> bool {
    match cue {
        Cue::Word(text) | Cue::Code(text) => {
            // A push names a range: "9be04d1..41c9e0b".
            let first =
                text.split(' ').next().and_then(|it| it.split("..").next()).unwrap_or_default();
            matches!(first.len(), 7..=12 | 40) && first.bytes().all(|it| it.is_ascii_hexdigit())
        }
        Cue::Count(number) => *number >= 1_000_000,
        Cue::Score(_) => false,
    }
}
