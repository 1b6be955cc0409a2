//! `export --format html`: one page that needs no network.
//!
//! The recording goes in as blocks of JSON, a turn at a time. The script draws only what is
//! unfolded, and only ever sets text. The page's policy lets nothing else run or load.

mod data;

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::report::findings::Findings;
use crate::report::section::Section;

const BODY: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// One script, in files that share its scope.
const SCRIPT: &str = concat!(
    include_str!("script/model.js"),
    include_str!("script/parts.js"),
    include_str!("script/files.js"),
    include_str!("script/timeline.js"),
    include_str!("script/overview.js"),
    include_str!("script/diffs.js"),
    include_str!("script/main.js"),
);

pub struct Page<'a> {
    findings: Findings<'a>,
}

impl<'a> Page<'a> {
    pub fn begin(out: &mut dyn Write, findings: Findings<'a>) -> Result<Page<'a>> {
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
        Ok(Page { findings })
    }

    pub fn add(&mut self, out: &mut dyn Write, section: &Section) -> Result<()> {
        self.findings.add(section);
        embed(out, "turn", &data::Turn::new(section))
    }

    pub fn end(self, out: &mut dyn Write) -> Result<()> {
        embed(out, "overview", &data::Overview::new(&self.findings))?;
        Ok(writeln!(out, "<script>{SCRIPT}</script>\n</html>")?)
    }
}

fn embed(out: &mut dyn Write, kind: &str, data: &impl Serialize) -> Result<()> {
    // Without a `<`, nothing can end the element or change how it is parsed.
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    Ok(writeln!(out, "<script type=\"application/json\" data-{kind}>{json}</script>")?)
}
