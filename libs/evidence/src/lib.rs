//! From raw logs to a small bundle of redacted, ranked evidence. Nothing here does I/O.

mod bundle;
mod findings;
mod lines;
mod rank;
mod redact;

pub use bundle::{Bundle, Chunk, Input, Log, Outcome};
pub use findings::Finding;
pub use redact::Redacted;

/// Compiles a pattern of ours. Every one is a literal that the tests run.
#[expect(clippy::expect_used)]
fn regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a built-in pattern is valid")
}
