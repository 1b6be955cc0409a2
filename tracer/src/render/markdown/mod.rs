//! `export --format markdown`: the summary and the turns, in the size of a pull request's comment.

mod parts;
mod top;
mod turn;

use self::parts::code;
use self::turn::{DETAILS, turn};
use crate::report::patch::Diffs;
use crate::report::section::{Excerpt, Section};
use crate::report::summary::Summary;
use crate::report::text::{count, safe};
use crate::report::view::Annotations;

/// GitHub takes 65,536 characters. This many bytes leave room for a bot's own words.
const LIMIT: usize = 60_000;
/// For `--diffs`.
const DIFFS: usize = 30_000;
/// For the closing lines, and the names of the files whose patch did not fit.
const RESERVE: (usize, usize) = (1_000, 10_000);

#[derive(Default)]
pub struct Comment {
    /// The turns at each level of detail. One that has outgrown the limit takes no more.
    drafts: [Vec<String>; DETAILS.len()],
    sections: usize,
}

impl Comment {
    pub fn add(&mut self, section: &Section, annotations: &Annotations) {
        self.sections += 1;
        for (draft, detail) in self.drafts.iter_mut().zip(&DETAILS) {
            if size(draft) <= LIMIT {
                draft.push(turn(section, annotations, detail));
            }
        }
    }

    pub fn finish(mut self, excerpt: Excerpt, summary: &Summary, diffs: Option<&Diffs>) -> String {
        let head = top::summary(excerpt, summary);
        let room = LIMIT.saturating_sub(head.len() + RESERVE.0);
        let diffs = diffs.map(|it| top::diffs(it, room.saturating_sub(RESERVE.1).min(DIFFS)));
        let diffs = diffs.unwrap_or_default();
        let room = room.saturating_sub(diffs.len());
        let level = self.drafts.iter().position(|draft| size(draft) <= room);
        let level = level.unwrap_or(DETAILS.len() - 1);
        let draft = &mut self.drafts[level];
        while size(draft) > room {
            draft.pop();
        }
        let mut left_out = vec![
            "temporary files, routine failures, and git's and the agent's own files".to_owned(),
        ];
        left_out
            .extend((level > 0).then(|| format!("to fit a comment, {}", DETAILS[level].left_out)));
        if draft.len() < self.sections {
            left_out.push(format!("all that follows the first {}", count(draft.len(), "turn")));
        }
        let turns = match draft.concat() {
            turns if summary.totals.turns > 1 => parts::folded("Turn by turn", &turns),
            turns => turns,
        };
        let digest = excerpt.digest.map(|digest| format!(", digest `{digest}`"));
        format!(
            "{head}{diffs}{turns}---\n\nLeft out: {}. `turntrace open` has everything.\n\n\
             <sub>Recording {}, {}{}.</sub>\n",
            left_out.join("; "),
            code(&safe(&excerpt.recording.header.id)),
            if excerpt.is_complete() { "complete" } else { "**not complete**" },
            digest.unwrap_or(", and still going on".into()),
        )
    }
}

fn size(draft: &[String]) -> usize {
    draft.iter().map(String::len).sum()
}
