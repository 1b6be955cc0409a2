//! Cuts a message into lines of tokens.
//!
//! Nesting is taken from indentation and tables from their bars, so that a message whose Markdown
//! is sloppy, rendered or absent has the same shape.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::path;
use super::token::{self, Span, Token, word_at};
use super::words::{AUXILIARIES, DETERMINERS, PREPOSITIONS, SUBORDINATORS, Words};

/// Fences in these languages may hold a list of files. The others hold code.
static LISTINGS: Words = Words::new("text txt plain plaintext tree");
static SHELLS: Words = Words::new("bash console fish powershell sh shell zsh");
/// A line that ends in one of these goes on in the next.
static DANGLING: Words = Words::new("also and but i not or you");
const DEEPEST_INDENT: usize = 64;
/// The most tokens that a line may have and still be a title.
pub const LONGEST_TITLE: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Text,
    Heading(usize),
    Numbered,
    Bullet,
    Code,
}

#[derive(Debug, Default)]
pub struct Line {
    pub role: Role,
    pub indent: usize,
    /// Whether it opens a paragraph.
    pub gap: bool,
    /// Whether it is a paragraph that is bold from end to end, as a title is.
    pub bold: bool,
    /// Whether it is a heading with fenced code under it.
    pub over_code: bool,
    /// Whether fenced code comes right after it.
    pub before_code: bool,
    /// The lines of that code, if it is for a shell.
    pub commands: Vec<String>,
    /// Whether it is part of a tree of files, drawn or indented, or is its root.
    pub in_tree: bool,
    /// The symbols before its first word: a tick, a cross, a tree's branches.
    pub marker: String,
    pub tokens: Vec<Token>,
    /// What follows the marker, with no Markdown but the backticks.
    pub text: String,
    /// The text and the path of each link that leads to a local file.
    pub links: Vec<(String, String)>,
}

pub fn lines(source: &str) -> Vec<Line> {
    let of_branches = path::speaks_of_branches(source);
    let mut cutter = Cutter { source, of_branches, ..Cutter::default() };
    let options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        cutter.take(event, range);
    }
    cutter.finish_line();
    mark_trees(&mut cutter.lines);
    cutter.lines
}

fn mark_trees(lines: &mut [Line]) {
    let is_drawn = |line: &Line| line.marker.contains(['├', '└', '│']);
    let goes_on = |line: &Line| line.role == Role::Code && !line.gap;
    for at in 0..lines.len() {
        let line = &lines[at];
        let is_root = line.tokens[0].path().is_some_and(|name| name.folder)
            && lines.get(at + 1).is_some_and(|next| {
                is_drawn(next)
                    || goes_on(next) && (next.indent > line.indent || next.marker.contains("--"))
            });
        lines[at].in_tree =
            is_drawn(line) || is_root || goes_on(line) && at > 0 && lines[at - 1].in_tree;
    }
}

#[derive(Default)]
struct Cutter<'a> {
    source: &'a str,
    of_branches: bool,
    lines: Vec<Line>,
    line: Line,
    spans: Vec<Span>,
    /// The target and the text so far of the open link.
    link: Option<(String, String)>,
    /// Where in `lines` the last heading is.
    heading: Option<usize>,
    /// How deep we are in something that the agent does not say itself.
    hidden: usize,
}

