//! Where in a message each claim stands, and each sentence that was not checked.
//!
//! The reader of claims keeps no places, so they are looked for. A claim that is not found has no
//! mark, and is still listed under the message.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use crate::claims::extract::{Outcome, read_by_rules, sentences};
use crate::claims::message::Review;

/// How many searches may go through the whole message. That keeps the time linear.
const SEARCHES: usize = 64;

pub struct Mark {
    pub range: Range<usize>,
    /// Its place among the verdicts and then the outcomes. `None` for what was not checked.
    pub claim: Option<usize>,
}

/// They do not overlap, and are kept by their start and end.
#[derive(Default)]
struct Marks(BTreeMap<(usize, usize), Vec<Option<usize>>>);

impl Marks {
    fn is_free(&self, range: &Range<usize>) -> bool {
        let before = self.0.range(..(range.end, 0)).next_back();
        before.is_none_or(|((_, end), _)| *end <= range.start)
    }

    /// Where the words are taken, only the verdict is put behind them.
    fn add(&mut self, range: Range<usize>, claim: Option<usize>) {
        let start = if self.is_free(&range) { range.start } else { range.end };
        self.0.entry((start, range.end)).or_default().push(claim);
    }
}

/// In order. `text` has a line for each block, and no Markdown but backticks.
pub fn marks(text: &str, review: &Review) -> Vec<Mark> {
    let mut marks = Marks::default();
    unchecked(text, &review.unchecked).into_iter().for_each(|range| marks.add(range, None));
    let place = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    };
    let mut checked: Vec<_> = text.lines().flat_map(sentences).collect();
    checked.retain(|sentence| marks.is_free(&place(sentence)));

    // A name may stand in several sentences, of which one makes the claim when read alone.
    let (mut files, mut outcomes) = (HashMap::default(), HashMap::default());
    for &sentence in &checked {
        let reading = read_by_rules(sentence);
        reading
            .files
            .into_iter()
            .for_each(|it| _ = files.entry(it.subject.text).or_insert(sentence));
        reading
            .outcomes
            .into_iter()
            .for_each(|it| _ = outcomes.entry(it.claim).or_insert(sentence));
    }
    let (mut searches, mut last) = (0, 0);
    for (claim, stated) in review.stated.iter().enumerate() {
        let name = &stated.subject.text;
        let within = |part: Range<usize>| {
            let found = text[part.clone()].match_indices(name.as_str()).map(|(_, it)| place(it));
            found.filter(|it| is_whole(text, it)).find(|it| marks.is_free(it))
        };
        let own = files.get(name).and_then(|sentence| within(place(sentence)));
        let near = || within(last..text.floor_char_boundary(last + 4096));
        let found = own.or_else(near).or_else(|| {
            searches += 1;
            within(0..if searches <= SEARCHES { text.len() } else { 0 })
        });
        if let Some(range) = found {
            last = range.end;
            marks.add(range, Some(claim));
        }
    }
    for (stated, claim) in review.stated_outcomes.iter().zip(review.stated.len()..).take(SEARCHES) {
        let cued = || checked.iter().copied().find(|it| has_cue(it, &stated.claim));
        let Some(sentence) = outcomes.get(&stated.claim).copied().or_else(cued) else { continue };
        let clauses = sentence.split([',', ';']).flat_map(|it| it.split(" and ")).map(str::trim);
        let clauses: Vec<_> = clauses.filter(|it| it.matches('`').count() % 2 == 0).collect();
        let states =
            |it: &&str| read_by_rules(it).outcomes.iter().any(|it| it.claim == stated.claim);
        let clause = (clauses.iter().copied().find(states))
            .or_else(|| clauses.iter().copied().find(|it| has_cue(it, &stated.claim)));
        marks.add(
            place(clause.unwrap_or(sentence).trim_end_matches(['.', '!', '|', ' '])),
            Some(claim),
        );
    }
    let each = |((start, end), claims): ((usize, usize), Vec<_>)| {
        claims.into_iter().map(move |claim| Mark { range: start..end, claim })
    };
    marks.0.into_iter().flat_map(each).collect()
}

/// Whether a name is not just the end or the start of a longer one.
fn is_whole(text: &str, name: &Range<usize>) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    !text[..name.start].ends_with(|c| in_name(c) || c == '/' || c == '.')
        && !text[name.end..].trim_start_matches(['.', '/']).starts_with(in_name)
}

fn has_cue(words: &str, claim: &Outcome) -> bool {
    let words = words.to_lowercase();
    match claim {
        Outcome::Passed { subject, .. } => {
            let stem = subject.check.map(|check| &check.name()[..4]);
            let mut cues =
                subject.command.iter().chain(&subject.names).map(String::as_str).chain(stem);
            cues.any(|cue| words.contains(&cue.to_lowercase()))
        }
        Outcome::Committed => words.contains("commit"),
        Outcome::Pushed => words.contains("push"),
        _ => words.contains("only"),
    }
}

/// The reader has evened out quotes, spaces and markers, so only letters and digits are compared.
fn unchecked(text: &str, wanted: &[String]) -> Vec<Range<usize>> {
    let (mut letters, mut places) = (String::new(), Vec::new());
    for (at, letter) in text.char_indices().filter(|it| it.1.is_alphanumeric()) {
        letters.push(letter);
        places.extend(at..at + letter.len_utf8());
    }
    let (mut found, mut next, mut misses) = (Vec::<Range<usize>>::new(), 0, 0);
    for sentence in wanted {
        let own: String = sentence.chars().filter(|it| it.is_alphanumeric()).collect();
        let Some(at) = letters[next..].find(&own).filter(|_| !own.is_empty()).map(|at| next + at)
        else {
            misses += 1;
            if misses == SEARCHES {
                break;
            }
            continue;
        };
        next = at + own.len();
        let (start, end) = (places[at], places[next - 1] + 1);
        let is_sign = |c: char| !c.is_alphanumeric() && !c.is_whitespace();
        let start = text[..start].trim_end_matches(is_sign).len();
        let end = text.len() - text[end..].trim_start_matches(is_sign).len();
        found.push(start.max(found.last().map_or(0, |last| last.end)).min(end)..end);
    }
    found
}
