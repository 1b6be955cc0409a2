use std::process::ExitCode;

#[cfg(target_os = "linux")]
fn main() -> ExitCode {
    turntrace::cli::main()
}

#[cfg(not(target_os = "linux"))]
fn main() -> ExitCode {
    eprintln!("error: turntrace needs Linux, and this is {}", std::env::consts::OS);
    eprintln!(
        "hint: Run it in the Linux machine that holds the agent's sandbox, such as WSL 2 or a virtual machine."
    );
    ExitCode::from(2)
}
