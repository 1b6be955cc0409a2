//! The mount table, as `/proc/PID/mountinfo` gives it.

use bstr::{BString, ByteSlice};

use crate::facts::MountEntry;
use crate::paths::{join, within};

/// The caller's own mounts.
pub fn own() -> std::io::Result<Vec<MountEntry>> {
    Ok(parse(&std::fs::read("/proc/self/mountinfo")?))
}

/// The mounts that can be reached. Lines that make no sense are skipped.
pub fn parse(table: &[u8]) -> Vec<MountEntry> {
    reachable(&table.split_str("\n").filter_map(entry).collect::<Vec<_>>())
}

/// Those that no other covers.
pub fn reachable(all: &[MountEntry]) -> Vec<MountEntry> {
    let mut children = foldhash::HashMap::<u32, Vec<&MountEntry>>::default();
    for mount in all.iter().filter(|mount| mount.parent != mount.id) {
        children.entry(mount.parent).or_default().push(mount);
    }
    let under = |id: u32| children.get(&id).into_iter().flatten().copied();
    let known: foldhash::HashSet<_> = all.iter().map(|mount| mount.id).collect();
    let mut open: Vec<_> =
        all.iter().filter(|it| it.parent == it.id || !known.contains(&it.parent)).collect();
    let (mut reached, mut seen) = (Vec::new(), foldhash::HashSet::default());
    while let Some(mount) = open.pop() {
        if !seen.insert(mount.id) {
            continue;
        }
        let hides = |a: &MountEntry, b: &MountEntry| {
            a.point != b.point && within(&b.point, &a.point).is_some()
        };
        open.extend(
            under(mount.id).filter(|child| !under(mount.id).any(|sibling| hides(sibling, child))),
        );
        if !under(mount.id).any(|child| child.point == mount.point) {
            reached.push(mount.clone());
        }
    }
    reached.sort_by(|a, b| (&a.point, a.id).cmp(&(&b.point, b.id)));
    reached
}

/// The mount that holds `path`, and the path within its filesystem. `path` is absolute and has no
/// symbolic links in its folders.
pub fn locate<'a>(mounts: &'a [MountEntry], path: &[u8]) -> Option<(&'a MountEntry, BString)> {
    let holders = mounts.iter().filter_map(|mount| Some((mount, within(path, &mount.point)?)));
    let (mount, rest) = holders.max_by_key(|(mount, _)| mount.point.len())?;
    Some((mount, join(&mount.root, rest)))
}

fn entry(line: &[u8]) -> Option<MountEntry> {
    let mut fields = line.split_str(" ");
    let mut text = || fields.next()?.to_str().ok();
    let (id, parent) = (text()?.parse().ok()?, text()?.parse().ok()?);
    let (major, minor) = text()?.split_once(':')?;
    let device = (major.parse().ok()?, minor.parse().ok()?);
    let (root, point) = (unescape(fields.next()?), unescape(fields.next()?));
    let kind = unescape(fields.skip_while(|field| *field != b"-").nth(1)?).to_string();
    Some(MountEntry { id, parent, device, root, point, kind })
}

/// The kernel writes a space, tab, newline or backslash as a backslash and three octal digits.
fn unescape(mut field: &[u8]) -> BString {
    let mut plain = BString::default();
    loop {
        field = match field {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                plain.push((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'));
                rest
            }
            [byte, rest @ ..] => {
                plain.push(*byte);
                rest
            }
            [] => return plain,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: &[u8] = b"\
1 0 8:1 / / rw - ext4 /dev/a rw
2 1 0:20 / /m/under rw - tmpfs t rw
3 1 0:21 / /m rw shared:1 master:2 - tmpfs t rw
4 3 0:22 / /m rw - ramfs t rw
5 1 8:1 /src\\040a /view\\134 rw - ext4 /dev/a rw
nonsense
";

    #[test]
    fn covered_mounts_are_left_out() {
        assert_eq!(parse(TABLE).iter().map(|mount| mount.id).collect::<Vec<_>>(), [1, 4, 5]);
    }

    #[test]
    fn a_path_is_located_in_its_filesystem() {
        let mounts = parse(TABLE);
        let place = |path: &str| {
            locate(&mounts, path.as_bytes()).map(|(mount, path)| (mount.id, path.to_string()))
        };
        assert_eq!(place("/view\\/f"), Some((5, "/src a/f".into())));
        assert_eq!(place("/m"), Some((4, "/".into())));
        assert_eq!(place("/mm"), Some((1, "/mm".into())));
    }
}
