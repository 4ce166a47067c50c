//! Finding many short words in one pass, whatever their case.
//!
//! There are too many for Teddy, and an automaton waits on each byte's lookup before it can start the next.
//! Looking up every three bytes in a small table has neither limit, and takes microseconds to set up.

use super::bytes::{byte, from, starts_with};

const BITS: u32 = 14;
const BLOCK: usize = 32;
/// All bits but the one that tells a letter's case.
const CASELESS: u64 = 0xdfdf_dfdf_dfdf_dfdf;

pub(super) struct Anchors<T> {
    /// For the hash of three bytes, which group of words can start with them. Group 0 is empty.
    table: Box<[u16; 1 << BITS]>,
    /// The same in half the room, to stay in the nearest cache.
    is_used: Box<[bool; 1 << BITS]>,
    groups: Vec<Vec<Word<T>>>,
}

struct Word<T> {
    text: &'static str,
    /// Its first bytes, and which of their bits count. Most candidates fail on this one comparison.
    start: u64,
    bits: u64,
    tag: T,
}

impl<T: Copy> Anchors<T> {
    /// Each word has three bytes or more.
    pub(super) fn new(words: impl IntoIterator<Item = (&'static str, T)>) -> Self {
        let (mut table, mut groups) = (Box::new([0; 1 << BITS]), vec![Vec::new()]);
        for (word, tag) in words {
            debug_assert!(word.len() >= 3, "{word}");
            let group = &mut table[slot(load(word.as_bytes()) as u32)];
            if *group == 0 {
                *group = groups.len() as u16;
                groups.push(Vec::new());
            }
            let bits = CASELESS >> (8 * 8usize.saturating_sub(word.len()));
            groups[usize::from(*group)].push(Word { text: word, start: load(word.as_bytes()) & bits, bits, tag });
        }
        Self { is_used: Box::new(table.map(|group| group != 0)), table, groups }
    }

    /// Hands over where each word starts and ends, in order.
    pub(super) fn each(&self, text: &[u8], mut hit: impl FnMut(usize, usize, T)) {
        for base in (0..text.len()).step_by(BLOCK) {
            let mut candidates = match text[base..].first_chunk() {
                Some(block) => self.candidates(block),
                None => self.candidates(&std::array::from_fn(|at| byte(text, base + at))),
            };
            while candidates != 0 {
                let at = base + candidates.trailing_zeros() as usize;
                candidates &= candidates - 1;
                let (rest, start) = (from(text, at), load(from(text, at)));
                for word in &self.groups[usize::from(self.table[slot(start as u32)])] {
                    if start & word.bits == word.start && starts_with(rest, word.text) {
                        hit(at, at + word.text.len(), word.tag);
                    }
                }
            }
        }
    }

    /// A bit for each place in a block where a word could start, found without a branch.
    fn candidates(&self, block: &[u8; BLOCK + 3]) -> u32 {
        let is_used = |at: usize| {
            let window = [block[at], block[at + 1], block[at + 2], block[at + 3]];
            u32::from(self.is_used[slot(u32::from_le_bytes(window))])
        };
        (0..BLOCK).rev().fold(0, |bits, at| bits * 2 + is_used(at))
    }
}

fn load(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(chunk) => u64::from_le_bytes(*chunk),
        None => bytes.iter().rev().fold(0, |loaded, byte| loaded << 8 | u64::from(*byte)),
    }
}

fn slot(window: u32) -> usize {
    // Four bytes are one load, but the fourth does not count.
    let folded = window & (CASELESS >> 40) as u32;
    (folded.wrapping_mul(0x9e37_79b1) >> (u32::BITS - BITS)) as usize
}
