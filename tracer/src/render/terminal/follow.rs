//! `show --follow`: a receipt, a piece at a time.

use super::Page;
use crate::receipt::Part;
use crate::report::follow::Due;

#[derive(Default)]
pub struct Follower {
    /// The place of the turn whose heading came last.
    turn: Option<usize>,
}

impl Follower {
    pub fn step(&mut self, mut page: Page, due: &[Due]) -> String {
        for &(turn, part, after) in due {
            let before = std::mem::take(&mut page.out);
            match part {
                Part::Own(call) => page.call(call, 0, after),
                _ if after == 0 => page.turn_ending(turn),
                _ if page.view.scope.call().is_some() => {}
                _ => page.no_call(Some(turn), after),
            }
            let piece = std::mem::replace(&mut page.out, before);
            let place = page.view.recording.timeline.turn_place(turn);
            if !piece.is_empty() && self.turn.replace(place) != Some(place) {
                page.turn_heading(turn);
            }
            page.out += &piece;
        }
        page.out
    }
}
