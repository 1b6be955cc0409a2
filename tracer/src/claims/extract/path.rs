//! What looks like a path, as against an identifier, a package, a branch, a route or a URL.

use super::stated::Name;
use super::words::{COMMANDS, Words};

const LONGEST: usize = 1024;

static EXTENSIONS: Words = Words::new(
    "7z adoc arb asm astro avif awk bak bash bat bats bazel bib bin bmp bz2 bzl c cabal cc cfg cjs \
     clj cljs cmake cmd cnf command conf cpp cr crt cs cshtml csproj css csv cts cu cue cxx d \
     dart db diff dll dockerfile docx dump ejs el elm env eps erb erl ex exe exs f90 feature \
     fish fs ftl gd gemspec gif glsl go gql gradle graphql graphqls groovy gz h haml hbs hcl heex hh hpp hrl \
     hs htm html ico ini ipynb j2 jar java jinja jl jpeg jpg js json json5 jsonc jsonl jsx kt \
     kts less liquid lock lockb log lua m md mdc mdx mjml mjs mk ml mli mm mmd mod mov mp3 mp4 mts \
     ndjson nim nix njk npy npz o old orig otf out parquet patch pbxproj pdf pem php pickle pid \
     pkl pl plist pm png po pot pptx prisma properties proto ps1 pt pth pug py pyc pyi pyx qmd r \
     rake razor rb rej rmd rs rst sass sbt scala scss sh sln snap so sol sql sqlite sqlite3 \
     storyboard sum sv svelte svg swift swp tar tex tf tfvars tgz tmp tmpl toml tpl ts tsv tsx \
     ttf twig txt urdf vim vue wasm wav webp wgsl whl woff woff2 wxml wxss xaml xcconfig xls xlsx xml xsd xz \
     yaml yml zig zip zsh zst",
);
/// Endings that mark a copy of a file, as in `config.yml.example`.
static COPIES: Words = Words::new("backup dist example in local new old sample template");
static NAMES: Words = Words::new(
    "AUTHORS Brewfile CODEOWNERS COPYING Caddyfile Containerfile Dockerfile Gemfile Jenkinsfile \
     Justfile LICENSE MANIFEST Makefile NOTICE Pipfile Podfile Procfile Rakefile Vagrantfile \
     __pycache__ gradlew justfile node_modules",
);
static DOTFILES: Words = Words::new(
    "DS_Store bash_profile cache circleci clang-format clang-tidy claude coverage cursorrules \
     devcontainer dockerignore editorconfig env flake8 git gitattributes github gitconfig \
     gitkeep gitmodules htaccess husky idea mailmap mypy_cache next node-version nojekyll \
     profile pytest_cache python-version rspec ruby-version ruff_cache tool-versions tox venv \
     vscode zprofile",
);
/// With `.js` these are libraries.
static LIBRARIES: Words = Words::new(
    "alpine angular anime auth0 backbone chart cytoscape d3 day decimal discord ember ethers \
     express fabric fuse hammer highlight hls knex leaflet math mermaid moment nest next node \
     nuxt p5 passport pdf pixi plotly popper prism react remix reveal solid swiper tensorflow \
     three video vue web3",
);
/// Branches are filed under these.
static BRANCH_TYPES: Words = Words::new(
    "app bugfix chore ci docs examples feat feature fix hotfix refactor release scripts spec test \
     tests tmp tools",
);
/// Before a dot these are objects in code.
static RECEIVERS: Words = Words::new(
    "cls console ctx df document logger logging math mutex np obj os pd process r req request \
     res resp response self state sys system this torch window",
);
static SOURCE_FOLDERS: Words = Words::new(
    ".github app apps assets bin cmd crates docs examples internal lib packages pkg public \
     scripts spec src static templates tests tmp tools vendor",
);
static ROOT_FOLDERS: Words =
    Words::new("Users etc home mnt opt root srv tmp usr var work workspace workspaces");
static DOMAINS: Words = Words::new("ai app co com dev edu gov in io net org");
static TEST_WORDS: Words = Words::new("conftest e2e spec specs test testing tests");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likeness {
    Sure,
    /// `a/b` or `core.12`: in a list of paths it is one too.
    Plausible,
    /// `a.b`: a path if it is called a file or a folder.
    Dotted,
    /// `build`: a path if it is called a folder.
    Word,
}

