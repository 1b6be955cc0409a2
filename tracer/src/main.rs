use std::process::ExitCode;

#[cfg(target_os = "linux")]
fn main() -> ExitCode {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    use_built_in_name_services();
    turntrace::cli::main()
}

/// A static glibc would load the host's name service modules, which crash unless its glibc is the same.
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
#[expect(unsafe_code, reason = "no crate wraps this function")]
fn use_built_in_name_services() {
    use std::ffi::{c_char, c_int};
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are strings, and there is no other thread yet.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}

#[cfg(not(target_os = "linux"))]
fn main() -> ExitCode {
    eprintln!("error: turntrace needs Linux, and this is {}", std::env::consts::OS);
    eprintln!(
        "hint: Run it in the Linux machine that holds the agent's sandbox, such as WSL 2 or a virtual machine."
    );
    ExitCode::from(2)
}
