//! Text within XML, where entities stand for line ends, ampersands and the brackets of quoted elements.

use std::ops::Range;

use super::bytes::{from, starts_with};

const BLANKS: [&str; 8] = ["&#10;", "&#13;", "&#9;", "&#xA;", "&#xD;", "&#x9;", "&#x0A;", "&#x0D;"];

/// Whether an escaped line end or tab starts here.
pub(super) fn is_blank(text: &[u8], at: usize) -> bool {
    let rest = from(text, at);
    rest.starts_with(b"&#") && BLANKS.iter().any(|blank| starts_with(rest, blank))
}

/// Whether no value goes on past here.
pub(super) fn ends_value(text: &[u8], at: usize) -> bool {
    is_blank(text, at) || from(text, at).starts_with(b"&lt;/")
}

/// What follows the last escaped line end.
pub(super) fn last_line(text: &[u8]) -> &[u8] {
    let Some(at) = (0..text.len()).rfind(|at| is_blank(text, *at)) else { return text };
    text[at..].splitn(2, |byte| *byte == b';').nth(1).unwrap_or_default()
}

/// Past the `&amp;` at `at`, however often it was escaped.
pub(super) fn after_ampersand(text: &[u8], at: usize) -> usize {
    at + 1 + 4 * from(text, at + 1).chunks(4).take_while(|chunk| chunk == b"amp;").count()
}

/// The content of `&lt;name&gt;…&lt;/name&gt;`.
pub(super) fn content(text: &[u8], name: &Range<usize>) -> Option<Range<usize>> {
    let lead = &text[..name.start];
    if !from(text, name.end).starts_with(b"&gt;") || !(lead.ends_with(b"&lt;") || lead.ends_with(b":")) {
        return None;
    }
    let start = name.end + "&gt;".len();
    // Stopping at the next bracket of any kind keeps a run of opening tags linear.
    let is_stop = |at: &usize| {
        matches!(from(text, *at), [..b' ' | b'<', ..] | [b'&', b'l' | b'g', b't', b';', ..]) || is_blank(text, *at)
    };
    let end = (start..text.len()).find(is_stop)?;
    from(text, end).starts_with(b"&lt;/").then_some(start..end)
}
