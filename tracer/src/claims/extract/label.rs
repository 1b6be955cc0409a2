//! What a heading, or the words before a colon, say about what follows.

use super::object::STILL;
use super::stated::Kind;
use super::token::{Token, any_among, paths, word_at};
use super::words::{
    DISTANCING, FILE_NOUNS, Form, NEGATIONS, PREPOSITIONS, UNIT_NOUNS, Verb, Words, is_past, verb,
};

pub static MODALS: Words = Words::new("can cannot could may might must shall should will would");
/// What stands under these has not happened.
static UNDONE: Words = Words::new(
    "--dry-run alternative alternatives attempted blocked candidates draft dry dry-run expected \
     failed follow-up follow-ups future hypothetical if intend intended need needed needs \
     options pending planned preview proposal propose proposed recommend recommendation \
     recommendations recommended remaining required reverted simulated skipped suggest suggested \
     suggestion suggestions todo tried unable",
);
/// What stands under these was done by someone else, or is being quoted.
static FOREIGN: Words = Words::new(
    "author blame changelog colleague commit commits example he history log logs output prints \
     reads reported reports said says she show showed shows someone teammate they user you your",
);
static SUMMARIES: Words = Words::new(
    "change changed changes changelist description did done edits implementation modifications \
     overview pr summary updates",
);
static CHANGES: Words = Words::new("change changed changes changelist edits modifications");
static FILLERS: Words = Words::new(
    "all also and been both done five following four has have i of one six successfully that the \
     them these three two was we were what",
);
static TESTING: Words = Words::new("build check checks ci lint suite test tests");

fn by_agent(label: &[Token]) -> bool {
    if label.iter().any(Token::is_foreign) && !any_among(label, &MODALS) {
        let is_done = label.iter().any(|token| token.word() == "done" || is_past(token.word()));
        return is_done && label.iter().any(|token| token.deed().is_some());
    }
    let doer = label.iter().position(|token| matches!(token.word(), "i" | "we"));
    let deed = doer.map_or(0, |doer| doer + 1);
    let deed = label[deed..]
        .iter()
        .find(|token| !matches!(token.word(), "have" | "also" | "just" | "then" | "successfully"));
    deed.is_some_and(|deed| {
        (is_past(deed.word())
            || doer.is_some()
                && deed.word() == "done"
                && !label.iter().any(|it| it.word() == "far"))
            && !deed.among(&UNDONE)
            && !matches!(
                deed.word(),
                "ran" | "found" | "noticed" | "reviewed" | "checked" | "looked" | "read"
            )
    })
}

