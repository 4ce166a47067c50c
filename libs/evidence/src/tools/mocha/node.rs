//! Node itself: its test runner, and errors that nothing caught.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use crate::{
    line::Line,
    tools::{
        Diagnosis, Role,
        jest::stack,
        text::{bare, begins, block, indent, is_blank, is_number, join},
    },
};

/// How far below its first line an error's frames may begin.
const MAX_MESSAGE_LINES: usize = 20;

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    let text = bare(line);
    if let Some(title) = text.strip_prefix("✖ ") {
        spec(line, title)
    } else if let Some(title) = text.strip_prefix("not ok ") {
        tap(line, title)
    } else {
        uncaught(line)
    }
}

/// A test that is marked as to do has that after its duration.
fn spec(head: Line, title: &str) -> Option<Diagnosis> {
    let (name, duration) = title.strip_suffix("ms)")?.rsplit_once(" (")?;
    duration.parse::<f64>().ok()?;
    let body = block(head, |line| indent(line) > indent(head));
    let said = bare(*body.first()?);
    let found = stack::thrown(head, &body, Cause::Test).of_test(name);
    // Only some versions tell a failure as it happens, and all do so at the end.
    let Some(label) = head.previous().filter(|line| bare(*line).starts_with("test at ")) else {
        return Some(found.being(Role::Mention));
    };
    let found = match stack::place(bare(label)) {
        Some((file, line)) if found.file.is_none() => found.at(file, line),
        _ => found,
    };
    // A file that crashed has printed why.
    Some(found.through(Some(label)).being(if said == "'test failed'" { Role::Symptom } else { Role::Account }))
}

fn tap(head: Line, title: &str) -> Option<Diagnosis> {
    if title.contains(" # TODO") || bare(head.next()?) != "---" {
        return None;
    }
    let body = block(head, |line| indent(line) > indent(head));
    let field = |name: &str| {
        let mut fields = body.iter().filter(|line| indent(**line) == indent(head) + 2);
        fields.find_map(|line| Some((*line, bare(*line).strip_prefix(name)?.trim_matches([' ', '\'']))))
    };
    let (kind, (error, said)) = (field("failureType:")?.1, field("error:")?);
    let message = if said == "|-" { join(below(error)) } else { said.to_owned() };
    let cause = if kind == "testTimeoutFailure" { Cause::Timeout } else { Cause::Test };
    let role = if kind == "subtestsFailed" || said == "test failed" { Role::Symptom } else { Role::Account };
    let found = Diagnosis::new(error, cause, &message).through(Some(head)).through(body.last().copied());
    let found = found.of_test(title.split_once(" - ")?.1).being(role);
    let frames = field("stack:").into_iter().flat_map(|(stack, _)| below(stack));
    let mut places = frames.chain(field("location:").map(|(_, place)| place)).filter_map(stack::place);
    Some(match places.find(|(file, _)| stack::is_own(file)) {
        Some((file, line)) => found.at(file, line),
        None => found,
    })
}

/// A YAML field's lines.
fn below(field: Line<'_>) -> impl Iterator<Item = &str> {
    block(field, |line| indent(line) > indent(field)).into_iter().map(bare)
}

fn is_error(text: &str) -> bool {
    text.contains("Error") && regex!(r"^(?:Uncaught )?(?-u:\w)*Error(?: \[(?-u:\w)+\])?: ").is_match(text)
}

fn uncaught(head: Line) -> Option<Diagnosis> {
    const IN_MOCHA: &str = "Exception during run: ";
    let loading = bare(head).starts_with(IN_MOCHA);
    if !loading && (indent(head) > 0 || !is_error(head.text())) {
        return None;
    }
    let mut message = head.after().take(MAX_MESSAGE_LINES).take_while(|line| !is_error(line.text()));
    let first_frame = message.find(|line| stack::frame(*line).is_some())?;
    // Rust prints a returned error and a backtrace's places in the same way.
    stack::frame(first_frame).filter(|(file, _)| !file.ends_with(".rs"))?;
    // Vitest labels what a test logged.
    if head.previous().is_some_and(|line| ["stderr | ", "stdout | "].iter().any(|label| line.text().starts_with(label)))
    {
        return None;
    }
    let rest = head.after().take_while(|line| line.index < first_frame.index || indent(*line) >= 2);
    let body: Vec<_> = [head].into_iter().chain(rest.filter(|line| !is_blank(*line))).collect();
    let closer = body.last()?.next().filter(|line| begins(line.text(), "}"));
    let mut found = stack::thrown(head, &body, Cause::Code).through(closer);
    if let Some((heading, file, line)) = source_above(head) {
        found = if stack::is_own(file) { found.at(file, line) } else { found }.through(Some(heading));
    }
    found.message = found.message.trim_start_matches(IN_MOCHA).to_owned();
    Some(found.being(if loading { Role::Account } else { Role::Trace }))
}

/// Node quotes the line that threw, which is the only place that a syntax error has.
fn source_above(head: Line<'_>) -> Option<(Line<'_>, &str, &str)> {
    let carets = head.before().take(2).find(|line| bare(*line).starts_with('^'))?;
    let heading = carets.previous()?.previous()?;
    let (file, line) = heading.text().rsplit_once(':')?;
    is_number(line).then(|| (heading, file.trim_start_matches("file://"), line))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn the_spec_reporter() {
        assert_eq!(
            told(include_str!("../../../tests/logs/node-test.log")),
            [
                "Mention Test 2-22 | adds tax | /build/shop/node/cart.test.js:4 | AssertionError [ERR_ASSERTION]: \
                 Expected values to be strictly equal: 10 !== 12",
                "Account Test 56-77 | adds tax | /build/shop/node/cart.test.js:4 | AssertionError [ERR_ASSERTION]: \
                 Expected values to be strictly equal: 10 !== 12"
            ]
        );
    }

    #[test]
    fn the_tap_reporter() {
        assert_eq!(
            told(include_str!("../../../tests/logs/node-tap.log")),
            [
                "Account Test 4-30 | adds tax | /build/shop/node/cart.test.js:4 | Expected values to be strictly \
                 equal: 10 !== 12",
                "Symptom Test 62-70 | cart | /build/shop/node/cart.test.js:3 | 1 subtest failed"
            ]
        );
    }

    #[test]
    fn uncaught_errors_are_traces() {
        assert_eq!(
            told(include_str!("../../../tests/logs/node-uncaught.log")),
            [
                "Trace Code 1-16 | /build/shop/src/cart.js:3 | TypeError [ERR_INVALID_ARG_TYPE]: The \"path\" \
                 argument must be of type string. Received undefined",
                "Trace Dependency 19-38 | /build/shop/test/missing.test.js:1 | Error: Cannot find module 'left-padd'",
                "Trace Code 41-52 | /build/shop/test/syntax.test.js:2 | SyntaxError: Unexpected token ';'"
            ]
        );
    }
}
