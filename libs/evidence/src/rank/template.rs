//! Lines that differ only in their numbers and ids share a template. A common template is routine.

use std::{collections::HashSet, hint::select_unpredictable as select};

use crate::line::Line;

/// Lines that agree this far are alike enough.
const HASHED_BYTES: usize = 160;

#[derive(Clone, Copy)]
pub(super) struct Template {
    pub(super) whole: u64,
    /// Of the first word alone, which lines such as "Compiling …" share.
    pub(super) opening: u64,
}

const LETTER: u8 = 1;
const DIGIT: u8 = 2;

/// What each byte is in a word, or 0 if it parts words.
const CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([LETTER; 256], 0u8);
    while byte.is_ascii() {
        classes[byte as usize] = byte.is_ascii_alphabetic() as u8 * LETTER + byte.is_ascii_digit() as u8 * DIGIT;
        byte += 1;
    }
    classes
};

pub(super) fn template(text: &str) -> Template {
    let mix = |hash: u64, value: u64| (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    let bytes = text.as_bytes().trim_ascii_start();
    let (mut whole, mut opening, mut word, mut classes) = (1u64, 0, 0u64, 0);
    // Every line of a log comes through here. Words end too irregularly for a branch, so each step selects.
    for byte in bytes[..bytes.len().min(HASHED_BYTES)].iter().chain(b" ") {
        let class = CLASSES[usize::from(*byte)];
        let ends = (class == 0) & (classes != 0);
        // Numbers and ids are all alike, but "Failures: 0" is not "Failures: 2".
        let value = select((classes == LETTER) | (word == u64::from(b'0')), word, 1);
        whole = select(ends, whole.rotate_left(11).wrapping_add(value), whole);
        opening = select(ends & (opening == 0) & (classes == LETTER), word, opening);
        word = select(class == 0, 0, word.rotate_left(7) ^ u64::from(*byte));
        classes = select(class == 0, 0, classes | class);
    }
    Template { whole: mix(0, whole), opening: if opening == 0 { mix(0, whole) } else { mix(3, opening) } }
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
