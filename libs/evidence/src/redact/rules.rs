//! What an admin adds to the built-in rules, and what they exempt from them.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use super::{Secret, bytes::line_around, emails, literals::Literals, marker};

/// What an admin adds to the built-in rules.
#[derive(Default, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RedactionRules {
    /// Each masks its first group if it has one, or else its match.
    pub patterns: Vec<String>,
    /// A secret stays if it lies within a match of one of these.
    pub allow: Vec<String>,
    /// Literal secrets, which are masked in their encoded forms too.
    pub known: Vec<String>,
    pub emails: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    #[error("the pattern {pattern:?} is not valid: {reason}")]
    Invalid { pattern: String, reason: String },
    #[error("the pattern {pattern:?} matches the empty string; make it need at least one character")]
    MatchesEmpty { pattern: String },
    #[error("the known secrets are too large to search for")]
    KnownTooLarge,
    #[error("there are over {MAX_PATTERNS} patterns")]
    TooMany,
}

/// Tenants write patterns too, and share the memory of what compiles them.
const MAX_PATTERNS: usize = 128;
const MAX_COMPILED_BYTES: usize = 32 << 20;

#[derive(Clone, Default)]
pub(super) struct Rules {
    patterns: Vec<Regex>,
    allow: Vec<Regex>,
    known: Literals,
    emails: bool,
}

impl Rules {
    pub(super) fn new(rules: &RedactionRules) -> Result<Self, RuleError> {
        let count = rules.patterns.len() + rules.allow.len();
        if count > MAX_PATTERNS {
            return Err(RuleError::TooMany);
        }
        let compile_all = |patterns: &[String]| {
            patterns.iter().map(|it| compile(it, MAX_COMPILED_BYTES / count.max(4))).collect::<Result<_, _>>()
        };
        Ok(Self {
            patterns: compile_all(&rules.patterns)?,
            allow: compile_all(&rules.allow)?,
            known: Literals::known(&rules.known).map_err(|_| RuleError::KnownTooLarge)?,
            emails: rules.emails,
        })
    }

    pub(super) fn known(&self) -> &Literals {
        &self.known
    }

    pub(super) fn find(&self, text: &str, found: &mut Vec<Secret>) {
        self.known.find(text.as_bytes(), |secret| found.push(secret));
        if self.emails {
            emails::find(text.as_bytes(), found);
        }
        for pattern in &self.patterns {
            // Where the first group takes no part in a match, masking all of it is the safe reading.
            let secrets = pattern.captures_iter(text).map(|it| it.get(1).unwrap_or_else(|| it.get_match()).range());
            for range in secrets.filter(|it| !it.is_empty()) {
                // Or a pattern such as `.` would take an entry for each character.
                match found.last_mut().filter(|last| last.kind == marker::CUSTOM && last.range.end == range.start) {
                    Some(last) => last.range.end = range.end,
                    None => found.push(Secret { range, kind: marker::CUSTOM }),
                }
            }
        }
    }

    /// Drops what lies within an allowance's match on its line. A secret that one only touches is still masked.
    pub(super) fn spare(&self, text: &str, found: &mut Vec<Secret>) {
        if self.allow.is_empty() {
            return;
        }
        found.sort_unstable_by_key(|secret| secret.range.start);
        let (mut end, mut allowed, mut reach) = (None, Vec::<Range<usize>>::new(), 0);
        found.retain(|Secret { range, .. }| {
            if end.is_none_or(|end| range.start > end) {
                let line = line_around(text.as_bytes(), range.start);
                let matches = self.allow.iter().flat_map(|allow| allow.find_iter(&text[line.clone()]));
                allowed = matches.map(|it| line.start + it.start()..line.start + it.end()).collect();
                allowed.sort_unstable_by_key(|it| std::cmp::Reverse(it.start));
                end = Some(line.end);
            }
            while let Some(started) = allowed.pop_if(|it| it.start <= range.start) {
                reach = reach.max(started.end);
            }
            range.end > reach
        });
    }
}

fn compile(pattern: &str, max_bytes: usize) -> Result<Regex, RuleError> {
    let mut builder = RegexBuilder::new(pattern);
    let regex =
        builder.multi_line(true).crlf(true).size_limit(max_bytes).dfa_size_limit(max_bytes / 4).build().map_err(
            |error| {
                if let regex::Error::CompiledTooBig(_) = error {
                    let reason =
                        r"it is too large. Repeat a narrow class, such as [0-9A-Za-z], in place of \w".to_owned();
                    return RuleError::Invalid { pattern: pattern.to_owned(), reason };
                }
                // The lines before the last draw the pattern again.
                let message = error.to_string();
                let reason = message.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
                RuleError::Invalid { pattern: pattern.to_owned(), reason }
            },
        )?;
    // `\b` matches nothing in an empty text, and an empty string in any other.
    if regex.is_match("") || regex.find_iter("a 1").any(|found| found.is_empty()) {
        return Err(RuleError::MatchesEmpty { pattern: pattern.to_owned() });
    }
    Ok(regex)
}
