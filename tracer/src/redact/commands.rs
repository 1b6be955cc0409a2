//! Secrets that are known by their place in a command.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::looks::{self, is_in, is_literal, run};
use super::named::starts_a_pair;
use super::names::{self, Kind, is_name_byte};
use super::programs::{BEFORE_A_SCRIPT, ORDINARY, PROGRAMS, READ_INPUT, RUN_NOTHING, Takes};
use super::words::{Command, Word};

/// A here-document that holds a secret is no longer than this.
const LONGEST_INPUT: usize = 4096;

/// For each program, its rows.
static ROWS: LazyLock<HashMap<&[u8], Vec<usize>>> = LazyLock::new(|| {
    let mut rows = HashMap::<_, Vec<_>>::default();
    for (row, (programs, ..)) in PROGRAMS.iter().enumerate() {
        programs.split(' ').for_each(|it| rows.entry(it.as_bytes()).or_default().push(row));
    }
    rows
});

/// A row whose program has been named.
struct Rule {
    row: usize,
    /// How many operands have followed its verb, once that has come.
    operands: Option<usize>,
    /// Its program came first, and so is surely one and no host's or container's name.
    is_sure: bool,
}

struct Reader<'a> {
    source: &'a [u8],
    words: &'a [Word],
    found: &'a mut Vec<Range<usize>>,
}

/// `previous` is the command before this one in `source`.
pub fn find(source: &[u8], command: &Command, previous: &Command, found: &mut Vec<Range<usize>>) {
    let mut reader = Reader { source, words: &command.words, found };
    let (mut rules, mut input) = (Vec::<Rule>::new(), None);
    let runs_others = !is_in(RUN_NOTHING, reader.text(0));
    for index in 0..command.words.len() {
        let word = reader.text(index);
        reader.named(index);
        for rule in &mut rules {
            reader.apply(rule, index);
        }
        let follows_an_option = index > 0 && reader.text(index - 1).starts_with(b"-");
        let program = word.rsplit_str("/").next().unwrap_or(word);
        if index > 0 && !follows_an_option && is_in(ORDINARY, program) {
            rules.retain(|rule| matches!(PROGRAMS[rule.row].2, Takes::Input));
        }
        let is_program = index == 0 || runs_others && reader.text(index - 1) != b"--name";
        for &row in ROWS.get(program).filter(|_| is_program).into_iter().flatten() {
            if rules.iter().all(|rule| rule.row != row) {
                let operands = PROGRAMS[row].1.is_empty().then_some(0);
                rules.push(Rule { row, operands, is_sure: index == 0 });
            }
        }
        if is_in(READ_INPUT, word) {
            input = Some(Takes::Input);
        }
    }
    let takes = rules.iter().filter(|rule| rule.operands.is_some()).map(|it| PROGRAMS[it.row].2);
    let input = takes.chain(input).find(|it| matches!(it, Takes::Input | Takes::InputPair));
    reader.redirected(input);
    if let Some(input) = input.filter(|_| previous.is_piped) {
        Reader { words: &previous.words, ..reader }.printed(input, |_| true);
    }
}

fn is_listed(list: &str, word: &[u8]) -> bool {
    list.split(' ').any(|entry| match entry.strip_suffix('*') {
        Some(start) => word.starts_with(start.as_bytes()),
        None => word == entry.as_bytes(),
    })
}

fn is_operator(word: &[u8]) -> bool {
    matches!(word, b"<" | b"<<" | b"<<<" | b">" | b">>")
}