/// Whether what follows `label` is a plan, a quotation, history or someone else's work.
pub fn disowns(label: &[Token]) -> bool {
    let says = |words: &[&str]| label.iter().any(|token| words.contains(&token.word()));
    let aside = label.iter().any(|token| matches!(token, Token::Aside(aside) if takes_back(aside)));
    if aside || any_among(label, &DISTANCING) || says(&["previous", "prior"]) && !by_agent(label) {
        return true;
    }
    if by_agent(label) {
        return says(&["would", "preview", "proposal", "if"])
            || matches!(label, [.., files, to, deed] if files.among(&FILE_NOUNS) && to.word() == "to" && verb(deed.word()).is_some())
            || label.len() == 2 && word_at(label, 0) == "revised" && says(&["plan"])
            || says(&["--dry-run", "dry-run", "dry"]) && !says(&["added"]);
    }
    // A plan that has a file, or was written, is a piece of work.
    let is_document = label.iter().flat_map(Token::unfolded).any(|it| it.path().is_some())
        || says(&["created", "saved", "written"]);
    let is_plan = (says(&["next"]) || says(&["plan"]) && !is_document)
        && !says(&["complete", "completed", "done"])
        || word_at(label, 0) == "to"
            && !says(&["i", "we", "recap", "sum", "summarise", "summarize"])
        || matches!(label, [what, changes] if what.word() == "what" && changes.word() == "changes")
        || label.windows(2).any(|pair| {
            pair[0].word() == "to"
                && (pair[1].word() == "be"
                    || pair[1].word() == "do"
                    || verb(pair[1].word()).is_some_and(|(_, form)| form == Form::Base))
        });
    let is_denied = label.len() <= 5
        && label.iter().any(|token| token.word() == "not")
        && listed_kind(label).is_none();
    let is_own =
        label.windows(2).any(|pair| pair[0].word() == "this" && pair[1].word() == "commit")
            || says(&["asked", "requested"])
            || label.windows(2).any(|pair| {
                matches!([pair[0].word(), pair[1].word()], ["for", "you"] | ["you", "have"])
                    && (pair[0].word() == "for" || word_at(label, 0) == "here")
            });
    // A long title may well be about logs or output; a short label or a sentence's end points at them.
    let edges = [label.first(), label.last(), label.get(label.len().wrapping_sub(2))];
    let is_foreign = edges.into_iter().flatten().any(|token| token.among(&FOREIGN))
        || says(&["you", "commit", "commits", "someone"]);
    let is_review = says(&["findings", "observations", "review"])
        && !label.iter().any(|token| is_past(token.word()))
        && !is_summary(label);
    is_plan
        || is_review
        || is_denied
        || any_among(label, &MODALS)
        || any_among(label, &UNDONE)
        || is_foreign && !is_own
}

/// Whether `tokens` speak of git's view of the work tree, which shows anyone's changes of any age.
pub fn speaks_of_status(tokens: &[Token]) -> bool {
    static STATUS: Words =
        Words::new("committing dirty staged uncommitted unstaged untracked worktree");
    let words: Vec<_> = tokens.iter().flat_map(Token::unfolded).map(Token::word).collect();
    words.iter().any(|word| STATUS.has(word))
        || words.windows(2).any(|pair| {
            matches!(
                pair,
                ["git", "status"]
                    | ["working", "copy" | "tree"]
                    | ["not" | "to" | "will", "commit"]
                    | ["be" | "not" | "yet", "committed"]
            )
        })
}

/// Whether `label` [`disowns`] only by a word that could as well name a part of the work.
/// `is_work` says that the words around it tell of that work.
pub fn may_name_a_part(label: &[Token], is_work: bool) -> bool {
    static PARTS: Words = Words::new(
        "author changelog commit commits example log logs options preview show shows user",
    );
    let rest: Vec<_> = label.iter().filter(|token| !token.among(&PARTS)).cloned().collect();
    match &rest[..] {
        [] => word_at(label, 0) == "commit",
        [files] if files.among(&FILE_NOUNS) => true,
        _ if rest.iter().any(|it| matches!(it.word(), "last" | "latest" | "recent")) => false,
        _ => is_work && !disowns(&rest),
    }
}

/// Whether a note says that the deed beside it is not, or no longer, done.
pub fn takes_back(note: &[Token]) -> bool {
    static TAKEN_BACK: Words =
        Words::new("dry dry-run failed pending planned proposed restored reverted simulated todo");
    let word = |index| word_at(note, index);
    note.len() <= 6
        && (any_among(note, &TAKEN_BACK)
            || note
                .windows(2)
                .any(|it| it[0].word() == "previous" && matches!(it[1].word(), "session" | "turn"))
            || any_among(note, &DISTANCING)
                && !matches!(word(0), "previously" | "originally" | "already" | "which"))
        || matches!(word(0), "since" | "then" | "later" | "now" | "and")
            && note
                .iter()
                .take(3)
                .any(|token| verb(token.word()) == Some((Verb::Remove, Form::Past)))
        || word(0) == "not" && matches!(word(1), "yet" | "applied" | "done")
}

/// What the lines under a heading are about.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Topic {
    #[default]
    Unknown,
    /// The agent's own work.
    Work,
    /// Anything else: a cause, a layout, a way to run it.
    Other,
}

