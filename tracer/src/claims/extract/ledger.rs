//! Collects a message's claims, less those that it takes back.

use foldhash::{HashMap, HashSet};

use super::stated::{Kind, Name, Stated};

#[derive(Default)]
pub struct Ledger {
    claims: Vec<Stated>,
    withdrawn: HashSet<String>,
    /// Where the claims of the previous sentence and of this one start.
    recent: [usize; 2],
    /// Where those of this line start.
    line: usize,
}

impl Ledger {
    pub fn add(&mut self, claims: impl IntoIterator<Item = Stated>) {
        self.claims.extend(claims);
    }

    pub fn count(&self) -> usize {
        self.claims.len()
    }

    /// The claims that were added since there were `count`.
    pub fn since(&self, count: usize) -> &[Stated] {
        self.claims.get(count..).unwrap_or_default()
    }

    /// Makes weak the claims that were added since there were `count`.
    pub fn weaken(&mut self, count: usize) {
        self.claims[count..].iter_mut().for_each(|claim| claim.weak = true);
    }

    pub fn next_line(&mut self) {
        self.line = self.claims.len();
    }

    pub fn next_sentence(&mut self) {
        self.recent = [self.recent[1], self.claims.len()];
    }

    /// Drops every claim about `name`, wherever it stands.
    pub fn withdraw(&mut self, name: &Name) {
        self.withdrawn.insert(name.text.clone());
    }

    /// Drops the claims that "it" may refer to: this sentence's, else the previous one's.
    pub fn withdraw_recent(&mut self, affected: impl Fn(Kind) -> bool) {
        let start = self.recent[usize::from(self.recent[1] < self.claims.len())];
        // The file that only heads a line is not its "it".
        let is_meant =
            |claim: &&Stated| affected(claim.kind) && (!claim.weak || start >= self.line);
        let recent = self.claims[start..].iter().filter(is_meant);
        self.withdrawn.extend(recent.map(|claim| claim.subject.text.clone()));
    }

    /// Verdicts are about net effects, so of the steps in a file's story only those stand that no
    /// other step undoes. The message has the `marked` names in backticks.
    pub fn finish(mut self, marked: &HashSet<&str>) -> Vec<Stated> {
        for Stated { subject, weak, .. } in &mut self.claims {
            *weak |= subject.may_be_command()
                || subject.may_be_folder()
                || subject.may_be_product(marked.contains(&*subject.text));
        }
        // A weak claim adds nothing to a strong one about the file, under its short name or its long.
        let strong = self.claims.iter().filter(|claim| !claim.weak);
        let names = strong.flat_map(|claim| claim.to.iter().chain([&claim.subject]));
        let (whole, bases): (HashSet<_>, HashSet<_>) =
            names.map(|name| (name.text.clone(), name.base().to_owned())).unzip();
        self.claims.retain(|Stated { subject, weak, .. }| {
            !(*weak
                && (whole.contains(&subject.text)
                    || whole.contains(subject.base())
                    || bases.contains(&subject.text)))
        });
        let bit = |kind: Kind| 1_u8 << kind as u8;
        let writes = bit(Kind::Created) | bit(Kind::Modified) | bit(Kind::Written);
        let mut said: HashMap<&str, u8> = HashMap::default();
        for claim in &self.claims {
            *said.entry(&claim.subject.text).or_default() |= bit(claim.kind);
        }
        let mut seen = HashSet::default();
        let stands = |claim: &&Stated| {
            let undone_by = match claim.kind {
                Kind::Deleted => bit(Kind::Created) | bit(Kind::Written) | bit(Kind::Renamed),
                Kind::Renamed => 0,
                Kind::Untouched => writes | bit(Kind::Deleted) | bit(Kind::Renamed),
                _ => bit(Kind::Deleted) | bit(Kind::Renamed),
            };
            said[&*claim.subject.text] & undone_by == 0
                && !self.withdrawn.contains(&claim.subject.text)
        };
        let standing = self.claims.iter().filter(stands);
        standing
            .filter(|claim| {
                let effect = if bit(claim.kind) & writes == 0 { claim.kind } else { Kind::Written };
                seen.insert((effect, &claim.subject.text, &claim.subject.link))
            })
            .cloned()
            .collect()
    }
}
