//! Python's test runners, tracebacks, installer and checkers.

mod checkers;
mod pip;
mod pytest;
mod traceback;
mod unittest;

use super::Tool;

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
