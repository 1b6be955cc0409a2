//! Questions about the running kernel's types.
//!
//! This reads BTF in place and indexes only what the probe asks about. A general parser, or a search
//! of all types for each name, would take several times as long as the rest of the start.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::mm::{MapFlags, ProtFlags, mmap};

use crate::error::hinted;

const VMLINUX: &str = "/sys/kernel/btf/vmlinux";
const BTRFS: &str = "/sys/kernel/btf/btrfs";

pub const REQUIREMENT: &str = "turntrace needs Linux 5.17 or later, built with CONFIG_DEBUG_INFO_BTF. `turntrace doctor` shows the rest.";

/// The functions and typedefs that can be asked about start with one of these.
const PREFIXES: [&[u8]; 3] = [b"security_", b"bpf_", b"btf_trace_"];

mod kind {
    pub const INT: u32 = 1;
    pub const POINTER: u32 = 2;
    pub const ARRAY: u32 = 3;
    pub const STRUCT: u32 = 4;
    pub const UNION: u32 = 5;
    pub const ENUM: u32 = 6;
    pub const TYPEDEF: u32 = 8;
    pub const VOLATILE: u32 = 9;
    pub const CONST: u32 = 10;
    pub const FUNCTION: u32 = 12;
    pub const PROTOTYPE: u32 = 13;
    pub const VARIABLE: u32 = 14;
    pub const SECTION: u32 = 15;
    pub const DECLARATION_TAG: u32 = 17;
    pub const TYPE_TAG: u32 = 18;
    pub const WIDE_ENUM: u32 = 19;
}

#[derive(Default)]
pub struct Types {
    /// The kernel's own, and then perhaps a module's.
    parts: Vec<Part>,
    /// The IDs of those that can be asked about, each after the hash of its name, in order.
    ids: Vec<(u32, u32)>,
}

/// One file of BTF. Its IDs and the offsets of its strings go on from those of the part before.
struct Part {
    words: Cow<'static, [u32]>,
    /// Where in `words` each type starts.
    starts: Vec<u32>,
    /// Which of the bytes are strings.
    strings: Range<usize>,
}

/// Three words, then entries that depend on the kind.
#[derive(Clone, Copy)]
struct Type<'a> {
    name: u32,
    kind: u32,
    /// The type that it refers to, for the kinds that refer to one.
    inner: u32,
    entries: &'a [u32],
}

impl Type<'_> {
    fn at(words: &[u32], start: usize) -> Option<Type<'_>> {
        let (&[name, info, inner], rest) = words.get(start..)?.split_first_chunk()?;
        let (kind, count) = (info >> 24 & 0x7F, info as usize & 0xFF_FFFF);
        let length = match kind {
            kind::INT | kind::VARIABLE | kind::DECLARATION_TAG => 1,
            kind::ARRAY => 3,
            kind::ENUM | kind::PROTOTYPE => 2 * count,
            kind::STRUCT | kind::UNION | kind::SECTION | kind::WIDE_ENUM => 3 * count,
            _ if kind < kind::WIDE_ENUM => 0,
            _ => return None,
        };
        Some(Type { name, kind, inner, entries: rest.get(..length)? })
    }
}

impl Types {
    pub fn of_this_kernel() -> Result<Types> {
        if !Path::new(VMLINUX).exists() {
            return Err(hinted(
                format!("this kernel has no BTF ({VMLINUX} is missing)"),
                REQUIREMENT,
            ));
        }
        let mut types = Types::default();
        let base = read(VMLINUX).with_context(|| format!("cannot read {VMLINUX}"))?;
        types.add(base).ok_or_else(|| {
            hinted(format!("{VMLINUX} is not BTF that turntrace knows"), REQUIREMENT)
        })?;
        // A module's types go on from the kernel's. Without these, subvolumes are not told apart.
        read(BTRFS).ok().and_then(|module| types.add(module));
        Ok(types)
    }

    fn add(&mut self, words: Cow<'static, [u32]>) -> Option<()> {
        let &[magic, header, types, types_length, strings, strings_length] = words.first_chunk()?;
        let section = |start: u32, length: u32| {
            let start = header as usize + start as usize;
            Some(start..start + length as usize).filter(|it| it.end <= size_of_val(&*words))
        };
        let (types, strings) = (section(types, types_length)?, section(strings, strings_length)?);
        (magic as u16 == 0xEB9F && types.start % 4 == 0).then_some(())?;
        let (mut start, mut starts, mut named) = (types.start / 4, Vec::new(), Vec::new());
        while start < types.end / 4 {
            let found = Type::at(&words[..types.end / 4], start)?;
            starts.push(start as u32);
            start += 3 + found.entries.len();
            if found.name != 0
                && [kind::STRUCT, kind::FUNCTION, kind::TYPEDEF].contains(&found.kind)
            {
                named.push((starts.len() as u32, found.name, found.kind == kind::STRUCT));
            }
        }
        let before: u32 = self.parts.iter().map(|part| part.starts.len() as u32).sum();
        self.parts.push(Part { words, starts, strings });
        for (id, name, is_structure) in named {
            if is_structure || PREFIXES.iter().any(|it| self.onwards(name).starts_with(it)) {
                self.ids.push((hash(self.string(name)), before + id));
            }
        }
        self.ids.sort_unstable();
        Some(())
    }