impl<'a> Reader<'a> {
    fn text(&self, index: usize) -> &'a [u8] {
        self.words.get(index).map_or(b"", |word| word.text(self.source))
    }

    fn take(&mut self, index: usize, part: Range<usize>) {
        if is_literal(&self.text(index)[part.clone()]) {
            self.found.push(self.words[index].place(part));
        }
    }

    fn take_from(&mut self, index: usize, start: usize) {
        self.take(index, start..self.text(index).len());
    }

    /// `--password SECRET`, and `PASSWORD=SECRET` where that is one word whatever it holds.
    fn named(&mut self, index: usize) {
        let word = self.text(index);
        let (name, rest) = word.split_at(run(word, is_name_byte));
        if rest.is_empty() && name.starts_with(b"-") && name.len() > 2 {
            let next = self.text(index + 1);
            // OpenSSL's and Java's way to say that the password itself follows.
            if next.starts_with(b"pass:") {
                return self.take_from(index + 1, 5);
            }
            let is_secret = match names::kind(name) {
                // Docker's `--secret` says where one is.
                _ if next.starts_with(b"-") || next.starts_with(b"id=") => false,
                Some(Kind::Perhaps) => looks::is_random(next),
                Some(Kind::Short) => next.len() > 2,
                kind => kind.is_some(),
            };
            if is_secret {
                self.take_from(index + 1, 0);
            }
        } else if rest.starts_with(b"=")
            && self.words[index].is_whole
            && (index == 0 || !is_in(BEFORE_A_SCRIPT, self.text(index - 1)))
            && names::kind(name).is_some_and(|kind| kind != Kind::Perhaps)
        {
            let is_next_pair = |&at: &usize| match word[at..] {
                [b'&' | b';' | b' ' | b',' | b'\n', ..] => starts_a_pair(&word[at + 1..]),
                [b'\\', b'n', ..] => true,
                _ => false,
            };
            let end = (name.len()..word.len()).find(is_next_pair).unwrap_or(word.len());
            let value = &word[name.len() + 1..end];
            if value.len() > 2 && !value.starts_with(b" ") {
                self.take(index, name.len() + 1..end);
            }
        }
    }

    fn apply(&mut self, rule: &mut Rule, index: usize) {
        let ((_, verbs, takes), word) = (PROGRAMS[rule.row], self.text(index));
        let Some(operands) = &mut rule.operands else {
            rule.operands = is_listed(verbs, word).then_some(0);
            return;
        };
        let is_operand = !word.starts_with(b"-") && !is_operator(self.text(index - 1));
        match takes {
            Takes::Value(options) | Takes::Attached(options) => {
                let Some((at, start)) = self.value(options, index) else { return };
                let value = &self.text(at)[start..];
                let is_port = value.iter().all(|it| it.is_ascii_digit() || b":.".contains(it))
                    && (value.len() <= 5 || value.contains(&b':'));
                if (at == index || matches!(takes, Takes::Value(_))) && (rule.is_sure || !is_port) {
                    self.take_from(at, start);
                }
            }
            Takes::Pair(options, sign) => {
                let Some((at, start)) = self.value(options, index) else { return };
                match self.text(at)[start..].split_once_str(&[sign]) {
                    // Some services take their key as the user's name.
                    Some((user, b"" | b"X" | b"x" | b"api_token")) if looks::is_random(user) => {
                        self.take(at, start..start + user.len());
                    }
                    Some((user, _)) => self.take_from(at, start + user.len() + 1),
                    None => {}
                }
            }
            Takes::Cookies(options) => {
                let Some((at, start)) = self.value(options, index) else { return };
                if let Some(sign) = self.text(at)[start..].find_byte(b'=') {
                    self.take_from(at, start + sign + 1);
                }
            }
            Takes::Operands(before) if is_operand => {
                // Further on, a sentence that names the command has resumed.
                let is_last = index + 1 == self.words.len();
                let is_due = *operands == before && rule.is_sure
                    || (before..before + 2).contains(operands)
                        && (is_last && rule.is_sure || looks::is_unlike_words(word));
                let is_a_value = self.text(index - 1).starts_with(b"--") && looks::is_words(word);
                if is_due && !is_a_value && !starts_a_pair(word.trim_end_with(|it| it == '=')) {
                    self.take_from(index, 0);
                }
                *operands += 1;
            }
            Takes::Last
                if is_operand
                    && rule.is_sure
                    && index + 1 == self.words.len()
                    && !self.text(index - 1).starts_with(b"-") =>
            {
                self.take_from(index, 0)
            }
            Takes::Fields(sign) if is_operand && !word.contains_str("://") => {
                if let Some(at) = word.find_byte(sign).filter(|_| !word.contains_str("=@")) {
                    self.take_from(index, at + 1);
                }
            }
            Takes::Logon if is_operand => {
                let end = word.rfind_byte(b'@').unwrap_or(word.len());
                if let Some(slash) = word[..end].find_byte(b'/').filter(|at| *at > 0) {
                    self.take(index, slash + 1..end);
                }
            }
            Takes::Setting if is_operand && !word.contains(&b'=') => {
                let next = self.text(index + 1);
                let is_secret = match names::kind(word).filter(|_| !next.starts_with(b"-")) {
                    Some(Kind::Perhaps) => looks::is_random(next),
                    // `git add token src` sets nothing.
                    Some(_) if self.text(1) == b"add" || !rule.is_sure => {
                        looks::is_unlike_words(next)
                    }
                    kind => kind.is_some(),
                };
                if is_secret {
                    self.take_from(index + 1, 0);
                }
            }
            _ => {}
        }
    }

    /// If the word at `index` is one of `options`: the word that holds its value, and where in that.
    fn value(&self, options: &str, index: usize) -> Option<(usize, usize)> {
        let word = self.text(index);
        matches!(word, [b'-' | b'/', ..]).then_some(())?;
        let next = (!self.text(index + 1).starts_with(b"-")).then_some((index + 1, 0));
        options.split(' ').map(str::as_bytes).find_map(|option| match word.strip_prefix(option) {
            Some([]) => next,
            Some([b'=', ..]) => Some((index, option.len() + 1)),
            Some(_) if option.len() == 2 || is_in(&["-hp", "/p:"], option) => {
                Some((index, option.len()))
            }
            // The last of several letters, as in `-su`.
            None if option.len() == 2 && word.len() <= 6 && word.ends_with(&option[1..]) => {
                next.filter(|_| word[1..].iter().all(u8::is_ascii_alphabetic))
            }
            _ => None,
        })
    }

    /// What the command is given with `<<<` or `<<`, and what it prints into a secret's file.
    fn redirected(&mut self, input: Option<Takes>) {
        let Some(index) = (0..self.words.len()).find(|&index| match self.text(index) {
            b"<<<" | b"<<" => input.is_some(),
            word => {
                is_operator(word) && word.starts_with(b">") && is_secrets_file(self.text(index + 1))
            }
        }) else {
            return;
        };
        match (self.text(index), input) {
            (b"<<<", Some(input)) => self.given(index + 1, input),
            (b"<<", Some(Takes::Input)) => {
                let end = self.words[self.words.len() - 1].end();
                let near = &self.source[end..self.source.len().min(end + LONGEST_INPUT)];
                let Some(start) = near.find_byte(b'\n').map(|at| at + 1) else { return };
                let mark = [b"\n", self.text(index + 1)].concat();
                let length =
                    near[start..].find(mark).filter(|&it| is_literal(&near[start..][..it]));
                self.found.extend(length.map(|length| end + start..end + start + length));
            }
            _ => self.printed(Takes::Input, |word| {
                !word.contains(&b' ') && !starts_a_pair(word.trim_end_with(|it| it == '='))
            }),
        }
    }

    /// The operands of `echo` or `printf`.
    fn printed(&mut self, input: Takes, may_be_secret: impl Fn(&[u8]) -> bool) {
        let is_printer = |&index: &usize| matches!(self.text(index), b"echo" | b"printf");
        let Some(printer) = (0..self.words.len()).find(is_printer) else { return };
        for index in printer + 1..self.words.len() {
            match self.text(index) {
                word if is_operator(word) => break,
                [b'-', _] | [b'-', _, _] => {}
                word if word.contains_str("%s") || !may_be_secret(word) => {}
                _ => self.given(index, input),
            }
        }
    }

    /// A word that is a secret, or `USER:SECRET`.
    fn given(&mut self, index: usize, input: Takes) {
        let word = self.text(index);
        let user = word.split_once_str(":").map(|(user, _)| user);
        match user.filter(|user| user.starts_with(b"$") || !looks::is_unlike_words(user)) {
            Some(user) if !user.contains(&b' ') => self.take_from(index, user.len() + 1),
            _ if matches!(input, Takes::Input) => self.take_from(index, 0),
            _ => {}
        }
    }
}

fn is_secrets_file(path: &[u8]) -> bool {
    let name = path.rsplit_str("/").next().unwrap_or(path);
    let name = name.strip_suffix(b".txt").unwrap_or(name);
    names::kind(name).is_some_and(|kind| matches!(kind, Kind::Password | Kind::Token))
        && name != b"passwd"
        || name == b".pgpass"
}
