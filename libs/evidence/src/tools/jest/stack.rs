//! A JavaScript error as every runner prints it: a message, perhaps a diff and some source, then frames.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use crate::{
    line::Line,
    tools::{
        Diagnosis,
        text::{bare, begins, caused, holds, is_number, join},
    },
};

/// A report of the error in `body`, which has no blank lines, placed at its first frame in the project's own code.
pub(in crate::tools) fn thrown(head: Line, body: &[Line], otherwise: Cause) -> Diagnosis {
    let message = caused(message(body), root(body));
    let mut found = Diagnosis::new(head, cause(&message, otherwise), &message).through(body.last().copied());
    found.key = body.first().unwrap_or(&head).index;
    // Babel names the place itself, and all of its frames are its own.
    if message.starts_with("SyntaxError: ")
        && let Some(parts) = regex!(r"^SyntaxError: ([^ ]+): (.*) \(([0-9]+):[0-9]+\)").captures(&message)
    {
        return Diagnosis { message: format!("SyntaxError: {}", &parts[2]), ..found }.at(&parts[1], &parts[3]);
    }
    match body.iter().filter_map(|line| frame(*line)).find(|(file, _)| is_own(file)) {
        Some((file, line)) => found.at(file, line),
        None => found,
    }
}

/// The file and line of `at f (a.js:1:2)`, `at a.js:1:2` or Vitest's `❯ f a.js:1:2`.
pub(in crate::tools) fn frame(line: Line<'_>) -> Option<(&str, &str)> {
    let text = bare(line);
    let text = text.strip_prefix("at ").or_else(|| text.strip_prefix("❯ "))?.trim_end_matches(" {");
    place(text)
}

/// The same, without the frame's marker.
pub(in crate::tools) fn place(text: &str) -> Option<(&str, &str)> {
    let place = match text.strip_suffix(')') {
        Some(call) => call.split_once(" (")?.1,
        None => text.rsplit(' ').next()?,
    };
    let (rest, column) = place.rsplit_once(':')?;
    let (file, line) = rest.rsplit_once(':')?;
    (is_number(line) && is_number(column)).then(|| (file.trim_start_matches("file://"), line))
}

/// Some frames have no place, as `at new Promise (<anonymous>)` has none.
pub(in crate::tools) fn is_frame(line: Line) -> bool {
    frame(line).is_some() || (line.text().starts_with("    ") && bare(line).starts_with("at "))
}

pub(in crate::tools) fn is_own(file: &str) -> bool {
    // Old versions of Node name their own files without a folder or a scheme.
    let old_node = matches!(file, "module.js" | "timers.js" | "events.js" | "fs.js" | "net.js" | "vm.js");
    !old_node && !begins(file, "node:|internal/|http:|https:|eval at |<|[") && !file.contains("node_modules")
}

/// `> 12 | source`
fn is_source(line: Line) -> bool {
    bare(line).trim_start_matches(['>', ' ']).split_once('|').is_some_and(|(number, _)| is_number(number.trim_end()))
}

fn message(body: &[Line]) -> String {
    const ASIDES: &str = "Require stack:|Ignored nodes:|Here are the accessible roles:|Add a timeout value|\
        If this is a long-running test|Call log:|However, Jest was able";
    let said = body.iter().take_while(|line| !is_frame(**line) && !is_source(**line)).map(|line| bare(*line));
    let mut in_diff = false;
    let changes = said.take_while(|text| !begins(text, ASIDES)).filter(|text| {
        in_diff |= begins(text, "- Expected|- Snapshot|+ expected - actual|+ actual - expected");
        !in_diff || text.starts_with(['-', '+'])
    });
    // Jest's legend counts the lines that differ, and a count would read as a value.
    let legend =
        |text: &str| ["- Expected", "- Snapshot", "+ Received"].into_iter().find(|side| text.starts_with(side));
    join(changes.map(|text| legend(text).unwrap_or(text)))
}

/// The last of an error's causes, which Jest, Mocha and Node each label in their own way.
fn root(body: &[Line]) -> Option<String> {
    const LABELS: &str = "Cause:|Caused by:|[cause]:";
    // Before the frames, such a label is part of the message.
    let rest = &body[body.iter().position(|line| is_frame(*line))?..];
    let said = message(&rest[rest.iter().rposition(|line| begins(bare(*line), LABELS))?..]);
    Some(said.split_once(':')?.1.trim().to_owned())
}

fn cause(message: &str, otherwise: Cause) -> Cause {
    if holds(
        message,
        "Exceeded timeout of|Async callback was not invoked|Error: Timeout of |est timed out |ook timed out ",
    ) {
        Cause::Timeout
    } else if otherwise != Cause::Test && lacks_package(message) {
        Cause::Dependency
    } else {
        otherwise
    }
}

/// Whether an import that was not found is of a package, and not of a path or an alias of one.
pub(in crate::tools) fn lacks_package(message: &str) -> bool {
    let leads = ["Cannot find module '", "Cannot find package '", "Failed to resolve import \""];
    let name = leads.iter().find_map(|lead| message.split_once(lead));
    name.is_some_and(|(_, name)| !begins(name, ".|/|~|#|@/|src/") && name.get(1..2) != Some(":"))
}
