//! From raw logs to a small bundle of redacted, ranked evidence. Nothing here does I/O.

mod bundle;
mod findings;
mod junit;
mod line;
mod lines;
mod rank;
mod redact;
mod tools;

pub use bundle::{Bundle, Chunk, Input, Log, Outcome};
pub use findings::Finding;
pub use redact::{Redacted, RedactionRules, Redactor, RuleError};

/// Compiles a pattern of ours. Every one is a literal that the tests run.
#[expect(clippy::expect_used)]
fn regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a built-in pattern is valid")
}

/// A pattern of ours, compiled when it is first used, so that a log pays only for the tools that are in it.
macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| $crate::regex($pattern));
        &*PATTERN
    }};
}
use pattern;
