//! The terminal: results on stdout, progress and errors on stderr, colour only where it is wanted.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ID: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// A check found something and has said what. It exits 1 with no further message.
#[derive(Debug)]
pub struct CheckFailed;

impl Display for CheckFailed {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the check failed")
    }
}

/// Prints a line of the result. Styles are dropped for pipes and under `NO_COLOR`.
///
/// A reader that has gone is no error, so that the command still does its work and exits with its own status.
pub fn line(text: impl Display) -> Result<()> {
    match writeln!(anstream::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

pub fn json(value: &impl Serialize) -> Result<()> {
    line(serde_json::to_string_pretty(value)?)
}

/// Tells the user something that is not the result.
pub fn note(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn report(error: &anyhow::Error) -> ExitCode {
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if !error.is::<CheckFailed>() {
        note(format_args!("{BAD}error:{BAD:#} {}", ctx_text::text::printable(&format!("{error:#}"))));
    }
    ExitCode::FAILURE
}