    /// BTF that has only these functions and typedefs, each under its own ID. That is all that aya
    /// needs for attaching, and it reads and searches this many times as fast as the whole.
    pub fn for_attaching(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
        let (mut types, mut strings) = (Vec::new(), vec![0]);
        for name in names {
            for id in self.named(name.as_ref()) {
                if let Some(found) = self.get(id).filter(|found| found.kind != kind::STRUCT) {
                    types.resize(types.len().max(id as usize), [0, kind::POINTER << 24, 0]);
                    types[id as usize - 1] = [strings.len() as u32, found.kind << 24, 0];
                    strings.extend(name.as_ref().bytes().chain([0]));
                }
            }
        }
        file(types.as_flattened(), &strings)
    }

    fn get(&self, id: u32) -> Option<Type<'_>> {
        let mut index = id.checked_sub(1)? as usize;
        for part in &self.parts {
            match part.starts.get(index) {
                Some(&start) => return Type::at(&part.words, start as usize),
                None => index -= part.starts.len(),
            }
        }
        None
    }

    /// The strings from this offset on.
    fn onwards(&self, offset: u32) -> &[u8] {
        let mut offset = offset as usize;
        for Part { words, strings, .. } in &self.parts {
            match offset.checked_sub(strings.len()) {
                Some(rest) => offset = rest,
                None => return &bytemuck::cast_slice(words)[strings.start + offset..strings.end],
            }
        }
        &[]
    }

    fn string(&self, offset: u32) -> &[u8] {
        std::ffi::CStr::from_bytes_until_nul(self.onwards(offset)).unwrap_or_default().to_bytes()
    }

    /// The IDs of the types that have this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = u32> {
        let hash = hash(name.as_bytes());
        let rest = &self.ids[self.ids.partition_point(|it| it.0 < hash)..];
        let is_it =
            |id: &u32| self.get(*id).is_some_and(|it| self.string(it.name) == name.as_bytes());
        let ids = rest.iter().take_while(|it| it.0 == hash).map(|it| it.1);
        ids.filter(is_it).collect::<Vec<_>>().into_iter()
    }

    /// The type and those that it refers to, in turn.
    fn chain(&self, id: u32) -> impl Iterator<Item = Type<'_>> {
        std::iter::successors(self.get(id), |found| self.get(found.inner)).take(32)
    }

    /// Looks through typedefs and qualifiers.
    fn bare(&self, id: u32) -> Option<Type<'_>> {
        self.chain(id).find(|found| {
            ![kind::TYPEDEF, kind::CONST, kind::VOLATILE, kind::TYPE_TAG].contains(&found.kind)
        })
    }

    pub fn function(&self, name: &str) -> Option<u32> {
        self.named(name).find(|&id| self.get(id).is_some_and(|found| found.kind == kind::FUNCTION))
    }

    pub fn has_tracepoint(&self, name: &str) -> bool {
        self.named(&format!("btf_trace_{name}")).next().is_some()
    }

    /// The offset in bytes of a path such as `file.f_path.dentry`. Alternatives are parted by `|`.
    pub fn offset(&self, paths: &str) -> Option<u32> {
        paths.split('|').find_map(|path| {
            let (name, members) = path.split_once('.')?;
            let descend = |(offset, id), member| {
                self.member(id, member).map(|(inner, id)| (offset + inner, id))
            };
            self.named(name).find_map(|id| Some(members.split('.').try_fold((0, id), descend)?.0))
        })
    }

    /// A member's offset and type. It may be one of an anonymous union or structure.
    fn member(&self, id: u32, wanted: &str) -> Option<(u32, u32)> {
        let aggregate =
            self.bare(id).filter(|found| [kind::STRUCT, kind::UNION].contains(&found.kind))?;
        aggregate.entries.as_chunks().0.iter().find_map(|&[name, id, place]| {
            // The top byte is a bit field's width.
            let offset = (place & 0xFF_FFFF) / 8;
            match self.string(name) {
                b"" => self.member(id, wanted).map(|(inner, id)| (offset + inner, id)),
                name => (name == wanted.as_bytes()).then_some((offset, id)),
            }
        })
    }

    /// For each argument of a function, or of a type of pointers to one, the structure that it
    /// points to. Any other argument gives an empty name.
    pub fn arguments(&self, name: &str) -> Option<Vec<String>> {
        let mut callable = self
            .named(name)
            .filter(|&id| self.get(id).is_some_and(|found| found.kind != kind::STRUCT));
        let prototype = self.chain(callable.next()?).find(|found| found.kind == kind::PROTOTYPE)?;
        let pointee = |&[_, id]: &[u32; 2]| {
            let pointer = self.bare(id).filter(|found| found.kind == kind::POINTER)?;
            let target = self.bare(pointer.inner).filter(|found| found.kind == kind::STRUCT)?;
            Some(String::from_utf8_lossy(self.string(target.name)).into_owned())
        };
        Some(
            prototype
                .entries
                .as_chunks()
                .0
                .iter()
                .map(|it| pointee(it).unwrap_or_default())
                .collect(),
        )
    }
}