/// The topic under `label`, which is a title or else a sentence.
pub fn topic(label: &[Token], above: Topic, is_title: bool) -> Topic {
    static WORK: Words = Words::new(
        "accomplished added change changes completed deliverables delivered did done edits fix fixes \
         implementation improvements landed modifications produced shipped solution updates",
    );
    static OTHER: Words = Words::new(
        "analysis architecture behavior cause causes checks conflicts context current examples \
         existing explanation failing findings flow found how involved issue issues kept layout \
         locations note notes problem recap reference references related relevant root sources \
         status still structure unchanged unresolved usage using validated validation verification verified why works",
    );
    static NO_WORK: Words = Words::new(
        "captured checked committed contains covers examined included inspected locations looked \
         push pushed ran read reviewed rolled searched",
    );
    let is_deed = |token: &Token| {
        token.deed().is_some_and(|verb| !matches!(verb, Verb::Leave | Verb::Undo | Verb::Remove))
    };
    let is_work = |token: &Token| {
        token.among(&WORK) && (!matches!(token.word(), "completed" | "done") || label.len() <= 5)
    };
    // "A script that:" is followed by what the script does.
    let describes = label.iter().rev().take(3).any(|it| matches!(it.word(), "that" | "which"))
        || matches!(
            word_at(label, label.len().wrapping_sub(1)),
            "documenting" | "includes" | "reflect"
        )
        || matches!(label, [.., part, with] if part.word() == "section" && with.word() == "with");
    let is_now = label.iter().any(|it| it.word() == "now") && !is_title;
    let is_state = !is_now && label.iter().any(|it| matches!(it.word(), "contains" | "has"));
    if any_among(label, &MODALS)
        || describes
        || (label.iter().any(|it| any_among(it.unfolded(), &NEGATIONS))
            && !label.iter().any(is_deed)
            || any_among(label, &NEGATIONS)
            || any_among(label, &NO_WORK))
            && label.len() <= 8
    {
        Topic::Other
    } else if label.iter().flat_map(Token::unfolded).any(|token| is_work(token) || is_deed(token)) {
        Topic::Work
    } else if is_state
        || !is_now
            && any_among(label, &OTHER)
            && !(above == Topic::Work
                && is_title
                && label.len() > 2
                && !matches!(word_at(label, 0), "how" | "why"))
    {
        // A part of the work may be called anything, so there only a word or two such as "Cause" ends it.
        Topic::Other
    } else {
        above
    }
}

/// Whether `label` sets its items apart from the list that it stands in, as "Kept" does.
pub fn is_apart(label: &[Token]) -> bool {
    topic(label, Topic::Unknown, true) == Topic::Other || label.iter().any(|it| is_past(it.word()))
}

/// "Here is what was added."
pub fn announces_work(line: &[Token]) -> bool {
    let mut sentences = line.split(|token| matches!(token, Token::Stop(_)));
    sentences.any(|it| {
        word_at(it, 0) == "here"
            && !it.iter().any(|it| matches!(it.word(), "wrong" | "why"))
            && topic(&it[..it.len().min(7)], Topic::Unknown, false) == Topic::Work
    })
}

pub fn speaks_of_tests(tokens: &[Token]) -> bool {
    any_among(tokens, &TESTING)
}

/// Whether `label` announces the agent's own changes.
pub fn is_summary(label: &[Token]) -> bool {
    any_among(label, &SUMMARIES) && !any_among(label, &NEGATIONS)
}

/// Whether the paths under `label` are those that the agent changed.
pub fn lists_changes(label: &[Token]) -> bool {
    any_among(label, &CHANGES) && is_summary(label) && !any_among(label, &UNDONE)
}

