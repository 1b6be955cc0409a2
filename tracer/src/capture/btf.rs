//! Questions about the running kernel's types.

use std::path::Path;

use anyhow::{Context, Result};
use btf_rs::{Backend, Btf, Struct, Type};

use crate::error::hinted;

const VMLINUX: &str = "/sys/kernel/btf/vmlinux";
const BTRFS: &str = "/sys/kernel/btf/btrfs";

pub const REQUIREMENT: &str = "turntrace needs Linux 5.17 or later, built with CONFIG_DEBUG_INFO_BTF. `turntrace doctor` shows the rest.";

pub struct Types(Btf);

impl Types {
    pub fn of_this_kernel() -> Result<Types> {
        if !Path::new(VMLINUX).exists() {
            return Err(hinted(
                format!("this kernel has no BTF ({VMLINUX} is missing)"),
                REQUIREMENT,
            ));
        }
        // Only recent kernels let the file be mapped, which is the quickest.
        let base = Btf::from_file_with_backend(VMLINUX, Backend::Mmap)
            .or_else(|_| Btf::from_file(VMLINUX))
            .with_context(|| format!("cannot read {VMLINUX}"))?;
        Ok(Types(Btf::from_split_file(BTRFS, &base).unwrap_or(base)))
    }

    fn named(&self, name: &str) -> Vec<Type> {
        self.0.resolve_types_by_name(name).unwrap_or_default()
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.named(name).iter().any(|found| matches!(found, Type::Func(_)))
    }

    pub fn has_tracepoint(&self, name: &str) -> bool {
        !self.named(&format!("btf_trace_{name}")).is_empty()
    }

    /// The offset in bytes of a path such as `file.f_path.dentry`. Alternatives are parted by `|`.
    pub fn offset(&self, paths: &str) -> Option<u32> {
        paths.split('|').find_map(|path| {
            let (name, members) = path.split_once('.')?;
            self.named(name).into_iter().find_map(|mut found| {
                let mut offset = 0;
                for member in members.split('.') {
                    let (inner, kind) = self.member(&self.aggregate(found)?, member)?;
                    (offset, found) = (offset + inner, kind);
                }
                Some(offset)
            })
        })
    }

    /// Looks through typedefs and qualifiers.
    fn bare(&self, mut found: Type) -> Option<Type> {
        while matches!(
            found,
            Type::Typedef(_) | Type::Const(_) | Type::Volatile(_) | Type::TypeTag(_)
        ) {
            found = self.0.resolve_chained_type(found.as_btf_type()?).ok()?;
        }
        Some(found)
    }

    fn aggregate(&self, found: Type) -> Option<Struct> {
        match self.bare(found)? {
            Type::Struct(aggregate) | Type::Union(aggregate) => Some(aggregate),
            _ => None,
        }
    }

    /// Also finds a member of an anonymous union or structure.
    fn member(&self, aggregate: &Struct, wanted: &str) -> Option<(u32, Type)> {
        aggregate.members.iter().find_map(|member| {
            let (offset, kind) =
                (member.bit_offset() / 8, || self.0.resolve_chained_type(member).ok());
            match self.0.resolve_name(member).unwrap_or_default().as_str() {
                "" => self
                    .member(&self.aggregate(kind()?)?, wanted)
                    .map(|(inner, kind)| (offset + inner, kind)),
                name if name == wanted => Some((offset, kind()?)),
                _ => None,
            }
        })
    }

    /// For each argument of a function, or of a type of pointers to one, the structure that it
    /// points to. Any other argument gives an empty name.
    pub fn arguments(&self, name: &str) -> Option<Vec<String>> {
        let prototype = self.named(name).iter().find_map(|found| {
            self.0.chained_type_iter(found.as_btf_type()?).find_map(|link| match link {
                Type::FuncProto(prototype) => Some(prototype),
                _ => None,
            })
        })?;
        let pointee = |parameter| {
            let Type::Ptr(pointer) = self.bare(self.0.resolve_chained_type(parameter).ok()?)?
            else {
                return None;
            };
            self.0.resolve_name(&self.aggregate(self.0.resolve_chained_type(&pointer).ok()?)?).ok()
        };
        Some(
            prototype
                .parameters
                .iter()
                .map(|parameter| pointee(parameter).unwrap_or_default())
                .collect(),
        )
    }
}
