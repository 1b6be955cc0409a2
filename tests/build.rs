//! Builds the C programs that make the syscalls which no everyday tool makes.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Without a C library, a 32-bit program needs no 32-bit packages.
const I386: &[&str] =
    &["-m32", "-static", "-nostdlib", "-ffreestanding", "-fno-pie", "-fno-stack-protector"];

fn main() {
    println!("cargo::rerun-if-changed=programs");
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("bin");
    fs::create_dir_all(&folder).unwrap();
    for (name, flags) in [
        ("sys", &[][..]),
        ("churn", &["-static"]),
        ("uring", &[]),
        ("net", &[]),
        ("net32", I386),
        ("fuse", &[]),
        ("trick", &["-pthread"]),
        ("i386", I386),
    ] {
        let status = Command::new("cc")
            .args(["-O1", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE"])
            .args(flags)
            .arg(format!("programs/{name}.c"))
            .arg("-o")
            .arg(folder.join(name))
            .status()
            .expect("the black-box tests need a C compiler, `cc`");
        assert!(status.success(), "cannot compile programs/{name}.c");
    }
}