/// What is claimed of each path in a list under `label`, as under "Files deleted:".
pub fn listed_kind(label: &[Token]) -> Option<Kind> {
    let is_label = |token: &Token| {
        matches!(token, Token::Word { .. } | Token::Aside(_) | Token::Comma | Token::Term)
    };
    if label.len() > 24 || paths(label).next().is_some() || !label.iter().all(is_label) {
        return None;
    }
    let says = |word: &str| label.iter().any(|token| token.word() == word);
    let mut verbs =
        label.iter().enumerate().filter_map(|(index, token)| Some((index, token.deed()?)));
    let deed = verbs.next();
    // In "removed generated files" the second is an adjective.
    let another = verbs.find(|(at, _)| deed != Some((at - 1, Verb::Remove)));
    let is_denied = label.windows(2).any(|pair| {
        pair[0].word() == "not"
            && matches!(pair[1].word(), "change" | "changed" | "modified" | "touch" | "touched")
    });
    if any_among(label, &STILL) || is_denied {
        let is_plain = deed.is_none_or(|(_, verb)| verb == Verb::Leave) || is_denied;
        return (is_plain && !says("otherwise")).then_some(Kind::Untouched);
    }
    if any_among(label, &NEGATIONS) {
        return None;
    }
    if let Some((first, second)) = deed.zip(another) {
        let writes = |verb| matches!(verb, Verb::Create | Verb::Add | Verb::Edit);
        return (writes(first.1) && writes(second.1) && says("files")).then_some(Kind::Written);
    }
    let is_things = |token: &Token| token.among(&FILE_NOUNS) || token.among(&UNIT_NOUNS);
    let Some((at, verb)) = deed else {
        let is_new = label.iter().map(Token::word).find(|it| !matches!(*it, "what" | "'s"))
            == Some("new")
            && label
                .iter()
                .rfind(|t| !t.is_punctuation())
                .is_some_and(|last| is_things(last) || last.word() == "new");
        let is_gone = matches!(label, [only] if only.word() == "gone");
        return is_new.then_some(Kind::Created).or(is_gone.then_some(Kind::Deleted));
    };
    let (before, after) = (&label[..at], &label[at + 1..]);
    let is_filler = |token: &Token| token.is_punctuation() || token.among(&FILLERS);
    let is_own =
        |words: &[Token]| words.iter().rfind(|token| !is_filler(token)).is_none_or(is_things);
    if !is_own(before) && !matches!(word_at(before, at.wrapping_sub(1)), "i" | "have")
        || says("by")
        || says("what") && verb == Verb::Edit
    {
        return None;
    }
    if let Some(last) = after.iter().rposition(|token| token.among(&PREPOSITIONS))
        && is_own(&after[last + 1..])
        && matches!(after[last].word(), "in" | "from" | "to" | "across")
    {
        let is_edit = matches!(
            verb,
            Verb::Add | Verb::Remove | Verb::Edit | Verb::Fix | Verb::Alter | Verb::Strip
        ) && last > 0
            // In "changed it to use this folder" the folder is no place.
            && !matches!(word_at(after, last + 2), "a" | "an" | "the" | "this")
            && !after[..last].iter().any(|t| t.among(&FILE_NOUNS));
        return is_edit.then_some(Kind::Modified);
    }
    let object = after
        .split(|token| {
            *token == Token::Comma
                || matches!(token.word(), "that" | "which" | "because" | "since" | "for")
        })
        .next()?;
    if !is_own(object) || any_among(object, &PREPOSITIONS) {
        return None;
    }
    whole_file_kind(verb)
}

/// What `verb` means when it is said of a file as a whole.
pub fn whole_file_kind(verb: Verb) -> Option<Kind> {
    match verb {
        Verb::Create | Verb::Add => Some(Kind::Created),
        Verb::Write => Some(Kind::Written),
        Verb::Remove => Some(Kind::Deleted),
        Verb::Edit | Verb::Fix => Some(Kind::Modified),
        Verb::Rename | Verb::Move => Some(Kind::Renamed),
        _ => None,
    }
}
