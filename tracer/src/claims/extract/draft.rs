//! What the rules have read, with the line that each claim comes from.

use foldhash::HashSet;

use super::genre::Genre;
use super::markdown::Line;
use super::outline::Scope;
use super::stated::{Reading, Stated, StatedOutcome};
use super::statement;

/// How many of a line's claims are looked for in each of its sentences.
const MOST_CLAIMS: usize = 32;

pub struct Draft<'a> {
    pub genre: Genre,
    /// One for each line.
    pub notes: Vec<Note<'a>>,
    /// Those of the notes' claims that stand, each once.
    pub files: Vec<Stated>,
    pub outcomes: Vec<StatedOutcome>,
}

pub struct Note<'a> {
    pub line: &'a Line,
    pub above: Scope,
    pub files: Vec<Stated>,
    pub sentences: Vec<Sentence<'a>>,
}

pub struct Sentence<'a> {
    pub text: &'a str,
    /// It is a heading, a label or code, and so needs no check.
    pub is_title: bool,
    pub outcomes: Vec<StatedOutcome>,
}

impl Draft<'_> {
    /// Adds a claim of `line`, before those of later lines.
    pub fn add_file(&mut self, line: usize, claim: Stated) {
        let earlier = self.notes[..=line].iter().flat_map(|note| &note.files);
        let earlier: HashSet<_> = earlier.map(|it| &it.subject.text).collect();
        let at = self.files.iter().take_while(|it| earlier.contains(&it.subject.text)).count();
        self.files.insert(at, claim.clone());
        self.notes[line].files.push(claim);
    }

    /// Adds a claim of a `sentence` of `line`, before those of later ones, unless it stands already.
    pub fn add_outcome(&mut self, line: usize, sentence: usize, stated: StatedOutcome) {
        let above = self.notes[..line].iter().flat_map(|note| &note.sentences);
        let earlier = above.chain(&self.notes[line].sentences[..=sentence]);
        let earlier: HashSet<_> = earlier.flat_map(|it| &it.outcomes).map(|it| &it.claim).collect();
        if self.outcomes.iter().all(|it| it.claim != stated.claim) {
            let at = self.outcomes.iter().take_while(|it| earlier.contains(&it.claim)).count();
            self.outcomes.insert(at, stated.clone());
        }
        self.notes[line].sentences[sentence].outcomes.push(stated);
    }

    /// A sentence that loses all its claims is unchecked.
    pub fn retain_outcomes(&mut self, stands: impl FnMut(&mut StatedOutcome) -> bool) {
        self.outcomes.retain_mut(stands);
        let standing: HashSet<_> = self.outcomes.iter().map(|it| &it.claim).collect();
        for sentence in self.notes.iter_mut().flat_map(|note| &mut note.sentences) {
            sentence.outcomes.retain(|it| standing.contains(&it.claim));
        }
    }

    pub fn finish(self) -> Reading {
        let claimed: HashSet<_> = self.files.iter().map(|claim| claim.subject.base()).collect();
        let unchecked = self.notes.iter().flat_map(|note| note.unchecked(&claimed)).collect();
        Reading { files: self.files, outcomes: self.outcomes, unchecked }
    }
}

impl Note<'_> {
    /// The statements that gave no outcome, and no claim about a file whose name is `claimed`.
    fn unchecked(&self, claimed: &HashSet<&str>) -> Vec<String> {
        let names = self.files.iter().take(MOST_CLAIMS).map(|claim| claim.subject.base());
        let (here, above): (Vec<_>, Vec<_>) =
            names.filter(|it| claimed.contains(it)).partition(|it| self.line.text.contains(it));
        // A claim whose file is named above the line counts for its first sentence.
        (self.sentences.iter().skip(usize::from(!above.is_empty())))
            .filter(|it| !it.is_title && it.outcomes.is_empty() && statement::states(it.text))
            .filter(|it| !here.iter().any(|name| it.text.contains(name)))
            .map(|it| it.text.trim_end_matches(['|', ' ']).to_owned())
            .collect()
    }
}
