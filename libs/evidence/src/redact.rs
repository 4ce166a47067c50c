//! Masking secrets. `docs/redaction.md` says what is masked and what stays.

mod anchors;
mod bytes;
mod commands;
mod decode;
mod emails;
mod headers;
mod issuers;
mod judge;
mod keys;
mod literals;
mod looks;
mod marker;
mod name;
mod pairs;
mod rules;
mod scan;
#[cfg(test)]
mod tests;
mod urls;
mod value;

use std::{
    fmt,
    ops::{Deref, Range},
};

use forgeyard_domain::text;
use serde::{Deserialize, Serialize};

use literals::Literals;
use rules::Rules;
pub use rules::{RedactionRules, RuleError};

/// A longer line is not copied for a second look.
const MAX_SETTLED_LINE_BYTES: usize = 1 << 16;
/// A second look rarely finds anything. This bounds the work on a line that is built to go on giving.
const MAX_LOOKS: usize = 8;

/// Text that has been through redaction. Reading it back does not redact again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Redacted(String);

/// The built-in rules and an admin's.
#[derive(Clone, Default)]
pub struct Redactor {
    rules: Rules,
}

/// Where a secret is in a text, and what its marker calls it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Secret {
    pub(crate) range: Range<usize>,
    pub(crate) kind: &'static str,
}

impl Redactor {
    pub fn new(rules: &RedactionRules) -> Result<Self, RuleError> {
        Ok(Self { rules: Rules::new(rules)? })
    }

    /// Redacts a name or a message, less the characters that could hide a secret or drive a terminal.
    pub fn line(&self, text: &str) -> Redacted {
        self.redact(text::printable(text)).0
    }

    /// Redacts in place, keeping the number of lines, and says how many markers it wrote.
    pub(crate) fn redact(&self, text: String) -> (Redacted, usize) {
        let secrets = self.secrets(&text);
        (Redacted(marker::replace(text, &secrets)), secrets.len())
    }

    /// The secrets in a text: sorted, apart from each other, and each within one line.
    pub(crate) fn secrets(&self, text: &str) -> Vec<Secret> {
        let mut found = self.find(text);
        let mut repeats = Vec::new();
        Literals::learn(text, &found).find(text.as_bytes(), &mut repeats);
        self.rules.spare(text, &mut repeats);
        found.append(&mut repeats);
        marker::tidy(text, &mut found);
        self.settle(text, &mut found);
        found
    }

    /// What the rules match and no allowance spares, in any order.
    fn find(&self, text: &str) -> Vec<Secret> {
        let mut found = scan::scan(text.as_bytes());
        self.rules.find(text, &mut found);
        decode::find(text.as_bytes(), self.rules.known(), &mut found);
        self.rules.spare(text, &mut found);
        found
    }

    /// A marker changes what stands beside its neighbours, so a rule may match only once it is there.
    /// Masking those matches now is what leaves a second redaction with nothing to do.
    fn settle(&self, text: &str, found: &mut Vec<Secret>) {
        let (mut more, mut rest) = (Vec::new(), found.as_slice());
        while let Some(first) = rest.first() {
            let span = bytes::line_around(text.as_bytes(), first.range.start);
            let here;
            (here, rest) = rest.split_at(rest.partition_point(|secret| secret.range.start <= span.end));
            if span.len() > MAX_SETTLED_LINE_BYTES {
                continue;
            }
            let line = &text[span.clone()];
            let mut secrets: Vec<_> = here.iter().map(|secret| secret.moved(span.start, 0)).collect();
            for _ in 0..MAX_LOOKS {
                let masked = marker::replace(line.to_owned(), &secrets);
                let mut new = self.find(&masked);
                marker::tidy(&masked, &mut new);
                if new.is_empty() {
                    break;
                }
                marker::trace_back(&secrets, &mut new);
                more.extend(new.iter().map(|secret| secret.moved(0, span.start)));
                secrets.append(&mut new);
                secrets.sort_by_key(|secret| secret.range.start);
            }
        }
        if !more.is_empty() {
            found.append(&mut more);
            found.sort_by_key(|secret| secret.range.start);
        }
    }
}

/// Shows nothing of the rules, since they hold secrets.
impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl Secret {
    /// The same secret, where what was at `from` is at `to`.
    fn moved(&self, from: usize, to: usize) -> Self {
        Self { range: self.range.start - from + to..self.range.end - from + to, kind: self.kind }
    }
}

impl Redacted {
    /// Redacts by the built-in rules alone.
    pub fn new(text: &str) -> Self {
        Redactor::default().line(text)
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
