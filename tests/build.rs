//! Builds the C programs that make the syscalls which no everyday tool makes.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// Without a C library, a 32-bit program needs no 32-bit packages.
const BARE: &str = "-static -nostdlib -ffreestanding -fno-pie -fno-stack-protector";

fn main() {
    println!("cargo::rerun-if-changed=programs");
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join("bin");
    fs::create_dir_all(&folder).unwrap();
    // Cargo names a linker only for another processor than its own.
    let cc = env::var("RUSTC_LINKER").unwrap_or("cc".into());
    let cc32 = match &*env::var("CARGO_CFG_TARGET_ARCH").unwrap() {
        "aarch64" => format!("arm-linux-gnueabihf-gcc -marm -Wl,-z,max-page-size=65536 {BARE}"),
        _ => format!("{cc} -m32 {BARE}"),
    };
    for (name, command) in [
        ("sys", &cc),
        ("churn", &format!("{cc} -static")),
        ("edit", &cc),
        ("uring", &cc),
        ("net", &cc),
        ("fuse", &cc),
        ("trick", &format!("{cc} -pthread")),
        ("net32", &cc32),
        ("files32", &cc32),
    ] {
        let mut words = command.split(' ');
        let compiler = words.next().unwrap();
        let status = Command::new(compiler)
            .args(words)
            .args(["-O1", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE"])
            .arg(format!("programs/{name}.c"))
            .arg("-o")
            .arg(folder.join(name))
            .status()
            .unwrap_or_else(|_| panic!("the black-box tests need the C compiler `{compiler}`"));
        assert!(status.success(), "cannot compile programs/{name}.c");
    }
}
