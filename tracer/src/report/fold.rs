//! Fits any number of paths in a few lines.

use bstr::BString;

use crate::paths::{join, within};

/// Items that share a line.
#[derive(Debug)]
pub struct Group<'a, T> {
    /// The only item's path, or the folder that holds them all.
    pub path: BString,
    pub items: Vec<&'a (BString, T)>,
    /// They are what is left of a folder whose other items have lines of their own.
    pub rest: bool,
}

/// A folder that came or went with more than this in it is one thing, however much room there is.
const SMALL: usize = 4;

impl<T> Group<'_, T> {
    /// Whether the folder is itself one of the items.
    pub fn is_whole(&self) -> bool {
        !self.rest && self.items[0].0 == self.path
    }

    fn may_open(&self) -> bool {
        self.items.len() > 1 && !(self.is_whole() && self.items.len() > SMALL)
    }

    fn open(&self) -> Vec<Self> {
        let mut groups: Vec<Self> = Vec::new();
        let mut last = None;
        for item in &self.items {
            let rest = within(&item.0, &self.path).unwrap_or_default();
            let name = rest.split(|&byte| byte == b'/').next().unwrap_or_default();
            match groups.last_mut() {
                // Two files can show at one path, and opening must still get somewhere.
                Some(group) if last == Some(name) && !name.is_empty() => group.items.push(item),
                _ => groups.push(Group {
                    path: join(&self.path, name),
                    items: vec![item],
                    rest: false,
                }),
            }
            last = Some(name);
        }
        for group in groups.iter_mut().filter(|group| group.items.len() == 1) {
            group.path = group.items[0].0.clone();
        }
        groups
    }
}

/// Groups items that are all within `root` into at most `lines` lines, in the order of their paths.
pub fn fold<'a, T>(root: &[u8], items: &'a mut [(BString, T)], lines: usize) -> Vec<Group<'a, T>> {
    let (mut groups, mut rest) = (topmost(root, items), None);
    if groups.len() > lines {
        groups.sort_by_key(|group| std::cmp::Reverse(group.items.len()));
        let items = groups.drain(lines.saturating_sub(1)..).flat_map(|group| group.items).collect();
        rest = Some(Group { path: root.into(), items, rest: true });
        groups.sort_by(|a, b| a.path.cmp(&b.path));
    }
    let mut groups = open_smallest(groups, lines - usize::from(rest.is_some()));
    groups.extend(rest);
    groups
}

/// As [`fold`], but each file and folder right in `root` has a group, also past `lines`. So no
/// single file goes under in a crowd.
pub fn spread<'a, T>(
    root: &[u8],
    items: &'a mut [(BString, T)],
    lines: usize,
) -> Vec<Group<'a, T>> {
    open_smallest(topmost(root, items), lines)
}

fn topmost<'a, T>(root: &[u8], items: &'a mut [(BString, T)]) -> Vec<Group<'a, T>> {
    // A slash sorts first, so that what is in a folder follows it directly.
    let key = |byte: &u8| if *byte == b'/' { 0 } else { u16::from(*byte) + 1 };
    items.sort_by(|(a, _), (b, _)| {
        let shared = a.iter().zip(b.iter()).take_while(|(a, b)| a == b).count();
        a.get(shared).map(key).cmp(&b.get(shared).map(key))
    });
    let all = Group { path: root.into(), items: items.iter().collect(), rest: false };
    if all.items.len() <= 1 || all.may_open() { all.open() } else { vec![all] }
}

fn open_smallest<'a, T>(groups: Vec<Group<'a, T>>, room: usize) -> Vec<Group<'a, T>> {
    let open = |group: Group<'a, T>| (group.may_open().then(|| group.open()), group);
    let mut groups: Vec<_> = groups.into_iter().map(open).collect();
    while let Some((cost, index)) = groups
        .iter()
        .zip(0..)
        .filter_map(|((it, _), index)| Some((it.as_ref()?.len(), index)))
        .min()
        && groups.len() + cost - 1 <= room
    {
        let children = groups[index].0.take().unwrap_or_default();
        groups.splice(index..=index, children.into_iter().map(open));
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folded(paths: impl IntoIterator<Item = String>, lines: usize) -> Vec<String> {
        let mut items: Vec<_> = paths.into_iter().map(|path| (BString::from(path), ())).collect();
        let describe = |it: &Group<()>| {
            format!("{}{} {}", it.path, if it.rest { "+" } else { "" }, it.items.len())
        };
        fold(b"/p", &mut items, lines).iter().map(describe).collect()
    }

    fn many(folder: &str, count: usize) -> impl Iterator<Item = String> {
        (0..count).map(move |n| format!("{folder}/{n}"))
    }

    #[test]
    fn small_folders_open_and_bulk_stays_shut() {
        let paths = many("/p/a/b/big", 50).chain(many("/p/a-src", 2)).chain(["/p/a/f".into()]);
        assert_eq!(folded(paths, 5), ["/p/a/b/big 50", "/p/a/f 1", "/p/a-src/0 1", "/p/a-src/1 1"]);
    }

    #[test]
    fn a_folder_that_came_whole_is_one_line() {
        assert_eq!(folded(many("/p/new/lib", 5).chain(["/p/new".into()]), 10), ["/p/new 6"]);
    }

    #[test]
    fn what_does_not_fit_at_the_top_is_counted() {
        assert_eq!(folded(many("/p", 9).chain(many("/p/z", 2)), 3), ["/p/0 1", "/p/z 2", "/p+ 8"]);
    }

    #[test]
    fn two_files_at_one_path_both_show() {
        assert_eq!(folded(["/p/d/x".into(), "/p/d/x".into()], 5), ["/p/d/x 1", "/p/d/x 1"]);
    }
}
