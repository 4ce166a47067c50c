//! The interpreter's own tracebacks.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use crate::{
    line::Line,
    tools::{
        Diagnosis, Role,
        text::{bare, begins, caused, holds, indent, is_blank, join, section},
    },
};

const HEADING: &str = "Traceback (most recent call last):";
const LINKS: &str = "During handling of the above exception|The above exception was the direct cause";
/// How much of one exception's message may come before the next in a chain.
const MAX_MESSAGE_LINES: usize = 12;

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    let body = if bare(line) == HEADING { chain(line)? } else { unparsed(line)? };
    Some(thrown(&body, Cause::Code)?.through(Some(line)).through(body.first().copied()).being(Role::Trace))
}

/// Everything down to the last exception of a chain.
fn chain(mut head: Line) -> Option<Vec<Line>> {
    let mut body = Vec::new();
    while let Some(frames) = frames(head) {
        let exception = *frames.last()?;
        body.extend(frames);
        let mut near = exception.after().take(MAX_MESSAGE_LINES).take_while(|line| bare(*line) != HEADING);
        let link = near.find(is_link);
        match link.and_then(|link| link.after().take(2).find(|line| bare(*line) == HEADING)) {
            Some(next) => head = next,
            None => break,
        }
        body.extend(link);
    }
    Some(body)
}

/// One traceback's frames, and then its exception.
fn frames(head: Line) -> Option<Vec<Line>> {
    let mut lines = section(head, |line| (indent(line) <= indent(head) && !is_blank(line)) || bare(line) == HEADING);
    let exception = lines.last()?.after().find(|line| !is_blank(*line))?;
    regex!(r"^[A-Za-z_][A-Za-z0-9_.<>]*(?::|$)").is_match(bare(exception)).then(|| {
        lines.push(exception);
        lines
    })
}

/// A script that does not parse has a frame but no heading.
fn unparsed(line: Line) -> Option<Vec<Line>> {
    if !begins(bare(line), "SyntaxError: |IndentationError: |TabError: ") {
        return None;
    }
    Some(vec![line.before().take(3).find(|earlier| frame(bare(*earlier)).is_some())?, line])
}

fn is_link(line: &Line) -> bool {
    begins(bare(*line), LINKS)
}

/// The exception that `last` finds in some lines, with the first of its chain.
pub(super) fn with_root(body: &[Line], last: impl Fn(&[Line]) -> Option<Diagnosis>) -> Option<Diagnosis> {
    let found = last(body)?;
    let earlier = &body[..body.iter().rposition(is_link).unwrap_or_default()];
    let root = earlier.split(is_link).find_map(last).map(|root| root.message);
    Some(Diagnosis { message: caused(found.message, root), ..found })
}

pub(super) fn thrown(body: &[Line], usual: Cause) -> Option<Diagnosis> {
    with_root(body, |lines| last_thrown(lines, usual))
}

/// The last exception in some lines, at the deepest frame that is the project's.
fn last_thrown(body: &[Line], usual: Cause) -> Option<Diagnosis> {
    let (frames, rest) = body.split_at(body.iter().rposition(|line| frame(bare(*line)).is_some())? + 1);
    let depth = indent(*frames.last()?);
    let said = rest.iter().copied().skip_while(|line| is_blank(*line) || indent(*line) >= depth);
    let message = join(said.clone().map(bare).take_while(|text| !text.is_empty() && !text.starts_with("-----")));
    let found = Diagnosis::new(said.clone().next()?, cause(&message, usual), &message);
    Some(match frames.iter().rev().filter_map(|line| frame(bare(*line))).find(|(file, _)| is_own(file)) {
        Some((file, line)) => found.at(file, line),
        None => found,
    })
}

/// `File "cart.py", line 12, in total`
pub(super) fn frame(text: &str) -> Option<(&str, &str)> {
    let (file, rest) = text.strip_prefix("File \"")?.split_once("\", line ")?;
    Some((file, rest.split(',').next()?))
}

pub(super) fn is_own(file: &str) -> bool {
    !file.starts_with('<') && !holds(file, r"-packages|/lib/python|/lib64/python|/lib/pypy|\lib\|\Lib\|/bin/")
}

pub(super) fn cause(message: &str, usual: Cause) -> Cause {
    if begins(message, "ModuleNotFoundError|ImportError: No module named") {
        Cause::Dependency
    } else if begins(message, "SyntaxError|IndentationError|TabError") {
        Cause::Code
    } else if message.starts_with("Failed: Timeout") {
        Cause::Timeout
    } else {
        usual
    }
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn chains_syntax_errors_and_missing_modules() {
        assert_eq!(
            told(include_str!("../../../tests/logs/python.log")),
            [
                "Trace Code 1-22 | /builds/shop/shop/cart.py:12 | RuntimeError: bad cart Caused by: \
                 json.decoder.JSONDecodeError: Expecting property name enclosed in double quotes: line 1 column 2 \
                 (char 1)",
                "Trace Code 23-26 | /builds/shop/bad/test_syntax.py:1 | SyntaxError: invalid syntax",
                "Trace Dependency 27-30 | /builds/shop/bad/test_import.py:1 | ModuleNotFoundError: No module named \
                 'absent'"
            ]
        );
    }

    #[test]
    fn a_traceback_that_is_cut_short_is_none() {
        assert_eq!(told("Traceback (most recent call last):\n  File \"a.py\", line 1\nthe job was stopped\n"), [""; 0]);
    }
}
