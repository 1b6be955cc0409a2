//! The numbers that turns are shown with.

use foldhash::HashSet;

/// For the turns with these IDs: each one's place, from 1. But `--turn` takes an ID first, so a
/// harness's own numbers are used if all turns have one or a place is another's ID. A turn whose
/// place is taken gets a spare number.
pub fn labels(turns: &[&str]) -> Vec<usize> {
    let own = |id: &str| id.parse().ok().filter(|it: &usize| it.to_string() == id);
    let ids: HashSet<_> = turns.iter().copied().filter_map(own).collect();
    let is_taken =
        |&(turn, place): &(&str, usize)| own(turn) != Some(place) && ids.contains(&place);
    let places = || turns.iter().copied().zip(1..);
    let by_id = ids.len() == turns.len() || places().any(|it| is_taken(&it));
    let mut spare = [0].into_iter().chain(turns.len() + 1..).filter(|it| !ids.contains(it));
    let label = |it: (&str, usize)| match own(it.0) {
        Some(own) if by_id => own,
        _ if is_taken(&it) => spare.next().unwrap_or_default(),
        _ => it.1,
    };
    places().map(label).collect()
}
