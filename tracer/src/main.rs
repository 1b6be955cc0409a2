fn main() -> std::process::ExitCode {
    turntrace::cli::main()
}
