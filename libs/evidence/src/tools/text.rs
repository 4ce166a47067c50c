//! Taking a report's lines apart, and putting its words on one line.

use std::iter::successors;

use crate::line::Line;

/// A message is a headline. The excerpt has the rest.
const MAX_PARTS: usize = 12;
const MAX_SECTION_LINES: usize = 10_000;

pub(super) fn indent(line: Line) -> usize {
    line.text().bytes().take_while(|byte| *byte == b' ').count()
}

pub(super) fn bare(line: Line<'_>) -> &str {
    line.text().trim_start()
}

pub(super) fn is_blank(line: Line) -> bool {
    line.text().is_empty()
}

/// The lines after one for as long as they are blank or belong, without the blank ones.
pub(super) fn block<'a>(head: Line<'a>, belongs: impl Fn(Line) -> bool) -> Vec<Line<'a>> {
    head.after().filter(|line| !is_blank(*line)).take_while(|line| belongs(*line)).collect()
}

/// The lines under a heading, for reports that say what went wrong only after more lines than `after` gives. The work
/// stays linear as long as the next such heading ends the section.
pub(super) fn section<'a>(head: Line<'a>, mut ends: impl FnMut(Line) -> bool) -> Vec<Line<'a>> {
    let lines = successors(head.next(), |line| line.next()).take(MAX_SECTION_LINES);
    let mut lines: Vec<_> = lines.take_while(|line| !ends(*line)).collect();
    lines.truncate(lines.iter().rposition(|line| !line.text().is_empty()).map_or(0, |last| last + 1));
    lines
}

pub(super) fn join<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let parts = parts.into_iter().filter(|part| !part.is_empty()).take(MAX_PARTS);
    parts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// A message with the root of its chain of causes, unless it quotes that already.
pub(super) fn caused(message: String, root: Option<String>) -> String {
    match root.filter(|root| !message.contains(root)) {
        Some(root) => format!("{message} Caused by: {root}"),
        None => message,
    }
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// What follows `12) `.
pub(super) fn numbered(line: Line<'_>) -> Option<&str> {
    bare(line).split_once(") ").filter(|(number, _)| is_number(number)).map(|(_, title)| title)
}

/// Whether a text begins with one of some phrases, parted by `|`.
pub(super) fn begins(text: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| text.starts_with(phrase))
}

/// Whether a text holds one of some phrases, parted by `|`.
pub(super) fn holds(text: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| text.contains(phrase))
}