/// Maps the file where the kernel allows that, since it hands it out only a page for each read.
#[expect(unsafe_code, reason = "only a mapping spares copying several megabytes")]
fn read(path: &str) -> std::io::Result<Cow<'static, [u32]>> {
    let file = std::fs::File::open(path)?;
    let length = file.metadata()?.len() as usize;
    // SAFETY: the mapping is new, aligned and never removed, and it ends with a whole page. The
    // kernel's types do not change.
    let mapped = unsafe {
        mmap(std::ptr::null_mut(), length, ProtFlags::READ, MapFlags::PRIVATE, &file, 0)
            .map(|start| std::slice::from_raw_parts(start.cast(), length.div_ceil(4)))
    };
    mapped.map(Cow::Borrowed).or_else(|_| Ok(words(&std::fs::read(path)?)))
}

fn hash(name: &[u8]) -> u32 {
    foldhash::fast::FixedState::default().hash_one(name) as u32
}

fn words(bytes: &[u8]) -> Cow<'static, [u32]> {
    let mut words = vec![0; bytes.len().div_ceil(4)];
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
    words.into()
}

fn file(types: &[u32], strings: &[u8]) -> Vec<u8> {
    let length = size_of_val(types) as u32;
    let header = [0x1_EB9F, 24, 0, length, length, strings.len() as u32];
    [bytemuck::cast_slice(&header), bytemuck::cast_slice(types), strings].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `struct outer { int a; union { struct pair p; }; }`, `struct pair { int x; int y; }` and
    /// `int bpf_f(int, const struct pair *)`.
    fn sample() -> Vec<u8> {
        let strings = b"\0outer\0pair\0a\0p\0x\0y\0bpf_f\0";
        let [outer, pair, a, p, x, y, function] = [1, 7, 12, 14, 16, 18, 20];
        let types: &[&[u32]] = &[
            &[0, kind::INT << 24, 4, 32],
            &[pair, kind::STRUCT << 24 | 2, 8, x, 1, 0, y, 1, 32],
            &[0, kind::UNION << 24 | 1, 8, p, 2, 0],
            &[outer, kind::STRUCT << 24 | 2, 16, a, 1, 0, 0, 3, 64],
            &[0, kind::CONST << 24, 2],
            &[0, kind::POINTER << 24, 5],
            &[0, kind::PROTOTYPE << 24 | 2, 1, 0, 1, 0, 6],
            &[function, kind::FUNCTION << 24, 7],
        ];
        file(&types.concat(), strings)
    }

    #[test]
    fn members_and_arguments_are_found() {
        let mut types = Types::default();
        types.add(words(&sample())).unwrap();
        assert_eq!(
            ["outer.p.y", "outer.gone|pair.y", "outer.a.x"].map(|path| types.offset(path)),
            [Some(12), Some(4), None]
        );
        assert_eq!(types.arguments("bpf_f").unwrap(), ["", "pair"]);
        assert_eq!(["bpf_f", "pair"].map(|name| types.function(name)), [Some(8), None]);
    }

    #[test]
    fn the_btf_for_attaching_keeps_a_functions_id() {
        let mut types = Types::default();
        types.add(words(&sample())).unwrap();
        let btf =
            aya::Btf::parse(&types.for_attaching(["bpf_f"]), aya::Endianness::default()).unwrap();
        let function = (kind::FUNCTION).try_into().unwrap();
        assert_eq!(btf.id_by_type_name_kind("bpf_f", function).unwrap(), 8);
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        let whole = words(&sample());
        let is_refused = |length| Types::default().add(whole[..length].to_vec().into()).is_none();
        assert!((0..whole.len()).all(is_refused));
    }

    #[test]
    fn a_modules_types_go_on_from_the_kernels() {
        let mut types = Types::default();
        types.add(words(&sample())).unwrap();
        // `struct extra { struct pair p; }`, eight bytes in, with one new string.
        let module = file(&[26, kind::STRUCT << 24 | 1, 16, 14, 2, 64], b"extra\0");
        types.add(words(&module)).unwrap();
        assert_eq!((types.named("extra").next(), types.offset("extra.p.y")), (Some(9), Some(12)));
    }
}
