//! The facts of a failure, as code reads them.

use std::sync::LazyLock;

use forgeyard_domain::{digest::Digest, recommendation::Cause, text};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{Input, Redacted, regex};

/// One distinct failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub job: Option<Redacted>,
    pub step: Option<Redacted>,
    pub exit_code: Option<i32>,
    pub test: Option<Redacted>,
    pub file: Option<Redacted>,
    pub line: Option<i64>,
    pub cause: Cause,
    /// The line that says it best.
    pub message: Redacted,
    pub signature: Digest,
    pub also_in: Vec<Redacted>,
    /// Positions in the bundle's chunks.
    pub chunks: Vec<usize>,
}

static TEST: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^test (\S+) \.\.\. FAILED|^\s*(?:--- )?FAIL(?:ED)?:? +([^\s:]+(?:::\S+)?)|^not ok \d+ -? ?(.+)")
});
static PLACE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[\s(])([\w./-]+\.[a-z]{1,4}):(\d{1,7})(?:[:\s)]|$)"));
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| regex(r"/tmp/\S+|[0-9a-f]{7,}|\d+"));

impl Finding {
    /// `message` and `around` are redacted text.
    pub(crate) fn new(input: &Input, cause: Cause, message: &str, around: &str, chunks: Vec<usize>) -> Self {
        let part = |text: &str| Redacted::part(text::one_line(text, 300));
        let test = TEST.captures(message).and_then(|found| found.iter().skip(1).flatten().next());
        let test = test.map(|name| part(name.as_str()));
        let place = PLACE.captures(message).or_else(|| PLACE.captures(around));
        let stable = VOLATILE.replace_all(message, "#");
        Self {
            job: input.job.as_deref().map(Redacted::new),
            step: input.step.as_deref().map(Redacted::new),
            exit_code: input.outcome.as_ref().and_then(|outcome| outcome.exit_code),
            file: place.as_ref().map(|place| part(&place[1])),
            line: place.and_then(|place| place[2].parse().ok()),
            signature: Digest::of_parts([&cause.to_string(), test.as_deref().unwrap_or_default(), &stable]),
            test,
            cause,
            message: part(message),
            also_in: Vec::new(),
            chunks,
        }
    }
}
