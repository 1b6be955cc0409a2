//! Files that tools make and can make again, as far as their names tell.

use std::sync::LazyLock;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::command::is_among;
use crate::paths::components;

const CACHE_FOLDERS: &str = ".angular .cache .ccls-cache .dart_tool .eggs .gradle .hg .hypothesis \
    .ipynb_checkpoints .jj .mypy_cache .next .nox .npm .nuxt .nyc_output .parcel-cache .pnpm-store \
    .pytest_cache .ruff_cache .sass-cache .svelte-kit .tox .turbo .venv .vite .zig-cache CMakeFiles \
    __pycache__ node-compile-cache node_modules site-packages venv";

/// Each with the folder that it must be in.
const CACHES_WITHIN: [(&[u8], &[u8]); 9] = [
    (b".cargo", b"registry"),
    (b".cargo", b"git"),
    (b".cargo", b".global-cache"),
    (b".cargo", b".package-cache"),
    (b".m2", b"repository"),
    (b".yarn", b"cache"),
    (b".nuget", b"packages"),
    (b"pkg", b"mod"),
    (b"go", b"telemetry"),
];

const CACHE_FILES: &str = ".coverage .eslintcache .phpunit.result.cache .rspec_status";
const CACHE_EXTENSIONS: &str = "class egg-info gcda gcno o pyc pyo tsbuildinfo";

const OUTPUT_FOLDERS: &str = "_build bin build coverage dist htmlcov obj out target TestResults";
const OUTPUT_EXTENSIONS: &str = "a d dll dylib exe jar so";

type Table = LazyLock<HashMap<&'static [u8], Generated>>;
static FOLDERS: Table = LazyLock::new(|| table(CACHE_FOLDERS, OUTPUT_FOLDERS));
static EXTENSIONS: Table = LazyLock::new(|| table(CACHE_EXTENSIONS, OUTPUT_EXTENSIONS));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generated {
    /// In git's folder, and neither a hook nor a setting.
    Git,
    Cache,
    /// Named as build output is. People give such names to their own files too.
    Output,
}

/// `path` is from the root of its work tree, or absolute if it is in none.
pub fn generated(path: &[u8]) -> Option<Generated> {
    let (mut is_cache, mut is_output) = (false, false);
    let (mut parts, mut before) = (components(path), None);
    while let Some(part) = parts.next() {
        match FOLDERS.get(part) {
            _ if part == b".git" => {
                return is_gits_own(&parts.collect::<Vec<_>>()).then_some(Generated::Git);
            }
            Some(Generated::Cache) => is_cache = true,
            Some(Generated::Output) => is_output = true,
            _ => is_cache |= part.ends_with(b".egg-info"),
        }
        is_cache |= path.starts_with(b"/")
            && before.is_some_and(|folder| CACHES_WITHIN.contains(&(folder, part)));
        before = Some(part);
    }
    let last = before?;
    let extension = last.rfind_byte(b'.').and_then(|dot| EXTENSIONS.get(&last[dot + 1..]));
    if last.starts_with(b".env") {
        // Nothing can make these again, wherever they are.
        None
    } else if is_cache
        || last.starts_with(b".") && is_among(last, CACHE_FILES)
        || extension == Some(&Generated::Cache)
    {
        Some(Generated::Cache)
    } else {
        (!path.starts_with(b"/") && (is_output || extension.is_some())).then_some(Generated::Output)
    }
}

/// Whether a folder of this name is one that only tools write to.
pub fn is_cache_folder(name: &[u8]) -> bool {
    FOLDERS.get(name) == Some(&Generated::Cache)
}

fn table(caches: &'static str, outputs: &'static str) -> HashMap<&'static [u8], Generated> {
    let each = |(words, kind): (&'static str, _)| {
        words.split_ascii_whitespace().map(move |word| (word.as_bytes(), kind))
    };
    [(caches, Generated::Cache), (outputs, Generated::Output)].into_iter().flat_map(each).collect()
}

/// Hooks and settings can make git run programs, also those of a work tree or a submodule.
fn is_gits_own(inside: &[&[u8]]) -> bool {
    const SETTINGS: &str = "hooks info config config.worktree";
    match inside {
        [] => false,
        // A submodule's name can have several parts.
        [b"modules" | b"worktrees", _, rest @ ..] => {
            let is_known =
                |part: &&&[u8]| is_among(part, SETTINGS) || is_among(part, "objects refs logs");
            !rest.iter().find(is_known).is_some_and(|part| is_among(part, SETTINGS))
        }
        [first, ..] => !is_among(first, SETTINGS) && *first != b"commondir",
    }
}

#[cfg(test)]
mod tests {
    use super::Generated::*;
    use super::*;

    #[test]
    fn names_tell_what_is_generated() {
        for (kind, paths) in [
            (
                Some(Git),
                ".git/index .git/refs/heads/config .git/objects/info/packs lib/.git/HEAD .git/modules/a/b/refs/heads/hooks .git/worktrees/w/commondir",
            ),
            (
                Some(Cache),
                "a/__pycache__/b.pyc node_modules x.egg-info/PKG-INFO src/a.o /home/dev/.cargo/registry/x /home/dev/.cache/pip",
            ),
            (Some(Output), "target/debug/a build/deploy.sh lib.so"),
            (
                None,
                ".git .git/hooks/pre-push .git/info/exclude .git/config .git/commondir .git/modules/a/b/config .git/modules/logs/hooks/x .git/worktrees/w/config.worktree",
            ),
            (
                None,
                ".env build/.env .venv/.env.local src/a.py /usr/bin/git /home/dev/.cargo/config.toml pkg/mod/a.go",
            ),
        ] {
            for path in paths.split(' ') {
                assert_eq!(generated(path.as_bytes()), kind, "{path}");
            }
        }
    }
}
