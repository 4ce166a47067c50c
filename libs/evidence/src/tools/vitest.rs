//! Vitest.

use forgeyard_domain::recommendation::Cause;

use super::{
    Diagnosis, Tool,
    jest::stack,
    text::{bare, begins, block},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    triggers: &[
        " FAIL  ",
        "⎯ Un",
        "⎯ Startup Error",
        "ERROR: Coverage for ",
        "No test files found, exiting with code 1",
    ],
    read,
};

fn read(line: Line) -> Option<Diagnosis> {
    let text = bare(line);
    if let Some(title) = title(line) {
        failure(line, title)
    } else if text.starts_with('⎯') {
        match text.trim_matches(['⎯', ' ']) {
            "Unhandled Rejection" | "Unhandled Error" | "Uncaught Exception" => outside_tests(line, Cause::Code),
            "Startup Error" => outside_tests(line, Cause::Config),
            _ => None,
        }
    } else if text.starts_with("ERROR: Coverage for ") {
        Some(Diagnosis::new(line, Cause::Test, text.strip_prefix("ERROR: ")?))
    } else {
        text.starts_with("No test files found").then(|| Diagnosis::new(line, Cause::Config, text))
    }
}

fn title(line: Line<'_>) -> Option<&str> {
    bare(line).strip_prefix("FAIL  ")
}

fn failure(head: Line, heading: &str) -> Option<Diagnosis> {
    let (file, test) = match heading.split_once(" > ") {
        Some((file, test)) => (file, Some(test)),
        None => (heading.strip_suffix(" ]")?.split_once(" [ ")?.0, None),
    };
    // Tests that fail alike are listed together above one error.
    let last_head = head.after().take_while(|line| title(*line).is_some()).last();
    let cause = if test.is_some() { Cause::Test } else { Cause::Code };
    let mut found = stack::thrown(head, &body(last_head.unwrap_or(head)), cause);
    if last_head.is_some() {
        // To reach the error, this report would have to hide the next test's.
        (found.lines, found.key) = (head.index..=head.index, head.index);
    }
    // A project's name may come before the file.
    found.file = found.file.or(file.split_whitespace().next_back().map(str::to_owned));
    Some(Diagnosis { test: test.map(str::to_owned), ..found })
}

fn outside_tests(head: Line, cause: Cause) -> Option<Diagnosis> {
    let body = body(head);
    // No rule need close these, so they end with their frames.
    let first = body.iter().position(|line| stack::is_frame(*line)).unwrap_or_default();
    let rest = body.iter().skip(first + 1).take_while(|line| line.text().starts_with(' ')).count();
    Some(stack::thrown(head, body.get(..=first + rest)?, cause))
}

fn body(head: Line) -> Vec<Line> {
    block(head, |line| !begins(bare(line), "⎯|FAIL  |Test Files "))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn tests_suites_and_unhandled_errors() {
        assert_eq!(
            told(include_str!("../../tests/logs/vitest.log")),
            [
                "Account Dependency 25-33 | v/missing.test.js:1 | Error: Cannot find package 'left-padd' imported \
                 from '/build/shop/v/missing.test.js' Caused by: Error: Failed to load url left-padd (resolved id: \
                 left-padd) in /build/shop/v/missing.test.js. Does the file exist?",
                "Account Test 40-55 | cart > adds tax | v/cart.test.js:4 | AssertionError: expected 10 to be 12 // \
                 Object.is equality - Expected + Received - 12 + 10",
                "Account Test 59-77 | cart > lists items | v/cart.test.js:7 | AssertionError: expected { name: \
                 'tea', count: 1 } to deeply equal { name: 'tea', count: 2 } - Expected + Received - \"count\": 2, \
                 + \"count\": 1,",
                "Account Test 81-89 | cart > names the receipt | src/cart.js:3 | TypeError: The \"path\" argument \
                 must be of type string. Received undefined",
                "Account Test 93-105 | cart > renders | v/cart.test.js:10 | Error: Snapshot `cart > renders 1` \
                 mismatched Expected: \"\"<b>12</b>\"\" Received: \"\"<b>10</b>\"\"",
                "Account Timeout 109-118 | cart > waits | v/cart.test.js:11 | Error: Test timed out in 20ms.",
                "Account Test 122-122 | cart > ships 1 | v/cart.test.js:13 | Error: no carrier",
                "Account Test 123-131 | cart > ships 2 | v/cart.test.js:13 | Error: no carrier",
                "Account Code 140-156 | v/leak.test.js:3 | Error: lost order"
            ]
        );
    }

    #[test]
    fn retries_and_console_output_are_no_failures() {
        assert_eq!(told(include_str!("../../tests/logs/vitest-green.log")), [""; 0]);
    }

    #[test]
    fn a_project_is_not_part_of_the_file() {
        let log = "
 FAIL  |web| src/cart.test.ts > adds tax
Error: no
⎯⎯⎯[1/1]⎯
ERROR: Coverage for lines (50%) does not meet global threshold (80%)
";
        assert_eq!(
            told(log),
            [
                "Account Test 2-3 | adds tax | src/cart.test.ts | Error: no",
                "Account Test 5-5 | Coverage for lines (50%) does not meet global threshold (80%)"
            ]
        );
    }
}
