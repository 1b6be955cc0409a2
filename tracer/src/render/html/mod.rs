//! `export --format html`: one page that needs no network.
//!
//! The recording goes in as blocks of JSON, a turn at a time. The script draws only what is
//! unfolded, and only ever sets text. The page's policy lets nothing else run or load.

mod data;
mod items;
mod marks;
mod words;

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use sha2::{Digest, Sha256};

pub use self::data::Chapter;
use crate::report::patch::Diffs;
use crate::report::section::Section;
use crate::report::summary::Summary;

const BODY: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// One script, in files that share its scope.
const SCRIPT: &str = concat!(
    include_str!("script/model.js"),
    include_str!("script/parts.js"),
    include_str!("script/diffs.js"),
    include_str!("script/files.js"),
    include_str!("script/words.js"),
    include_str!("script/timeline.js"),
    include_str!("script/overview.js"),
    include_str!("script/route.js"),
    include_str!("script/main.js"),
);

#[derive(Default)]
pub struct Page {
    /// Of all recordings so far.
    summary: Option<Summary>,
    recordings: usize,
}

impl Page {
    pub fn begin(out: &mut dyn Write) -> Result<Page> {
        let [style, script] = [STYLE, SCRIPT].map(|it| BASE64_STANDARD.encode(Sha256::digest(it)));
        write!(
            out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
             style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; \
             form-action 'none'; require-trusted-types-for 'script'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>turntrace</title>\n<style>{STYLE}</style>\n{BODY}"
        )?;
        Ok(Page::default())
    }

    /// Begins a recording, whose turns are then added to its `chapter`.
    pub fn open(
        &mut self,
        out: &mut dyn Write,
        chapter: &Chapter,
        summary: Summary,
        diffs: Option<Diffs>,
    ) -> Result<()> {
        match &mut self.summary {
            Some(earlier) => earlier.join(summary, self.recordings),
            None => self.summary = Some(summary),
        }
        self.recordings += 1;
        embed(out, "recording", &data::About::new(chapter.excerpt, diffs))
    }

    /// `left_out` is how many earlier recordings of the conversation are not on the page.
    pub fn end(self, out: &mut dyn Write, left_out: usize) -> Result<()> {
        embed(out, "overview", &self.summary.as_ref().map(|it| data::Overview::new(it, left_out)))?;
        Ok(writeln!(out, "<script>{SCRIPT}</script>\n</html>")?)
    }
}

impl Chapter<'_> {
    pub fn add(&self, out: &mut dyn Write, section: &Section) -> Result<()> {
        embed(out, "turn", &data::Turn::new(self, section))
    }
}

fn embed(out: &mut dyn Write, kind: &str, data: &impl Serialize) -> Result<()> {
    // Without a `<`, nothing can end the element or change how it is parsed.
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    Ok(writeln!(out, "<script type=\"application/json\" data-{kind}>{json}</script>")?)
}
