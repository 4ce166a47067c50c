//! `cargo test`, and panics.

use forgeyard_domain::recommendation::Cause;

use super::{is_own, rustc};
use crate::{
    line::Line,
    tools::{
        Diagnosis, Role, leading_place, places,
        text::{bare, begins, is_blank, join, section},
    },
};

/// How much a test that is not captured may print between its name and its verdict.
const MAX_UNCAPTURED_LINES: usize = 60;

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if let Some(name) = heading(line) {
        captured(line, name)
    } else if text.starts_with("test result: FAILED") {
        Some(Diagnosis::new(line, Cause::Test, text).being(Role::Symptom))
    } else if text == "FAILED" || (text.starts_with("test ") && text.ends_with(" ... FAILED")) {
        verdict(line)
    } else {
        panic(line).map(|found| found.being(Role::Trace))
    }
}

fn heading(line: Line<'_>) -> Option<&str> {
    line.text().strip_prefix("---- ")?.strip_suffix(" stdout ----")
}

fn captured(head: Line, name: &str) -> Option<Diagnosis> {
    let is_list = |line: Line| matches!(line.text(), "failures:" | "successes:");
    // `--show-output` has the same headings for tests that passed.
    if head.before().find(|line| is_list(*line)).is_some_and(|list| list.text() == "successes:") {
        return None;
    }
    let body = section(head, |line| heading(line).is_some() || is_list(line));
    Some(failure(head, name, &body))
}

/// What a failed test's output says of it.
pub(super) fn failure(head: Line, name: &str, body: &[Line]) -> Diagnosis {
    let panics = body.iter().filter(|line| thread(**line).is_some());
    let own = panics.clone().rfind(|line| thread(**line) == Some(name)).or(panics.clone().next());
    let stated = |line: &Line| {
        let text = bare(*line);
        let found = Diagnosis::new(*line, Cause::Test, text.strip_prefix("note: ").unwrap_or(text));
        begins(text, "Error: |note: test did not panic|fatal runtime error").then_some(found)
    };
    let found = (own.and_then(|line| panic(*line)).map(|found| Diagnosis { cause: Cause::Test, ..found }))
        .or_else(|| body.iter().rev().find_map(stated).map(placed))
        .or_else(|| body.iter().find_map(|line| rustc::read(*line)))
        .unwrap_or_else(|| Diagnosis::new(head, Cause::Test, ""));
    found.of_test(name).through(Some(head)).through(body.last().copied())
}

fn placed(found: Diagnosis) -> Diagnosis {
    match places(&found.message.clone()).find(|(file, _)| file.ends_with(".rs") && is_own(file)) {
        Some((file, line)) => found.at(file, line),
        None => found,
    }
}

/// With `--nocapture` there is no account, and the panic comes before the verdict.
fn verdict(line: Line) -> Option<Diagnosis> {
    let mut near = [line].into_iter().chain(line.before().take(MAX_UNCAPTURED_LINES));
    let (name, said) = near.find_map(|line| line.text().strip_prefix("test ")?.split_once(" ..."))?;
    let should_panic = name.ends_with(" - should panic");
    let name = name.trim_end_matches(" - should panic");
    let mut earlier = line.before().take(MAX_UNCAPTURED_LINES).take_while(|line| !line.text().starts_with("running "));
    let found = earlier.find(|line| thread(*line) == Some(name)).and_then(panic);
    // Tests that run side by side print a returned error on a line of its own, with no name.
    let returned = || {
        let mut since = line.before().take(MAX_UNCAPTURED_LINES).take_while(|line| !ends_uncaptured(*line));
        let error = since.find(|line| line.text().starts_with("Error: ")).filter(|_| !should_panic)?;
        Some(Diagnosis::new(error, Cause::Test, error.text()))
    };
    let said = if said.starts_with(" Error: ") { said } else { "" };
    let found = found.or_else(|| said.is_empty().then(returned)?);
    let found = found.unwrap_or_else(|| Diagnosis::new(line, Cause::Test, said));
    Some(Diagnosis { cause: Cause::Test, ..found }.of_test(name).through(Some(line)).being(Role::Mention))
}

/// What was printed above such a line is another test's.
fn ends_uncaptured(line: Line) -> bool {
    line.text().starts_with("running ") || line.text().ends_with("FAILED")
}

fn thread(line: Line<'_>) -> Option<&str> {
    let (name, rest) = bare(line).strip_prefix("thread '")?.split_once("' ")?;
    rest.contains("panicked at ").then_some(name)
}

