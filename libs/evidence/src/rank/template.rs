//! Lines that differ only in their numbers and ids share a template. A common template is routine.

use std::collections::HashSet;

use crate::line::Line;

/// Lines that agree this far are alike enough.
const HASHED_BYTES: usize = 160;

#[derive(Clone, Copy)]
pub(super) struct Template {
    pub(super) whole: u64,
    /// Of the first word alone, which lines such as "Compiling …" share.
    pub(super) opening: u64,
}

pub(super) fn template(text: &str) -> Template {
    let mix = |hash: u64, value: u64| (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    let bytes = text.as_bytes().trim_ascii_start();
    let (mut whole, mut opening) = (1, None);
    for word in bytes[..bytes.len().min(HASHED_BYTES)].split(|byte| !byte.is_ascii_alphanumeric() && byte.is_ascii()) {
        let (letters, has_digit) = word.iter().fold((0u64, false), |(hash, digit), byte| {
            (hash.rotate_left(7) ^ u64::from(*byte), digit | byte.is_ascii_digit())
        });
        match word {
            [] => {}
            // "Failures: 0" is not "Failures: 2".
            [b'0'] => whole = mix(whole, 1),
            _ if has_digit => whole = mix(whole, 2),
            _ => {
                whole = mix(whole, letters);
                opening.get_or_insert(mix(3, letters));
            }
        }
    }
    Template { whole, opening: opening.unwrap_or(whole) }
}

/// How often each hash was seen. Hashes may share a slot, which keeps the memory bounded.
pub(super) struct Tally(Vec<u16>);

impl Tally {
    pub(super) fn for_lines(lines: usize) -> Self {
        Self(vec![0; (lines * 16).next_power_of_two().clamp(1 << 12, 1 << 21)])
    }

    pub(super) fn add(&mut self, hash: u64) -> u16 {
        let slot = self.slot(hash);
        self.0[slot] = self.0[slot].saturating_add(1);
        self.0[slot]
    }

    pub(super) fn count(&self, hash: u64) -> u16 {
        self.0[self.slot(hash)]
    }

    fn slot(&self, hash: u64) -> usize {
        hash as usize & (self.0.len() - 1)
    }
}

/// The lines of a run that passed. What it printed too is not why this run failed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Baseline(HashSet<u64>);

impl Baseline {
    pub(crate) fn learn(&mut self, log: &str) {
        self.0.extend(Line::all(log).map(|line| template(line.text()).whole));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has(&self, template: Template) -> bool {
        self.0.contains(&template.whole)
    }

    pub(crate) fn has_line(&self, text: &str) -> bool {
        self.has(template(text))
    }
}
