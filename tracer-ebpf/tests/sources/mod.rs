//! The digest of the probe's sources. `cargo xtask probe` records it, and a test compares it.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The text of `probe.sources`: a hash of the names and contents of all Rust files under `package`/src.
pub fn digest(package: &Path) -> io::Result<String> {
    let mut names = rust_files(package, Path::new("src"))?;
    names.sort();
    let mut hasher = blake3::Hasher::new();
    for name in names {
        for part in [name.as_os_str().as_encoded_bytes(), &fs::read(package.join(&name))?] {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
    }
    Ok(format!("{}\n", hasher.finalize()))
}

fn rust_files(package: &Path, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(package.join(folder))? {
        let entry = entry?;
        let name = folder.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            names.extend(rust_files(package, &name)?);
        } else if name.extension().is_some_and(|extension| extension == "rs") {
            names.push(name);
        }
    }
    Ok(names)
}
