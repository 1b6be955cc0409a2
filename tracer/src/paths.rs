//! Absolute paths as bytes. Nothing here looks at the disk.

use bstr::{BString, ByteSlice};

/// What is left of `path` below `folder`, without a leading slash: empty for the folder itself.
pub fn within<'a>(path: &'a [u8], folder: &[u8]) -> Option<&'a [u8]> {
    // Most mounts show a whole filesystem, and that takes no call of memcmp.
    let rest =
        if let [b'/'] = folder { path.strip_prefix(b"/") } else { path.strip_prefix(folder) };
    match rest? {
        rest if rest.is_empty() || folder.ends_with(b"/") => Some(rest),
        rest => rest.strip_prefix(b"/"),
    }
}

/// `rest` below `folder`.
pub fn join(folder: &[u8], rest: &[u8]) -> BString {
    let mut path = Vec::with_capacity(folder.len() + 1 + rest.len());
    path.extend_from_slice(folder);
    path.extend((!rest.is_empty() && !folder.ends_with(b"/")).then_some(b'/'));
    path.extend_from_slice(rest);
    path.into()
}

/// The folder that holds `path`, and its last component. The root has neither.
pub fn split(path: &[u8]) -> Option<(&[u8], &[u8])> {
    let slash = path.rfind_byte(b'/').filter(|slash| slash + 1 < path.len())?;
    Some((&path[..slash.max(1)], &path[slash + 1..]))
}

/// A path, and each folder above it.
pub fn upwards(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(Some(path), |path| Some(split(path)?.0))
}

/// The parts of a path or of a program's string, less `.` and empty ones.
pub fn components(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|part| !part.is_empty() && *part != b".")
}

/// Where `text` leads from `folder` if no symbolic link is on the way.
pub fn normalize(folder: &[u8], text: &[u8]) -> BString {
    let mut path = BString::from(if text.starts_with(b"/") { b"/" } else { folder });
    for part in components(text) {
        path = match part {
            b".." => split(&path).map_or(&b"/"[..], |(parent, _)| parent).into(),
            _ => join(&path, part),
        };
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_holds_only_whole_components() {
        assert_eq!(within(b"/a/b", b"/a"), Some(&b"b"[..]));
        assert_eq!(within(b"/a/b", b"/"), Some(&b"a/b"[..]));
        assert_eq!(within(b"/a", b"/a"), Some(&b""[..]));
        assert_eq!(within(b"/ab", b"/a"), None);
    }

    #[test]
    fn dots_and_slashes_are_resolved() {
        assert_eq!(normalize(b"/a/b", b"../c//./d/"), "/a/c/d");
        assert_eq!(normalize(b"/a", b"/../x"), "/x");
        assert_eq!(split(b"/a"), Some((&b"/"[..], &b"a"[..])));
        assert_eq!(split(b"/"), None);
    }
}
