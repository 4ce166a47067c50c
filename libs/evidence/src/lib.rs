//! From raw logs to a small bundle of redacted, ranked evidence. Nothing here does I/O.

mod bundle;
mod clean;
mod engine;
mod findings;
mod input;
mod junit;
mod line;
mod mask;
mod merge;
mod part;
mod rank;
mod redact;
mod signature;
mod text;
mod tools;
mod unpack;
mod verdict;

pub use bundle::{Basis, Bundle, Chunk, Finding};
pub use engine::{DEFAULT_MAX_BYTES, Engine};
pub use input::{Format, Input, Links, Log, Outcome};
pub use junit::{Ending, TestCase, is_junit, test_cases};
pub use mask::mask;
pub use redact::{Redacted, RedactionRules, Redactor, RuleError};
pub use text::Text;
pub use unpack::{MAX_INPUT_BYTES, Unreadable};
