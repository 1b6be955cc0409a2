//! The two formats that people read, which lead with the summary.

use std::io::Write;

use anyhow::Result;

use crate::receipt::Scope;
use crate::render::html::{Chapter, Page};
use crate::render::markdown::Comment;
use crate::report::summary::Summary;
use crate::report::view::Annotations;
use crate::report::walk::{Walk, excerpt};
use crate::report::{Detail, Report};

fn summarise(report: &Report, scope: Scope) -> Result<(Summary, Annotations)> {
    report.sweep(scope, Detail::Kept, |_, _| Ok(()))
}

pub fn comment(
    out: &mut dyn Write,
    walk: &mut Walk,
    report: &Report,
    scope: Scope,
    diffs: bool,
) -> Result<()> {
    let diffs = diffs.then(|| report.diffs(scope)).transpose()?;
    let ((summary, annotations), mut comment) = (summarise(report, scope)?, Comment::default());
    walk.sections(report, scope, true, |section| {
        comment.add(section, &annotations);
        Ok(())
    })?;
    let text = comment.finish(excerpt(report, scope), &summary, diffs.as_ref());
    Ok(out.write_all(text.as_bytes())?)
}

/// Unless it is to be `alone`, a whole recording follows those that its conversation began in.
pub fn page(
    out: &mut dyn Write,
    walk: &Walk,
    report: &Report,
    scope: Scope,
    diffs: bool,
    alone: bool,
) -> Result<()> {
    let own_diffs = diffs.then(|| report.diffs(scope)).transpose()?;
    let mut page = Page::begin(out)?;
    let mut add = |report: &Report, net| -> Result<()> {
        let (summary, annotations) = summarise(report, scope)?;
        let by_part = if diffs { report.diffs_by_part(scope)? } else { Default::default() };
        let chapter = Chapter { excerpt: excerpt(report, scope), annotations, diffs: by_part };
        page.open(out, &chapter, summary, net)?;
        walk.clone().sections(report, scope, true, |section| chapter.add(out, section))
    };
    let (mut left_out, mut seen) = (0, vec![&report.recording.header.id]);
    for id in report.recording.conversations.iter().flat_map(|it| &it.earlier) {
        if seen.contains(&id) || scope != Scope::All {
            continue;
        }
        seen.push(id);
        match (!alone).then(|| report.earlier(id)).flatten() {
            Some(it) => {
                let net = (diffs && it.recording.header.contents).then(|| it.diffs(scope));
                add(&it, net.transpose()?)?;
            }
            None => left_out += 1,
        }
    }
    add(report, own_diffs)?;
    page.end(out, left_out)
}