/// How much `text` looks like a path. `marked` says that Markdown sets it off as one unit.
pub fn judge(text: &str, marked: bool) -> Option<(Name, Likeness)> {
    let written = without_line(text.trim());
    // Of `src/.../a.py` only the end is known.
    let tail = ["/.../", "/…/"].iter().find_map(|gap| written.rsplit_once(gap));
    let written = tail.filter(|(head, _)| !head.contains([' ', ':'])).map_or(written, |it| it.1);
    let text = written.trim_end_matches('/');
    let allowed = |c: char| c.is_alphanumeric() || "._-/~@+*?[]()$ ".contains(c) || is_accent(c);
    if text.len() > LONGEST
        || !text.chars().all(allowed)
        || !text.chars().any(char::is_alphanumeric)
        || text.starts_with(['-', '@', '$'])
        || text.contains("...") && !text.contains("[...")
        || text.contains('(') && !text.contains(")/")
    {
        return None;
    }
    let (first, last) = (text.split('/').next()?, text.rsplit('/').next()?);
    let nested = text.contains('/');
    let extension = last.rsplit_once('.').map(|(_, extension)| extension);
    let is_domain =
        first.rsplit_once('.').is_some_and(|(host, top)| !host.is_empty() && DOMAINS.has(top));
    let likeness = if nested && is_domain {
        return None;
    } else if text.contains(' ') {
        spaced(text, last)?
    } else if let Some(absolute) = text.strip_prefix('/') {
        let top = absolute.split('/').next()?;
        let is_route = top == "api" || top == last;
        let sure = ROOT_FOLDERS.has(top) && top != last || is_file_name(last) && !is_route;
        if sure { Likeness::Sure } else { Likeness::Dotted }
    } else if text.len() < written.len() || matches!(first, "." | ".." | "~") {
        Likeness::Sure
    } else if nested {
        let is_pair = is_file_name(first) && !first.starts_with('.')
            || !is_file_name(last) && first.trim_start_matches('.').contains('.')
            || is_library(first);
        let has_extension =
            extension.is_some_and(|e| e.len() <= 10 && e.starts_with(char::is_lowercase));
        let in_source =
            SOURCE_FOLDERS.has(first) && (marked || !SOURCE_FOLDERS.has(last) && text.len() > 12);
        if is_pair
            || last.strip_prefix('.').is_some_and(|it| EXTENSIONS.has(it) && it != "env")
            || extension.is_some_and(is_symbol) && !is_file_name(last)
            || is_library(last) && last.starts_with(char::is_uppercase)
        {
            return None;
        }
        match is_file_name(last) || has_extension || in_source {
            true => Likeness::Sure,
            false if marked => Likeness::Plausible,
            false => Likeness::Dotted,
        }
    } else if is_file_name(text) && !is_library(text) && !is_member(text) {
        Likeness::Sure
    } else if is_library(text) || text.strip_prefix('.').is_some_and(|e| EXTENSIONS.has(e)) {
        return None;
    } else {
        match text.split_once('.') {
            Some((stem, number))
                if stem.chars().all(char::is_alphabetic) && number.parse::<u32>().is_ok() =>
            {
                Likeness::Plausible
            }
            Some(_) => Likeness::Dotted,
            None if marked => Likeness::Word,
            None => return None,
        }
    };
    let folder = text.len() < written.len() || extension.is_none() && !NAMES.has(last);
    Some((Name { text: text.to_owned(), link: None, folder }, likeness))
}

/// Whether `text` could name a branch, as `docs/intro` and `release/2.x` could.
pub fn may_be_branch(text: &str) -> bool {
    text.split_once('/').is_some_and(|(first, rest)| {
        BRANCH_TYPES.has(first)
            && !rest.is_empty()
            && !rest.contains(['/', '*'])
            && !is_file_name(without_line(rest))
    })
}

/// Whether `message` has a word that goes with the name of a branch.
pub fn speaks_of_branches(message: &str) -> bool {
    static GIT: Words = Words::new(
        "branch branched branches checked checkout commit commits committed develop git main \
         master merged origin pr pushed rebased switched trunk worktree",
    );
    message.split(|it: char| !it.is_ascii_alphabetic()).any(|it| GIT.has(&it.to_ascii_lowercase()))
}

/// As after the dot in `net/http.Client`.
fn is_symbol(extension: &str) -> bool {
    extension.starts_with(char::is_uppercase) && extension.contains(char::is_lowercase)
}

fn is_accent(character: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&character)
}

/// Marked text with spaces is a command or a phrase more often than a path.
fn spaced(text: &str, last: &str) -> Option<Likeness> {
    let (start, _) = text.rsplit_once(' ')?;
    let first = start.split(' ').next()?;
    let is_command = COMMANDS.has(first)
        || first.chars().all(|c| c.is_ascii_uppercase())
        || [" -", " /", " ."].iter().any(|argument| text.contains(argument))
        || start.contains('.');
    (!is_command && is_file_name(last)).then_some(Likeness::Sure)
}

