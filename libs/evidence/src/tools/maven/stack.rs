//! The JVM's stack traces.

use forgeyard_domain::recommendation::Cause;

use crate::{
    line::Line,
    tools::{
        Diagnosis,
        text::{bare, begins, holds, join},
    },
};

/// Packages that are the project's only if its test is in them.
const LIBRARIES: &str = "java.|javax.|jdk.|sun.|com.sun.|kotlin|scala.|groovy.|junit.|spock.|org.junit.|\
    org.opentest4j.|org.testng.|org.hamcrest.|org.assertj.|org.mockito.|org.spockframework.|org.springframework.|\
    org.apache.|org.gradle.|org.codehaus.|com.google.";
const MAX_MESSAGE_LINES: usize = 6;

struct Frame<'a> {
    method: &'a str,
    file: &'a str,
    line: &'a str,
}

pub(in crate::tools) fn is_frame(line: Line) -> bool {
    bare(line).starts_with("at ") && line.text().contains('(')
}

/// `at app//com.example.Cart.total(Cart.java:6)`
fn frame(line: Line<'_>) -> Option<Frame<'_>> {
    let (method, place) = bare(line).strip_prefix("at ")?.rsplit_once('(')?;
    let (file, line) = place.split_once(')')?.0.split_once(':')?;
    Some(Frame { method: method.rsplit('/').next()?, file, line })
}

/// What a test threw, with its root cause, at the first frame that is the project's.
pub(in crate::tools) fn thrown(head: Line, body: &[Line], test: &str) -> Diagnosis {
    let said = |lines: &[Line]| {
        let words = lines.iter().take_while(|line| !is_frame(**line)).map(|line| bare(*line));
        let words = words.enumerate().take_while(|(at, text)| *at == 0 || !text.starts_with("Caused by:"));
        join(words.map(|(_, text)| text).filter(|text| !text.is_empty()).take(MAX_MESSAGE_LINES))
    };
    let root = body.iter().rposition(|line| bare(*line).starts_with("Caused by:")).filter(|at| *at > 0);
    let (message, root) = (said(body), root.map(|at| said(&body[at..])).unwrap_or_default());
    let is_quoted = message.contains(root.trim_start_matches("Caused by: "));
    let message = if is_quoted { message } else { format!("{message} {root}") };
    let is_late = holds(message.split(' ').next().unwrap_or_default(), "TestTimedOutException|ThreadTimeoutException");
    let cause = if is_late { Cause::Timeout } else { Cause::Test };
    let found = Diagnosis::new(body.first().copied().unwrap_or(head), cause, &message).of_test(test);
    let found = found.through(Some(head)).through(body.last().copied());

    let mut frames = body.iter().filter_map(|line| frame(*line));
    let names_test = |frame: &Frame| {
        let class = frame.file.split('.').next().unwrap_or_default();
        test.split(['.', ' ', '$']).any(|word| word == class)
    };
    let project = frames.clone().find(names_test).map(|frame| organisation(frame.method));
    let is_own = |frame: &Frame| project.map_or(!begins(frame.method, LIBRARIES), |it| frame.method.starts_with(it));
    match frames.find(is_own) {
        Some(frame) => found.at(frame.file, frame.line),
        None => found,
    }
}

/// The start of a package's name that the rest of its project shares.
fn organisation(method: &str) -> &str {
    let depth = if begins(method, "org.apache.|org.eclipse.|com.google.|com.github.|io.github.") { 3 } else { 2 };
    let packages = method.split_inclusive('.').take_while(|part| part.starts_with(char::is_lowercase));
    let length = packages.take(depth).map(str::len).sum();
    if length == 0 { method.split('.').next().unwrap_or(method) } else { &method[..length] }
}
