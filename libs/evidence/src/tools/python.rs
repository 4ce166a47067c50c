//! Python's test runners, tracebacks, installer and checkers.

mod checkers;
mod pip;
mod pytest;
mod traceback;
mod unittest;

use std::iter::successors;

use super::Tool;
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    triggers: &[
        ".py:",
        ".pyi:",
        ".ipynb:",
        " _",
        "ERROR: ",
        "ERROR ",
        "FAIL: ",
        "FAILED ",
        "while loading conftest",
        "Traceback (most recent call last):",
        "SyntaxError: ",
        "IndentationError: ",
        "TabError: ",
        "error: subprocess-exited-with-error",
        "ould reformat",
        "error: cannot format ",
    ],
    read: |line| {
        pytest::read(line)
            .or_else(|| unittest::read(line))
            .or_else(|| traceback::read(line))
            .or_else(|| pip::read(line))
            .or_else(|| checkers::read(line))
    },
};

const MAX_SECTION_LINES: usize = 10_000;

/// The lines under a heading, for reports that say what went wrong only after more lines than `after` gives. The work
/// stays linear as long as the next such heading ends the section.
pub(super) fn section<'a>(head: Line<'a>, mut ends: impl FnMut(Line) -> bool) -> Vec<Line<'a>> {
    let lines = successors(head.next(), |line| line.next()).take(MAX_SECTION_LINES);
    let mut lines: Vec<_> = lines.take_while(|line| !ends(*line)).collect();
    lines.truncate(lines.iter().rposition(|line| !line.text().is_empty()).map_or(0, |last| last + 1));
    lines
}