impl Cutter<'_> {
    fn take(&mut self, event: Event, range: Range<usize>) {
        if self.hidden > 0 {
            match event {
                Event::Start(_) => self.hidden += 1,
                Event::End(_) => self.hidden -= 1,
                _ => {}
            }
            return;
        }
        match event {
            Event::Start(tag) => self.open(tag, range),
            Event::End(TagEnd::Emphasis) => self.keep_if_in_a_name(range, 1),
            Event::End(TagEnd::Strong) => self.keep_if_in_a_name(range, 2),
            Event::End(TagEnd::Link) => {
                self.spans
                    .extend(self.link.take().map(|(target, text)| Span::Link { text, target }));
            }
            Event::End(_) => {
                self.finish_line();
                self.line = Line::default();
            }
            Event::Text(text) if self.line.role == Role::Code => {
                for row in text.lines() {
                    self.line.indent = row.len() - row.trim_start().len();
                    self.text(row);
                    self.finish_line();
                    self.line.role = Role::Code;
                }
            }
            Event::Text(text) => self.text(&text),
            Event::Code(code) if self.link.is_some() => self.text(&code),
            Event::Code(code) => self.spans.push(Span::Code(code.into_string())),
            Event::TaskListMarker(false) => self.text("☐ "),
            Event::TaskListMarker(true) => self.text("☑ "),
            Event::InlineHtml(html) if html.starts_with("<br") => self.text(" "),
            // A placeholder such as `<name>` must not vanish from the middle of a path.
            Event::InlineHtml(html) => self.text(&html),
            Event::SoftBreak | Event::HardBreak => {
                self.finish_line();
                let rest = self.source.as_bytes()[range.end..].iter().take(DEEPEST_INDENT);
                self.line.indent = rest.take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            }
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag, range: Range<usize>) {
        match tag {
            Tag::Emphasis => self.keep_if_in_a_name(range, 1),
            Tag::Strong => self.keep_if_in_a_name(range, 2),
            Tag::Link { dest_url, .. } => self.link = Some((dest_url.into_string(), String::new())),
            Tag::Heading { level, .. } => self.start_line(Role::Heading(level as usize), range),
            Tag::Paragraph if matches!(self.line.role, Role::Bullet | Role::Numbered) => {}
            Tag::Paragraph => {
                let first =
                    self.source[range.clone()].lines().next().unwrap_or_default().trim_end();
                let inner = first
                    .trim_end_matches(':')
                    .strip_prefix("**")
                    .and_then(|it| it.strip_suffix("**"));
                let bold = inner.is_some_and(|it| !it.contains("**") && !it.ends_with(['.', '!']));
                self.start_line(Role::Text, range);
                self.line.bold = bold;
            }
            Tag::List(_) => {}
            Tag::Item => {
                let item = self.source.get(range.clone()).unwrap_or_default().trim_start();
                let numbered = item.starts_with(|first: char| first.is_ascii_digit());
                self.start_line(if numbered { Role::Numbered } else { Role::Bullet }, range);
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(language))
                // A tree's root may have slipped onto the fence's line.
                if !language.is_empty() && !LISTINGS.has(&language) && !language.ends_with('/') =>
            {
                self.finish_line();
                if let Some(last) = self.lines.last_mut() {
                    last.before_code = true;
                    if SHELLS.has(&language) {
                        let rows = self.source[range].lines().skip(1);
                        last.commands.extend(rows.map(|row| row.trim().to_owned()));
                    }
                }
                if let Some(heading) = self.heading.and_then(|at| self.lines.get_mut(at)) {
                    heading.over_code = true;
                }
                self.hidden = 1;
            }
            Tag::CodeBlock(_) => self.start_line(Role::Code, range),
            Tag::Strikethrough | Tag::Image { .. } => {
                self.spans.push(Span::Code(String::new()));
                self.hidden = 1;
            }
            _ => self.hidden = 1,
        }
    }

    /// `__init__.py` and `a/*.c, b/*.c` are emphasis to a Markdown parser, and not to their writer.
    fn keep_if_in_a_name(&mut self, range: Range<usize>, width: usize) {
        let bytes = self.source.as_bytes();
        let joined_before = matches!(bytes[..range.start], [.., b'/' | b'.']);
        let joined_after = match bytes[range.end..] {
            [b'/', ..] => true,
            [b'.', next, ..] => next.is_ascii_alphanumeric(),
            _ => false,
        };
        if joined_before || joined_after {
            self.text(self.source.get(range.start..range.start + width).unwrap_or_default());
        }
    }

    fn text(&mut self, more: &str) {
        match (&mut self.link, self.spans.last_mut()) {
            (Some((_, text)), _) | (None, Some(Span::Text(text))) => text.push_str(more),
            _ => self.spans.push(Span::Text(more.to_owned())),
        }
    }

    fn start_line(&mut self, role: Role, range: Range<usize>) {
        self.finish_line();
        let (before, after) = self.source.as_bytes().split_at(range.start);
        let left = before.iter().rev().take(DEEPEST_INDENT).take_while(|&&byte| byte != b'\n');
        let right = after.iter().take(DEEPEST_INDENT).take_while(|&&byte| byte == b' ');
        self.line =
            Line { role, indent: left.count() + right.count(), gap: true, ..Line::default() };
    }

    fn finish_line(&mut self) {
        let mut line = std::mem::take(&mut self.line);
        let mut spans = std::mem::take(&mut self.spans);
        if let Some(Span::Text(text)) = spans.first_mut() {
            line.marker =
                text.drain(..marker_length(text)).filter(|c| !c.is_whitespace()).collect();
            if let Some((tick, mark)) =
                [("[ ] ", '☐'), ("[x] ", '☑')].into_iter().find(|(tick, _)| text.starts_with(tick))
            {
                text.drain(..tick.len());
                line.marker.push(mark);
            }
        }
        // A bold title stands over the list below it, whatever number or symbol it opens with.
        let is_title =
            line.bold || line.gap && line.marker.starts_with(|it: char| it.is_ascii_digit());
        if line.role == Role::Text
            && !is_title
            && !line.marker.is_empty()
            && !line.marker.contains(['⏺', '✦', '●'])
        {
            line.role = Role::Bullet;
        }
        line.tokens = token::tokens(&spans, self.of_branches);
        for span in &spans {
            if let Span::Link { text, target } = span {
                line.links.extend(path::link_target(target).map(|path| (text.clone(), path)));
            }
            match span {
                Span::Text(text) | Span::Link { text, .. } => line.text.push_str(text),
                Span::Code(code) => line.text.extend(["`", &code.replace('`', "'"), "`"]),
            }
        }
        match self.lines.last_mut() {
            _ if line.tokens.is_empty() => {}
            Some(last) if continues(last, &line) => {
                last.tokens.append(&mut line.tokens);
                last.links.append(&mut line.links);
                last.text.extend([" ", &line.text]);
            }
            _ => {
                if line.bold || matches!(line.role, Role::Heading(_)) {
                    self.heading = Some(self.lines.len());
                }
                self.lines.push(line);
            }
        }
    }
}

