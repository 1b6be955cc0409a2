//! Three-way merges: parting one scope's changes to a file from those of others.

use bytes::Bytes;

use super::patch::Entry;
use super::patch::lines::{self, Edit, is_binary};

/// What a name held before and after a piece of the scope's work. Where one step's `after` is not the
/// next one's `before`, someone else changed the file in between.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub before: Entry,
    pub after: Entry,
}

/// `base` with the changes of both sides, unless they conflict.
pub fn merge(base: &Entry, ours: &Entry, theirs: &Entry) -> Option<Entry> {
    if let Some(entry) = pick(base, ours, theirs) {
        return Some(entry.clone());
    }
    if !ours.is_same_type(theirs) {
        return None;
    }
    // Each bit follows the side that changed it. What both sides made keeps our mode.
    let mode = base.mode().filter(|_| base.is_same_type(ours)).zip(theirs.mode());
    let flipped = mode.map_or(0, |(base, theirs)| base ^ theirs);
    let mode = ours.mode()? & !flipped | theirs.mode()? & flipped;
    let bytes = match (base, ours.bytes().zip(theirs.bytes())) {
        (_, None) => return Some(Entry::Folder { mode }),
        (_, Some((ours, theirs))) if ours == theirs => ours.clone(),
        (Entry::File { bytes: base, .. }, Some((ours, theirs))) => {
            pick(base, ours, theirs).cloned().or_else(|| text(base, ours, theirs))?
        }
        _ => return None,
    };
    Some(Entry::File { mode, bytes })
}

fn pick<'a, T: PartialEq + ?Sized>(base: &T, ours: &'a T, theirs: &'a T) -> Option<&'a T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

