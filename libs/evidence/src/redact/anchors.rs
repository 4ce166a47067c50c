//! Finding many short words in one pass, whatever their case.
//!
//! There are too many for Teddy, and an automaton waits on each byte's lookup before it can start the next.
//! Looking up every three bytes in a small table has neither limit, and takes microseconds to set up.

use super::bytes::starts_with;

const BITS: u32 = 14;

pub(super) struct Anchors<T> {
    /// For the hash of three bytes, which group of words can start with them. Group 0 is empty.
    table: Box<[u16; 1 << BITS]>,
    groups: Vec<Vec<(&'static str, T)>>,
}

impl<T: Copy> Anchors<T> {
    /// Each word has three bytes or more.
    pub(super) fn new(words: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        let (mut table, mut groups) = (Box::new([0; 1 << BITS]), vec![Vec::new()]);
        for (word, tag) in words {
            debug_assert!(word.len() >= 3, "{word}");
            let [a, b, c, ..] = *word.as_bytes() else { continue };
            let group = &mut table[slot([a, b, c, 0])];
            if *group == 0 {
                *group = groups.len() as u16;
                groups.push(Vec::new());
            }
            groups[usize::from(*group)].push((word, tag));
        }
        Self { table, groups }
    }

    /// Hands over where each word starts and ends, in order. A word in the last three bytes has nothing after it to
    /// mask, and is left out.
    pub(super) fn each(&self, text: &[u8], mut hit: impl FnMut(usize, usize, T)) {
        let group = |window: &[u8; 4]| usize::from(self.table[slot(*window)]);
        let mut at = 0;
        while let Some(skipped) = text[at..].array_windows().position(|window| group(window) != 0) {
            at += skipped;
            for (word, tag) in &self.groups[text[at..].first_chunk().map_or(0, group)] {
                if starts_with(&text[at..], word) {
                    hit(at, at + word.len(), *tag);
                }
            }
            at += 1;
        }
    }
}

fn slot(window: [u8; 4]) -> usize {
    // Drops the fourth byte, and the bit that tells a letter's case.
    let folded = u32::from_le_bytes(window) & 0x00df_dfdf;
    (folded.wrapping_mul(0x9e37_79b1) >> (u32::BITS - BITS)) as usize
}
