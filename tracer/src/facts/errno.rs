//! Linux's error numbers.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Errno(pub u16);

impl Errno {
    pub const ENOENT: Errno = Errno(2);
    pub const EACCES: Errno = Errno(13);
    pub const EEXIST: Errno = Errno(17);
    pub const EXDEV: Errno = Errno(18);
    pub const ENOTDIR: Errno = Errno(20);
    pub const EISDIR: Errno = Errno(21);
    pub const EINVAL: Errno = Errno(22);
    pub const ENOTEMPTY: Errno = Errno(39);
    pub const ECONNABORTED: Errno = Errno(103);
    pub const ECONNREFUSED: Errno = Errno(111);
    pub const EINPROGRESS: Errno = Errno(115);

    /// Such as `EACCES`.
    pub fn name(self) -> Cow<'static, str> {
        // Those from 512 on are the kernel's own, and have no name that a user could look up.
        let name = syscalls::Errno::new(self.0.into()).name().filter(|_| self.0 < 512);
        name.map_or_else(|| format!("E{}", self.0).into(), Cow::from)
    }

    /// Such as `permission denied`.
    pub fn meaning(self) -> String {
        let text = std::io::Error::from_raw_os_error(self.0.into()).to_string();
        text.split(" (os error").next().unwrap_or_default().to_lowercase()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_their_names() {
        let names = [13, 39, 41, 95, 122, 9999].map(|number| Errno(number).name());
        assert_eq!(names, ["EACCES", "ENOTEMPTY", "E41", "EOPNOTSUPP", "EDQUOT", "E9999"]);
        assert_eq!(Errno::EACCES.meaning(), "permission denied");
    }
}
