//! The licences of what is linked into the binary, which a copy of it must carry.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::host::{self, Run};

const HEAD: &str = "\
turntrace is under MIT or Apache-2.0, and its probe under MIT or GPL-2.0-only.

The binary is linked statically with the GNU C Library, which is under LGPL-2.1-or-later. To link it
with another copy, build turntrace from its source. It also holds SQLite, which is in the public
domain, and these crates:
";

pub fn gather() -> Result<String> {
    let tree = "tree --locked --package turntrace --edges normal,no-proc-macro --prefix none";
    let tree = host::cargo().args(tree.split(' ')).read()?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.split(" (").next()).collect();
    let metadata = host::cargo().args(["metadata", "--locked", "--format-version=1"]).read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;

    // Many crates have the very same text.
    let (mut notices, mut texts) = (HEAD.to_owned(), BTreeMap::<_, Vec<_>>::new());
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        if package["source"].is_null() || !linked.contains(&Some(&title)) {
            continue;
        }
        notices += &format!("\n{title}: {}", field("license"));
        for file in fs::read_dir(Path::new(field("manifest_path")).with_file_name(""))? {
            let file = file?;
            let name = file.file_name().to_string_lossy().to_uppercase();
            let is_notice = ["LICENSE", "COPYING", "NOTICE"].iter().any(|it| name.starts_with(it));
            if is_notice && file.file_type()?.is_file() {
                let text = String::from_utf8_lossy(&fs::read(file.path())?).into_owned();
                texts.entry(text).or_default().push(field("name"));
            }
        }
    }
    for (text, crates) in texts {
        notices += &format!("\n\n==== {} ====\n\n{}", crates.join(", "), text.trim_end());
    }
    Ok(notices + "\n")
}
