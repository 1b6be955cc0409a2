//! What turntrace itself says on standard error.

use std::io::Write;

/// Standard error may be a terminal that the agent has put into raw mode.
pub fn tell(message: &str) {
    let is_terminal = rustix::termios::isatty(std::io::stderr());
    let end = if is_terminal { "\r\n" } else { "\n" };
    let _ = write!(std::io::stderr(), "turntrace: {message}{end}");
}

/// Prints an error with its causes and its hint.
pub fn report(error: &anyhow::Error) {
    let red = anstyle::AnsiColor::Red.on_default().bold();
    let bold = anstyle::Style::new().bold();
    // A message may quote a name from the traced side.
    let plain = |text: &str| -> String {
        text.chars()
            .map(|c| {
                if c.is_control() && c != '\n' { c.escape_default().to_string() } else { c.into() }
            })
            .collect()
    };
    let mut out = anstream::stderr();
    let _ = writeln!(out, "{red}error{red:#}: {}", plain(&format!("{error:#}")));
    if let Some(hint) = crate::error::hint(error) {
        let _ = writeln!(out, "{bold}hint{bold:#}: {}", plain(hint));
    }
}

/// Like [`tell`], where the line may hold a progress bar.
pub fn interrupt(message: &str) {
    let wipe = if rustix::termios::isatty(std::io::stderr()) { "\r\x1b[K" } else { "" };
    let _ = writeln!(std::io::stderr(), "{wipe}turntrace: {message}");
}
