//! What a bundle is made from.

use forgeyard_domain::recommendation::Cause;

/// One step of a run, or one file: what it holds, how it ended, or both.
#[derive(Debug, Default)]
pub struct Input {
    pub job: Option<String>,
    pub step: Option<String>,
    pub log: Option<Log>,
    pub outcome: Option<Outcome>,
}

/// A log or a JUnit report, plain, gzipped, or several in a zip.
#[derive(Debug, Default)]
pub struct Log {
    pub source: String,
    pub bytes: Vec<u8>,
    /// Lines of the original that come before `bytes`.
    pub skipped_lines: usize,
    /// `None` goes by the content.
    pub format: Option<Format>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Log,
    JUnit,
}

/// A failure as the CI system itself reports it.
#[derive(Debug)]
pub struct Outcome {
    pub source: String,
    /// The first line says what happened, and names nothing that differs between retries.
    pub text: String,
    pub exit_code: Option<i32>,
    /// Set when the system knows better than the log, as for an OOM kill.
    pub cause: Option<Cause>,
}
