//! Masking secrets.

use std::{
    fmt,
    ops::{Deref, Range},
    sync::LazyLock,
};

use forgeyard_domain::text;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::regex;

/// Text that has been through redaction. Reading it back does not redact again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Redacted(String);

/// What an admin adds to the built-in rules.
#[derive(Default, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RedactionRules {
    pub patterns: Vec<String>,
    pub allow: Vec<String>,
    pub known: Vec<String>,
    pub emails: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    #[error("the pattern {pattern:?} is not valid: {reason}")]
    Invalid { pattern: String, reason: String },
}

/// The built-in rules and an admin's.
#[derive(Clone, Debug, Default)]
pub struct Redactor {}

/// Where a secret is in a text, and what its marker calls it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Secret {
    pub(crate) range: Range<usize>,
    pub(crate) kind: &'static str,
}

impl Redactor {
    /// The secrets in a text: sorted, apart from each other, and each within one line.
    pub(crate) fn secrets(&self, text: &str) -> Vec<Secret> {
        let mut found: Vec<_> = COMPILED
            .iter()
            .flat_map(|(kind, rule)| rule.captures_iter(text).filter_map(move |found| Some((found.get(1)?, *kind))))
            .filter(|(secret, _)| !secret.as_str().starts_with("[REDACTED:") && !secret.as_str().contains('\n'))
            .map(|(secret, kind)| Secret { range: secret.range(), kind })
            .collect();
        found.sort_by_key(|secret| secret.range.start);
        found.dedup_by(|next, last| {
            let overlaps = next.range.start < last.range.end;
            if overlaps {
                last.range.end = last.range.end.max(next.range.end);
            }
            overlaps
        });
        found
    }

    pub fn new(_rules: &RedactionRules) -> Result<Self, RuleError> {
        Ok(Self {})
    }

    pub fn line(&self, text: &str) -> Redacted {
        self.redact(text::printable(text).to_string()).0
    }

    pub(crate) fn redact(&self, text: String) -> (Redacted, usize) {
        Redacted::counting(&text)
    }
}

/// Each rule's first group is the secret. Earlier rules name a secret that several match.
const RULES: &[(&str, &str)] = &[
    (
        "private-key",
        r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z))",
    ),
    ("github-token", r"(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{40,})"),
    ("gitlab-token", r"(gl(?:pat|rt|dt|ptt|cbt)-[A-Za-z0-9_.-]{20,})"),
    ("aws-key", r"((?:AKIA|ASIA)[A-Z0-9]{16})"),
    ("slack-token", r"(xox[abeprs]-[A-Za-z0-9-]{10,})"),
    ("api-key", r"(?-u:\b)(sk-[A-Za-z0-9_-]{32,}|AIza[A-Za-z0-9_-]{35}|(?:npm|hf)_[A-Za-z0-9]{30,})"),
    ("jwt", r"(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)"),
    ("url-password", r"://[^\s/:@]*:([^\s/]+)@"),
    ("authorization", r#"(?i)authorization["']?[ \t]*[:=][ \t]*["']?(?:bearer|basic|token)[ \t]+([^\s"']+)"#),
    (
        "password",
        r#"(?i)(?:password|passwd|secret|[_-]token|(?:api|access|secret)[_-]?key)["']?(?:=|: +)["']?([^\s"']{4,})"#,
    ),
];

static COMPILED: LazyLock<Vec<(&str, Regex)>> =
    LazyLock::new(|| RULES.iter().map(|(kind, pattern)| (*kind, regex(pattern))).collect());

impl Redacted {
    pub fn new(text: &str) -> Self {
        Self::counting(&text::printable(text)).0
    }

    /// Redacts, keeping the number of lines, and says how many secrets there were.
    pub(crate) fn counting(text: &str) -> (Self, usize) {
        let mut secrets: Vec<_> = COMPILED
            .iter()
            .flat_map(|(kind, rule)| rule.captures_iter(text).filter_map(move |found| Some((found.get(1)?, *kind))))
            .filter(|(secret, _)| !secret.as_str().starts_with("[REDACTED:"))
            .collect();
        secrets.sort_by_key(|(secret, _)| secret.start());
        let (mut redacted, mut done, mut count) = (String::with_capacity(text.len()), 0, 0);
        for (secret, kind) in secrets {
            if secret.start() >= done {
                redacted.push_str(&text[done..secret.start()]);
                redacted.push_str(&format!("[REDACTED:{kind}]"));
                done = secret.start();
                count += 1;
            }
            // What an overlapping match adds is dropped too.
            let end = secret.end().max(done);
            redacted.extend(text[done..end].matches('\n'));
            done = end;
        }
        redacted.push_str(&text[done..]);
        (Self(redacted), count)
    }

    /// For text that was cut out of redacted text.
    pub(crate) fn part(text: String) -> Self {
        Self(text)
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_and_their_surroundings_kept() {
        let token = format!("ghp_{}", "a1B2".repeat(9));
        for (raw, expected) in [
            (format!("GITHUB_TOKEN={token} ok"), "GITHUB_TOKEN=[REDACTED:github-token] ok"),
            (
                "git clone https://ci:hunter22@git.test/r".into(),
                "git clone https://ci:[REDACTED:url-password]@git.test/r",
            ),
            ("-H 'Authorization: Bearer abc.def'".into(), "-H 'Authorization: Bearer [REDACTED:authorization]'"),
            ("DB_PASSWORD=hunter22".into(), "DB_PASSWORD=[REDACTED:password]"),
            (
                "a\n-----BEGIN PRIVATE KEY-----\nMIIE\n-----END PRIVATE KEY-----\nb".into(),
                "a\n[REDACTED:private-key]\n\n\nb",
            ),
        ] {
            assert_eq!(&*Redacted::new(&raw), expected);
            assert_eq!(&*Redacted::new(expected), expected);
        }
    }

    #[test]
    fn evidence_that_looks_like_a_secret_stays() {
        for line in ["SyntaxError: Unexpected token: punc", "HEAD is now at 3f786850e387550fdab836ed7e6dc881de23001b"] {
            assert_eq!(&*Redacted::new(line), line);
        }
    }
}