pub(super) fn panic(head: Line) -> Option<Diagnosis> {
    let (_, rest) = thread(head).and(head.text().split_once("panicked at "))?;
    const ENDS: &str = "note: |stack backtrace:|thread '|test |---- |error: ";
    let is_message =
        |line: &Line| !is_blank(*line) && !begins(bare(*line), ENDS) && !matches!(line.text(), "ok" | "FAILED");
    let more: Vec<_> = head.after().skip_while(|line| is_blank(*line)).take_while(is_message).take(12).collect();
    let message = join(more.iter().map(|line| bare(*line)));
    // Before Rust 1.73 the message came first, in quotes.
    let old = rest.strip_prefix('\'').map(|start| join([start, &message]));
    let (message, place) = match &old {
        Some(whole) => whole.rsplit_once("', ").unwrap_or((whole, "")),
        None => (message.as_str(), rest),
    };
    let found = Diagnosis::new(head, Cause::Code, message).through(more.last().copied());
    Some(match leading_place(place).filter(|(file, ..)| is_own(file)) {
        Some((file, line, _)) => found.at(file, line),
        None => found,
    })
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn unit_tests_and_doc_tests() {
        assert_eq!(
            told(include_str!("../../../tests/logs/cargo-test.log")),
            [
                "Mention Test 7-7 | tests::adds_tax | ",
                "Mention Test 8-8 | tests::parses | ",
                "Mention Test 9-9 | tests::refuses | ",
                "Account Test 13-20 | tests::adds_tax | src/lib.rs:17 | assertion `left == right` failed: with tax \
                 left: 10 right: 12",
                "Account Test 22-23 | tests::parses | Error: ParseIntError { kind: InvalidDigit }",
                "Account Test 25-26 | tests::refuses | src/lib.rs:25 | test did not panic as expected at \
                 src/lib.rs:25:8",
                "Symptom Test 33-33 | test result: FAILED. 1 passed; 3 failed; 0 ignored; 0 measured; 0 filtered \
                 out; finished in 0.00s",
                "Symptom Unknown 35-35 | test failed, to rerun pass `--lib`",
                "Mention Test 39-39 | src/lib.rs - total (line 5) | ",
                "Mention Test 40-40 | src/lib.rs - total (line 1) | ",
                "Account Code 44-54 | src/lib.rs - total (line 5) | src/lib.rs:7 | E0425: cannot find function \
                 `absent` in crate `shop`",
                "Account Test 55-64 | src/lib.rs - total (line 1) | src/lib.rs:5 | assertion `left == right` failed \
                 left: 1 right: 2",
                "Symptom Test 72-72 | test result: FAILED. 0 passed; 2 failed; 0 ignored; 0 measured; 0 filtered \
                 out; finished in 0.12s",
                "Symptom Unknown 75-75 | doctest failed, to rerun pass `--doc`"
            ]
        );
    }

    #[test]
    fn output_that_is_not_captured() {
        assert_eq!(
            told(include_str!("../../../tests/logs/cargo-nocapture.log")),
            [
                "Trace Code 7-10 | src/lib.rs:17 | assertion `left == right` failed: with tax left: 10 right: 12",
                "Mention Test 7-12 | tests::adds_tax | src/lib.rs:17 | assertion `left == right` failed: with tax \
                 left: 10 right: 12",
                "Trace Code 14-15 | src/lib.rs:28 | as it should",
                "Mention Test 18-18 | tests::parses | Error: ParseIntError { kind: InvalidDigit }",
                "Mention Test 19-19 | tests::refuses | ",
                "Account Test 23-24 | tests::refuses | src/lib.rs:25 | test did not panic as expected at \
                 src/lib.rs:25:8",
                "Symptom Test 31-31 | test result: FAILED. 1 passed; 3 failed; 0 ignored; 0 measured; 0 filtered \
                 out; finished in 0.00s",
                "Symptom Unknown 33-33 | test failed, to rerun pass `--lib`"
            ]
        );
    }

    #[test]
    fn an_error_that_an_uncaptured_test_returned() {
        let log = "running 3 tests\nError: \"bad config\"\ntest a ... ok\ntest b ... FAILED\ntest c ... FAILED\n";
        assert_eq!(told(log), ["Mention Test 2-4 | b | Error: \"bad config\"", "Mention Test 5-5 | c | "]);
    }

    #[test]
    fn a_verdict_between_an_error_and_a_backtrace_is_not_lost() {
        let log = "Error: Full\ntest a ... FAILED\nstack backtrace:\n   0: b\n        at ./src/lib.rs:2:54\n";
        assert_eq!(told(log), ["Mention Test 1-2 | a | Error: Full"]);
    }

    #[test]
    fn a_passing_tests_panic_in_the_old_form_is_only_a_trace() {
        let log = "successes:\n\n---- refuses stdout ----\nthread 'refuses' panicked at 'no stock', src/lib.rs:4:5\n";
        assert_eq!(told(log), ["Trace Code 4-4 | src/lib.rs:4 | no stock"]);
    }
}
