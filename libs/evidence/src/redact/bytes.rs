//! Small steps over a text's bytes. A position past the end reads as nothing.

use std::ops::Range;

/// How far a rule looks back on its line, so that a long line costs no more than many short ones.
const LOOK_BACK: usize = 200;

pub(super) fn from(text: &[u8], at: usize) -> &[u8] {
    text.get(at..).unwrap_or_default()
}

/// The byte at a position. The edges of a text read as line ends.
pub(super) fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(b'\n')
}

pub(super) fn before(text: &[u8], at: usize) -> u8 {
    byte(text, at.wrapping_sub(1))
}

/// The end of the run of accepted bytes that starts at `at`.
pub(super) fn skip(text: &[u8], at: usize, accept: impl Fn(u8) -> bool) -> usize {
    skip_up_to(text, at, usize::MAX, accept)
}

pub(super) fn skip_up_to(text: &[u8], at: usize, most: usize, accept: impl Fn(u8) -> bool) -> usize {
    at + from(text, at).iter().take(most).take_while(|byte| accept(**byte)).count()
}

/// The start of the run of accepted bytes that ends at `at`, if that is near.
pub(super) fn skip_back(text: &[u8], at: usize, accept: impl Fn(u8) -> bool) -> usize {
    at - text.get(..at).unwrap_or_default().iter().rev().take(LOOK_BACK).take_while(|byte| accept(**byte)).count()
}

pub(super) fn skip_blanks(text: &[u8], at: usize) -> usize {
    skip_up_to(text, at, LOOK_BACK, is_blank)
}

/// What stands shortly before a position on its line.
pub(super) fn lead(text: &[u8], at: usize) -> &[u8] {
    text.get(skip_back(text, at, |byte| byte != b'\n')..at).unwrap_or_default()
}

/// The end of the line before the one that `at` is near the start of.
pub(super) fn previous_line(text: &[u8], at: usize) -> &[u8] {
    let start = at - lead(text, at).len();
    if start > 0 && before(text, start) == b'\n' { lead(text, start - 1) } else { &[] }
}

pub(super) fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', from(text, at)).map_or(text.len(), |length| at + length)
}

pub(super) fn line_around(text: &[u8], at: usize) -> Range<usize> {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |end| end + 1)..line_end(text, at)
}

pub(super) fn ends_line(text: &[u8], at: usize) -> bool {
    matches!(byte(text, skip_blanks(text, at)), b'\n' | b'\r')
}

/// Whether a word starts here, which it does after `\n`, `%3D` or a colour code too.
pub(super) fn starts_word(text: &[u8], at: usize) -> bool {
    match &text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'[' | b';', b'0'..=b'9', b'm'] => true,
        [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm'] | [.., b'\\', b'u', b'0', b'0', _, _] => true,
        _ => !before(text, at).is_ascii_alphanumeric(),
    }
}

pub(super) fn contains(text: &[u8], part: &str) -> bool {
    memchr::memmem::find(text, part.as_bytes()).is_some()
}

/// Ignores case, as the next two do.
pub(super) fn starts_with(text: &[u8], start: &str) -> bool {
    text.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
}

pub(super) fn ends_with(text: &[u8], end: &str) -> bool {
    text.len().checked_sub(end.len()).is_some_and(|at| starts_with(&text[at..], end))
}

pub(super) fn is_one_of(word: &[u8], words: &[&str]) -> bool {
    words.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()))
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(super) fn is_alphanumeric(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
}

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub(super) fn is_url_safe(byte: u8) -> bool {
    is_word(byte) || byte == b'-'
}

pub(super) fn is_name(byte: u8) -> bool {
    is_url_safe(byte) || byte == b'.'
}

pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}