fn marker_length(text: &str) -> usize {
    let symbol = |c: char| !c.is_alphanumeric() && (!c.is_ascii() || " \t-+|#".contains(c));
    let rest = text.trim_start_matches(symbol);
    let digits = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = digits.strip_prefix(". ").filter(|_| digits.len() < rest.len());
    text.len() - numbered.unwrap_or(rest).len()
}

/// Whether `next` is the rest of a sentence that was wrapped.
fn continues(last: &Line, next: &Line) -> bool {
    if next.role != Role::Text || next.gap || next.text.starts_with("::") {
        return false;
    }
    match (last.tokens.last(), next.tokens.first()) {
        (Some(Token::Stop(_) | Token::Colon | Token::Bar), _) => false,
        (Some(Token::Comma), _) => true,
        (Some(end), _)
            if [&DANGLING, &PREPOSITIONS, &AUXILIARIES, &DETERMINERS, &SUBORDINATORS]
                .into_iter()
                .any(|words| end.among(words)) =>
        {
            true
        }
        (_, Some(Token::Path(_)))
            if last.tokens[0].path().is_some()
                || matches!(next.tokens.get(1), Some(Token::Dash | Token::Colon)) =>
        {
            false
        }
        (Some(Token::Word { .. }), Some(Token::Path(_)))
            if last.tokens.len() > LONGEST_TITLE
                || matches!(word_at(&last.tokens, 0), "i" | "it" | "make" | "you") =>
        {
            true
        }
        (_, Some(Token::Word { capital, .. })) => !capital,
        (_, Some(Token::Term)) => true,
        _ => false,
    }
}