/// As in git, edits conflict unless a line that neither touched lies between them.
fn text(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Bytes> {
    if [base, ours, theirs].into_iter().any(is_binary) {
        return None;
    }
    let (base, sides) = (lines::split(base), [ours, theirs].map(lines::split));
    let of = |side: usize| lines::edits(&base, &sides[side]).into_iter().map(move |it| (side, it));
    let mut edits: Vec<(usize, Edit)> = of(0).chain(of(1)).collect();
    edits.sort_by_key(|(_, edit)| edit.before.start);
    let (mut merged, mut done, mut rest) = (Vec::new(), 0, &edits[..]);
    while let Some((_, first)) = rest.first() {
        let (start, mut end, mut count) = (first.before.start, first.before.end, 1);
        while let Some((_, edit)) = rest.get(count).filter(|(_, edit)| edit.before.start <= end) {
            (end, count) = (end.max(edit.before.end), count + 1);
        }
        // What each side has in place of the stretch from `start` to `end`.
        let [ours, theirs] = [0, 1].map(|side| {
            let mut own = rest[..count].iter().filter(|it| it.0 == side).map(|it| &it.1);
            let Some(first) = own.next() else { return &base[start..end] };
            let last = own.next_back().unwrap_or(first);
            let from = first.after.start - (first.before.start - start);
            &sides[side][from..last.after.end + (end - last.before.end)]
        });
        merged.extend(&base[done..start]);
        merged.extend(pick(&base[start..end], ours, theirs)?);
        (done, rest) = (end, &rest[count..]);
    }
    merged.extend(&base[done..]);
    Some(bstr::concat::<&[u8], _>(merged).into())
}

/// What the name would hold had `step` been made on `own`, which lacks the edits of others.
pub fn replay(own: &Entry, step: &Step) -> Option<Entry> {
    // A deletion holds nobody's lines.
    if step.after.is_absent() { Some(Entry::Absent) } else { merge(&step.before, own, &step.after) }
}

/// The steps of one file that the last of `old` moved away from its name, and the first of `new` gave another.
pub fn joined(old: &[Step], new: &[Step]) -> Vec<Step> {
    let mut steps = [old, new].concat();
    let left = steps.remove(old.len() - 1);
    steps[old.len() - 1].before = left.before;
    steps
}

/// `now` without the changes that `steps` made. What it gives is left alone by a second call, so an
/// undo can be run again.
pub fn revert(steps: &[Step], now: &Entry) -> Option<Entry> {
    let once = |now| at_once(steps, now).or_else(|| one_by_one(steps, now));
    let reverted = once(now)?;
    (reverted == *now || once(&reverted)? == reverted).then(|| reverted.clone())
}

/// How many of the last steps may turn out to be undone already. Each costs two merges.
const MOST_UNDONE: usize = 64;

fn at_once(steps: &[Step], now: &Entry) -> Option<Entry> {
    // The last version, then that without the last step, and so on.
    let mut versions = vec![steps.last()?.after.clone()];
    for step in steps.iter().rev() {
        versions.push(merge(&step.after, versions.last()?, &step.before)?);
    }
    let (last, first) = (&versions[0], versions.last()?);
    if versions.contains(now) {
        return Some(first.clone());
    }
    let is_reached = |version: &&Entry| merge(last, now, version).as_ref() == Some(now);
    versions.iter().take(MOST_UNDONE).filter(is_reached).find_map(|it| merge(it, now, first))
}

fn one_by_one(steps: &[Step], now: &Entry) -> Option<Entry> {
    steps.iter().rev().try_fold(now.clone(), |now, step| merge(&step.after, &now, &step.before))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::contents::patch::tests::file;

    /// A file with a line for each letter.
    fn letters(text: &str) -> Entry {
        file(text.chars().flat_map(|it| [it, '\n']).collect::<String>())
    }

    fn merged(base: &str, ours: &str, theirs: &str) -> Option<Entry> {
        merge(&letters(base), &letters(ours), &letters(theirs))
    }

    fn reverted(steps: &[(&str, &str)], now: &str) -> Option<Entry> {
        let step = |it: &(&str, &str)| Step { before: letters(it.0), after: letters(it.1) };
        revert(&steps.iter().map(step).collect::<Vec<_>>(), &letters(now))
    }

    #[test]
    fn edits_merge_unless_they_touch() {
        assert_eq!(merged("abcde", "Xbcde", "abYe"), Some(letters("XbYe")));
        assert_eq!(merged("abcde", "XbcdZ", "Xbcde"), Some(letters("XbcdZ")));
        for (ours, theirs) in [("Xbc", "Ybc"), ("Xbc", "aYc"), ("abcX", "abcY"), ("ac", "aYc")] {
            assert_eq!(merged("abc", ours, theirs), None, "{ours} {theirs}");
        }
        assert_eq!(merged("a\0cde", "X\0cde", "a\0cdY"), None);
    }

    #[test]
    fn a_mode_merges_apart_from_the_bytes() {
        let with = |mode, text: &'static str| Entry::File { mode, bytes: text.into() };
        let merged = merge(&with(0o755, "\0a"), &with(0o750, "\0b"), &with(0o655, "\0a"));
        assert_eq!(merged, Some(with(0o650, "\0b")));
        assert_eq!(merge(&with(0o644, "a"), &with(0o644, "b"), &Entry::Absent), None);
        assert_eq!(merge(&Entry::Absent, &with(0o644, "b"), &with(0o644, "a")), None);
    }

    #[test]
    fn a_line_that_was_changed_twice_is_reverted_from_any_point() {
        let steps = [("a--p", "b--p"), ("b--P", "c--P")];
        for now in ["c--P", "b--P", "a--P"] {
            assert_eq!(reverted(&steps, now), Some(letters("a--P")));
            assert_eq!(reverted(&steps, &now.replace('P', "Q")), Some(letters("a--Q")));
        }
        assert_eq!(reverted(&steps, "x--P"), None);
    }

    #[test]
    fn a_later_step_that_conflicts_is_not_taken_for_undone() {
        assert_eq!(reverted(&[("a--x", "b--x"), ("b--x", "b--y")], "b--z"), None);
    }

    /// The scope and others each edit their own parts of a file, in any order.
    #[test]
    fn the_scopes_lines_are_parted_from_the_others() {
        for seed in 0..500 {
            let rng = &mut Rng::with_seed(seed);
            let first: Vec<_> = (0..8).map(|it| format!("part {it}\n")).collect();
            let (mut parts, mut steps) = (first.clone(), Vec::new());
            let whole = |even: &[String], odd: &[String]| {
                let part = |it: usize| format!("{}rule {it}\n", [even, odd][it % 2][it]);
                file((0..8).map(part).collect::<String>())
            };
            let mut start = None;
            for time in 0..rng.usize(1..12) {
                let (at, before) =
                    (if time == 0 { 0 } else { rng.usize(..8) }, whole(&parts, &parts));
                parts[at] = (0..rng.usize(..3)).map(|it| format!("{time}.{it}\n")).collect();
                if at % 2 == 0 {
                    start.get_or_insert(before.clone());
                    steps.push(Step { before, after: whole(&parts, &parts) });
                }
            }
            let own = steps.iter().try_fold(start.unwrap(), |own, step| replay(&own, step));
            assert_eq!(own, Some(whole(&parts, &first)), "seed {seed}");
            let rest = revert(&steps, &whole(&parts, &parts));
            assert_eq!(rest, Some(whole(&first, &parts)), "seed {seed}");
        }
    }

    /// Among lines that repeat, a merge can place one edit in several ways.
    #[test]
    fn a_revert_keeps_every_later_line_and_can_be_repeated() {
        let mut clean = 0;
        for seed in 0..3000 {
            let rng = &mut Rng::with_seed(seed);
            let before: String = (0..14).map(|_| rng.char('a'..='c')).collect();
            let mut edit = |text: &str, put: &str| {
                let (mut text, at) = (text.to_owned(), rng.usize(..text.len()));
                text.replace_range(at..at + rng.usize(..2), put);
                text
            };
            let after = edit(&before, ["", "a", "ab"][seed as usize % 3]);
            let now = edit(&after, "P");
            let steps = [Step { before: letters(&before), after: letters(&after) }];
            let Some(once) = revert(&steps, &letters(&now)) else { continue };
            assert!(once.bytes().unwrap().contains(&b'P'), "seed {seed}");
            assert_eq!(revert(&steps, &once), Some(once), "seed {seed}");
            clean += 1;
        }
        assert!(clean > 2000, "{clean}");
    }
}
