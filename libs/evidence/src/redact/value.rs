//! Where a value ends: at its closing quote, however deeply escaped, or where the syntax around it takes over.

use std::ops::Range;

use super::{
    bytes::{byte, from, is_name, skip, skip_blanks, skip_up_to},
    xml,
};

/// JSON within JSON within JSON has seven before each quote.
const MAX_BACKSLASHES: usize = 15;
const ENTITY: &[u8] = b"&quot;";

pub(super) struct Value {
    pub(super) range: Range<usize>,
    pub(super) is_quoted: bool,
    /// Past the closing quote.
    pub(super) end: usize,
}

/// The end of the quote that starts at `at`, with the backslashes that escape it.
pub(super) fn quote(text: &[u8], at: usize) -> Option<usize> {
    let mark = skip_up_to(text, at, MAX_BACKSLASHES, |byte| byte == b'\\');
    match byte(text, mark) {
        b'"' | b'\'' | b'`' => Some(mark + 1),
        _ => from(text, at).starts_with(ENTITY).then_some(at + ENTITY.len()),
    }
}

pub(super) fn after_quote(text: &[u8], at: usize) -> usize {
    quote(text, at).unwrap_or(at)
}

pub(super) fn read(text: &[u8], at: usize) -> Value {
    // Bash's `$'…'`, and Python's `b'…'` and `u'…'`.
    let open = at + usize::from(matches!(from(text, at), [b'$' | b'b' | b'u', b'\'', ..]));
    let start = quote(text, open);
    if let Some(start) = start
        && let Some(close) = closing(text, start, &text[open..start])
    {
        return Value { range: start..close, is_quoted: true, end: close + start - open };
    }
    let range = bare(text, start.unwrap_or(at));
    Value { end: range.end, range, is_quoted: false }
}

/// Where the quote that was opened with `open` closes on this line.
pub(super) fn closing(text: &[u8], start: usize, open: &[u8]) -> Option<usize> {
    let (mark, depth) = if open == ENTITY { (b'&', 0) } else { (*open.last()?, open.len() - 1) };
    let mut at = start;
    loop {
        at += memchr::memchr2(mark, b'\n', from(text, at))?;
        let backslashes = text[start..at].iter().rev().take_while(|byte| **byte == b'\\').count();
        match &text[at..] {
            [b'\n', ..] => return None,
            rest if mark == b'&' && rest.starts_with(ENTITY) => return Some(at),
            _ if mark == b'&' => at += 1,
            // How a shell writes a quote within quotes.
            [b'\'', b'\\', b'\'', b'\'', ..] => at += 4,
            [b'\'', b'"', b'\'', b'"', b'\'', ..] => at += 5,
            // A backslash of the value's own is doubled once more often than the quotes are escaped.
            _ if backslashes % (2 * depth + 2) == depth => return Some(at - depth),
            _ if backslashes < depth => return None,
            _ => at += 1,
        }
    }
}

/// A value with no quotes of its own. Punctuation belongs to it unless it plainly parts it from what follows.
pub(super) fn bare(text: &[u8], start: usize) -> Range<usize> {
    let (mut end, mut open) = (start, 0usize);
    loop {
        let rest = from(text, end);
        match rest {
            [] | [0..=b' ', ..] | [b'<', b'/', ..] => break,
            [b'\\', b'n' | b'r' | b't', ..] | [b'\\', b'u', b'0', b'0', b'2', b'6', ..] => break,
            [b'&', ..] if xml::ends_value(text, end) => break,
            [b'&', b'a', b'm', b'p', b';', ..] => {
                let after = xml::after_ampersand(text, end);
                if starts_pair(text, after) || is_end(text, after) || from(text, after).starts_with(b"&amp; ") {
                    break;
                }
                end = after - 1;
            }
            [b',' | b';' | b'&', ..] if starts_pair(text, end + 1) => break,
            [b'(' | b'[' | b'{', ..] => open += 1,
            [b')' | b']' | b'}', ..] if open > 0 => open -= 1,
            [b')' | b']' | b'}', ..] if is_end(text, end + 1) => break,
            [b',' | b';', ..] if is_end(text, end + 1) => break,
            _ if quote(text, end).is_some_and(|after| open > 0 || !byte(text, after).is_ascii_alphanumeric()) => break,
            _ => {}
        }
        end += 1;
    }
    start..end
}

/// Whether nothing but closing punctuation is left of a word.
fn is_end(text: &[u8], at: usize) -> bool {
    let at = skip_up_to(text, at, 8, |byte| b")]},;.:".contains(&byte));
    byte(text, at) <= b' ' || quote(text, at).is_some()
}

/// `name=`, as in a query or a connection string, or the `Name:` of a struct that Go printed.
fn starts_pair(text: &[u8], at: usize) -> bool {
    let is_capital = byte(text, at).is_ascii_uppercase();
    let end = skip_up_to(text, at, 32, |byte| is_name(byte) || (is_capital && byte == b' '));
    match byte(text, end) {
        b'=' => end > at && byte(text, at).is_ascii_alphabetic(),
        b':' => is_capital && end - at >= 4 && skip(&text[..end], at, |byte| byte.is_ascii_alphabetic()) == end,
        _ => false,
    }
}

/// Past the `:`, `=`, `=>` or `:=` after a name, with its closing quote and the blanks around it.
pub(super) fn after_separator(text: &[u8], name_end: usize) -> Option<usize> {
    let closed = after_quote(text, name_end);
    let closed = closed + usize::from(byte(text, closed) == b']');
    let at = skip_blanks(text, closed);
    let length = match from(text, at) {
        [b':', b':' | b'+' | b'?', ..] | [b'=', b'=' | b'~', ..] => return None,
        [b'=', b'>', b' ' | b'"' | b'\'' | b'\\', ..] | [b':' | b'?', b'=', ..] => 2,
        // After `NAME=`, a blank ends an empty value.
        [b'=', ..] if at == name_end => return Some(at + 1),
        [b':' | b'=', ..] => 1,
        _ => return None,
    };
    Some(skip_blanks(text, at + length))
}
