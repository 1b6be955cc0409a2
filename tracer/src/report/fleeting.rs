//! What will not last.

use std::collections::BTreeMap;

use super::changes::amount;
use super::fold::fold;
use super::text::safe;
use crate::paths::within;
use crate::receipt::names::Durability;
use crate::receipt::{Change, Effect, Recording};

/// Work that will go with its container, or with the machine's memory.
pub fn fleeting(recording: &Recording, net: &[Change]) -> Vec<String> {
    let (names, mut places) = (&recording.names, BTreeMap::<_, Vec<_>>::new());
    for change in net {
        let durability = names.durability(&change.name);
        if matches!(durability, Durability::Container | Durability::Memory)
            && !matches!(change.effect, Effect::Transient | Effect::Metadata | Effect::Deleted)
            && !change.cause.owner.housekeeping
            && names.is_own(&change.name)
        {
            let path = names.shown(&change.name);
            // Outside a container, nobody expects these to last.
            let is_scratch =
                || ["/tmp", "/run", "/dev"].iter().any(|it| within(&path, it.as_bytes()).is_some());
            if names.is_container() || !is_scratch() {
                places.entry(durability).or_default().push((path, change));
            }
        }
    }
    let mut warnings = Vec::new();
    for (durability, mut items) in places {
        let fate = match (durability, names.is_container()) {
            (Durability::Container, _) => {
                "in the container's own layer, and will go when it is recreated"
            }
            (_, true) => "in memory, and will go when the container stops",
            (_, false) => "in memory, and will go when the machine restarts",
        };
        for group in fold(b"/", &mut items, 3) {
            let amount = amount(group.items.iter().map(|(_, change)| *change));
            let verb = if amount.starts_with("1 ") { "is" } else { "are" };
            warnings.push(match (group.items.len(), group.rest) {
                (_, true) => format!("{amount} elsewhere {verb} {fate}."),
                (1, _) => format!("{} is {fate}.", safe(&group.path)),
                _ => format!("{amount} under {} {verb} {fate}.", safe(&group.path)),
            });
        }
    }
    warnings
}
