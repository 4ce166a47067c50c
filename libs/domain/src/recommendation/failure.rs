//! What failed, and the lines that show it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Cause, MAX_CITATIONS, MAX_EXCERPT_BYTES, MAX_LISTED, MAX_NAME_BYTES, MAX_PROSE_BYTES};
use crate::digest::Digest;

/// Reruns of a test that failed count as one case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestCounts {
    /// The sum of passed, failed, errors and skipped.
    pub cases: i64,
    /// Cases that passed, with the flaky ones.
    pub passed: i64,
    /// Cases in which an assertion failed.
    pub failed: i64,
    /// Cases that ended in an unexpected error.
    pub errors: i64,
    /// Cases that were skipped or are disabled.
    pub skipped: i64,
    /// Cases that failed, and then passed when run again.
    pub flaky: i64,
}

impl std::fmt::Display for TestCounts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} test{}", self.cases, if self.cases == 1 { "" } else { "s" })?;
        let kinds = ["failed", "errored", "passed", "skipped", "flaky"];
        let counts = [self.failed, self.errors, self.passed, self.skipped, self.flaky].into_iter().zip(kinds);
        let mut marks = std::iter::once(':').chain(std::iter::repeat(',')).zip(counts.filter(|(count, _)| *count > 0));
        marks.try_for_each(|(mark, (count, kind))| write!(f, "{mark} {count} {kind}"))
    }
}

impl std::ops::Add for TestCounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cases: self.cases + other.cases,
            passed: self.passed + other.passed,
            failed: self.failed + other.failed,
            errors: self.errors + other.errors,
            skipped: self.skipped + other.skipped,
            flaky: self.flaky + other.flaky,
        }
    }
}

/// A range of lines in one source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Citation {
    /// Where the lines are from, such as pod/NAME/CONTAINER for a log, or status/pod/NAME/CONTAINER for what Kubernetes reports.
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub source: String,
    /// Counted from 1, as in the original.
    pub first_line: i64,
    /// Inclusive.
    pub last_line: i64,
    /// The lines, redacted, with long ones clipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_EXCERPT_BYTES))]
    pub excerpt: Option<String>,
    /// Where the CI service shows them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub url: Option<String>,
}

/// One distinct failure. All but the explanation and the next step come from code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// The job or pod that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub job: Option<String>,
    /// The step or container that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub step: Option<String>,
    /// The step's exit code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// The failing test, where the log names one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub test: Option<String>,
    /// The file that the log points at.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub file: Option<String>,
    /// The line in that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<i64>,
    /// The kind of cause that the evidence suggests.
    pub cause: Cause,
    /// The same for repeats of this failure, whatever their times, ports and ids.
    pub signature: Digest,
    /// Other sources that show the same failure, such as a Job's retries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_LISTED), inner(length(max = MAX_NAME_BYTES)))]
    pub also_in: Vec<String>,
    /// What happened.
    #[schemars(length(max = MAX_PROSE_BYTES))]
    pub explanation: String,
    /// What to try first. It is text, and nothing runs it.
    #[schemars(length(max = MAX_PROSE_BYTES))]
    pub next_step: String,
    /// Positions in the recommendation's evidence, counted from 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_CITATIONS))]
    pub evidence: Vec<i32>,
}