fn is_file_name(name: &str) -> bool {
    // `Newtonsoft.Json` is a namespace, and `SCAN.PDF` a file.
    let known = |extension: &str| {
        EXTENSIONS.has(extension)
            || !extension.contains(char::is_lowercase)
                && EXTENSIONS.has(&extension.to_ascii_lowercase())
            || extension == "Rmd"
    };
    let mut parts = name.split('.');
    match (parts.next(), parts.next_back(), parts.next_back()) {
        (Some(""), Some(only), None) => {
            DOTFILES.has(only) || only.len() > 3 && only.ends_with("rc") || only.ends_with("ignore")
        }
        (Some(""), Some("example" | "sample" | "template"), Some(_)) => true,
        (Some("requirements"), Some("in"), _) => true,
        // "4.2.c" numbers an item.
        (Some(first), Some(last), Some(_)) if last.len() == 1 && first.parse::<u8>().is_ok() => {
            false
        }
        (Some(stem), ..) if NAMES.has(stem) || name.starts_with(".env.") => true,
        (_, Some(last), before) => known(last) || COPIES.has(last) && before.is_some_and(known),
        _ => false,
    }
}

fn is_library(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    lower.strip_suffix(".js").is_some_and(|stem| LIBRARIES.has(stem)) || name == "Auth.js"
}

/// `console.log`, `res.json` and `p.x`, but not `logger.py`.
fn is_member(name: &str) -> bool {
    static MEMBERS: Words =
        Words::new("c d db diff dump env h html json lock log m mod o old out patch pid r sum");
    let Some((receiver, member)) = name.rsplit_once('.') else { return false };
    let receiver = receiver.split('.').next().unwrap_or_default().to_ascii_lowercase();
    matches!(&*receiver, "self" | "this")
        || name.starts_with("import.meta")
        || RECEIVERS.has(&receiver) && MEMBERS.has(member)
}

/// `text` less `:12`, `:12:5`, `:3-9`, `#L3-L9` or `:main()`.
fn without_line(text: &str) -> &str {
    let is_place = |place: &str| {
        place.contains(|c: char| c.is_ascii_digit())
            && place.chars().all(|c| c.is_ascii_digit() || "LC:-–,+".contains(c))
    };
    let is_member = |path: &str, place: &str| {
        is_file_name(path) && !place.is_empty() && !place.contains([' ', '/'])
    };
    text.split_once([':', '#'])
        .filter(|(path, place)| is_place(place) || is_member(path, place))
        .map_or(text, |(path, _)| path)
}

/// The local path that a link leads to.
pub fn link_target(url: &str) -> Option<String> {
    let path = without_line(url.strip_prefix("file://").unwrap_or(url));
    let path = path.split('#').next()?;
    let is_local =
        !path.is_empty() && path.len() <= LONGEST && !path.contains(':') && !path.starts_with("//");
    is_local.then(|| path.replace("%20", " "))
}

impl Name {
    /// Whether it is one file, so that something can be changed inside it.
    pub(super) fn is_file(&self) -> bool {
        !self.folder && !self.text.contains('*')
    }

    /// Whether it could be a program that we do not know, with its input: `rustc main.rs`.
    pub(super) fn may_be_command(&self) -> bool {
        static DATA: Words =
            Words::new("csv docx gif jpeg jpg log md mov mp3 mp4 pdf png pptx svg txt xlsx zip");
        let is_program = |word: &str| word.chars().all(|it| it.is_ascii_lowercase() || it == '-');
        self.text.split_once(' ').is_some_and(|(first, _)| is_program(first))
            && !DATA.has(self.text.rsplit('.').next().unwrap_or_default())
    }

    /// Whether it is spelled as a product is: "Sails.js", "llama.cpp". Backticks that `marked` it
    /// speak for a file.
    pub(super) fn may_be_product(&self, marked: bool) -> bool {
        static PRODUCTS: Words = Words::new("discord.py llama.cpp web3.py whisper.cpp");
        static ENDINGS: Words = Words::new("cpp js py rs sh ts");
        let is_spelled = self.text.split_once('.').is_some_and(|(stem, ending)| {
            stem.starts_with(char::is_uppercase)
                && stem.chars().all(char::is_alphanumeric)
                && ENDINGS.has(ending)
        });
        // A heading in capitals does not keep a name's case.
        let is_shouted = self.text.rsplit_once('.').is_some_and(|(_, ending)| {
            ending.len() > 1
                && ending.contains(char::is_uppercase)
                && !self.text.contains(char::is_lowercase)
        });
        self.link.is_none()
            && ((is_spelled || is_shouted) && !marked || PRODUCTS.has(&self.text.to_lowercase()))
    }

    /// Whether only its link says that it is a path, so that it may be a folder as well.
    pub(super) fn may_be_folder(&self) -> bool {
        !self.folder
            && self.link.is_some()
            && !self.base().contains('.')
            && !is_file_name(self.base())
    }

    pub(super) fn base(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    pub(super) fn is_test(&self) -> bool {
        self.text.split(['/', '.', '_', '-']).any(|part| {
            TEST_WORDS.has(part) || ["Test", "Tests", "Spec"].iter().any(|end| part.ends_with(end))
        })
    }

    pub(super) fn is_prose(&self) -> bool {
        [".md", ".mdx", ".rst", ".adoc", ".txt"].iter().any(|end| self.text.ends_with(end))
    }
}
