//! Jest.

pub(super) mod stack;

use forgeyard_domain::recommendation::Cause;

use super::{
    Diagnosis, Role, Tool,
    text::{bare, begins, block, indent, is_blank, join},
    tsc,
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool { triggers: &["● ", "Jest: ", "No tests found, exiting with code 1"], read };

fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if let Some(title) = text.strip_prefix("  ● ") {
        failure(line, title)
    } else if let Some(title) = text.strip_prefix("● ") {
        settings(line, title)
    } else if let Some(message) = text.strip_prefix("Jest: ") {
        message.contains(" threshold").then(|| Diagnosis::new(line, Cause::Test, message))
    } else {
        text.starts_with("No tests found").then(|| Diagnosis::new(line, Cause::Config, text))
    }
}

fn failure(head: Line, title: &str) -> Option<Diagnosis> {
    // A second space marks a notice, such as of an open handle.
    if title == "Console" || title.starts_with(' ') || !is_blank(head.next()?) {
        return None;
    }
    let body = block(head, |line| indent(line) >= 4);
    body.first()?;
    let mut found = match title {
        "Test suite failed to run" => suite(head, &body),
        _ => stack::thrown(head, &body, Cause::Test).of_test(title),
    };
    let mut earlier = head.before().map(bare).take_while(|text| !begins(text, "PASS |Test Suites:"));
    let heading = earlier.find_map(|text| text.strip_prefix("FAIL "));
    // The file is between a project's name and a duration.
    let file = heading.and_then(|heading| heading.split(" (").next()?.split_whitespace().next_back());
    found.file = found.file.or(file.map(str::to_owned));
    if found.message.contains("Snapshot name: ") {
        // The advice is in the run's summary, outside this report.
        let mut advice = head.after().map(bare).filter(|text| text.ends_with("to update them."));
        found.fix = advice.find_map(|text| text.split_once(". ")).map(|(_, advice)| advice.to_owned());
    }
    let repeated = earlier.any(|text| text == "Summary of all failing tests");
    Some(if repeated { found.being(Role::Mention) } else { found })
}

fn suite(head: Line, body: &[Line]) -> Diagnosis {
    let last = body.last().copied();
    if let Some(typed) = body.iter().find_map(|line| (tsc::TOOL.read)(*line)) {
        return typed.through(Some(head)).through(last);
    }
    // A page of general advice comes before a syntax error.
    let details = body.iter().position(|line| bare(*line) == "Details:").map_or(0, |at| at + 1);
    let error = body.iter().skip(details).position(|line| bare(*line).starts_with("SyntaxError: "));
    let start = if details == 0 { 0 } else { details + error.unwrap_or_default() };
    stack::thrown(head, body.get(start..).unwrap_or_default(), Cause::Code).through(last)
}

fn settings(head: Line, title: &str) -> Option<Diagnosis> {
    if !begins(title, "Validation Error|Unrecognized CLI Parameter|Multiple configs found") {
        return None;
    }
    let body = block(head, |line| indent(line) >= 2);
    let said = body.iter().map(|line| bare(*line)).take_while(|text| !text.ends_with("Documentation:"));
    let message = join([title].into_iter().chain(said));
    Some(Diagnosis::new(head, Cause::Config, &message).through(body.last().copied()))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn failures_have_their_values_and_places() {
        assert_eq!(
            told(include_str!("../../tests/logs/jest.log")),
            [
                "Account Test 10-25 | cart › adds tax | test/cart.test.js:4 | expect(received).toBe(expected) // \
                 Object.is equality Expected: 12 Received: 10",
                "Account Test 27-48 | cart › lists items | test/cart.test.js:7 | expect(received).toEqual(expected) \
                 // deep equality - Expected + Received - \"count\": 2, + \"count\": 1,",
                "Account Test 50-61 | cart › names the receipt | src/cart.js:3 | TypeError: The \"path\" argument \
                 must be of type string. Received undefined",
                "Account Test 63-80 | cart › renders | test/cart.test.js:10 | \
                 expect(received).toMatchInlineSnapshot(snapshot) Snapshot name: `cart renders 1` Snapshot: \
                 \"<b>12</b>\" Received: \"<b>10</b>\" | fix: Inspect your code changes or re-run jest with `-u` to \
                 update them.",
                "Account Timeout 82-103 | cart › waits | test/cart.test.js:11 | thrown: \"Exceeded timeout of 20 ms \
                 for a test."
            ]
        );
    }

    #[test]
    fn suites_that_fail_to_run() {
        assert_eq!(
            told(include_str!("../../tests/logs/jest-suites.log")),
            [
                "Account Code 2-35 | /build/shop/test/syntax.test.js:2 | SyntaxError: Unexpected token",
                "Account Dependency 38-47 | test/missing.test.js:1 | Cannot find module 'left-padd' from \
                 'test/missing.test.js'",
                "Account Code 50-57 | test/empty.test.js | Your test suite must contain at least one test."
            ]
        );
    }

    #[test]
    fn the_summary_only_repeats() {
        assert_eq!(
            told(include_str!("../../tests/logs/jest-summary.log")),
            [
                "Account Test 2-13 | sums | test/sum.test.js:1 | expect(received).toBe(expected) // Object.is \
                 equality Expected: 3 Received: 2",
                r#"Account Test 16-16 | Coverage for functions (0%) does not meet "global" threshold (80%)"#,
                "Mention Test 20-31 | sums | test/sum.test.js:1 | expect(received).toBe(expected) // Object.is \
                 equality Expected: 3 Received: 2"
            ]
        );
    }

    #[test]
    fn no_tests_is_a_matter_of_settings() {
        assert_eq!(
            told(include_str!("../../tests/logs/jest-none.log")),
            ["Account Config 1-1 | No tests found, exiting with code 1"]
        );
    }

    #[test]
    fn retries_and_console_output_are_no_failures() {
        assert_eq!(told(include_str!("../../tests/logs/jest-green.log")), [""; 0]);
    }

    #[test]
    fn type_errors_and_bad_settings() {
        let log = "
FAIL web test/cart.test.ts (5.1 s)
  ● Test suite failed to run

    src/cart.ts:3:7 - error TS2304: Cannot find name 'rate'.

    3 const rate2 = rate;
                    ~~~~

● Validation Error:

  Preset ts-jest not found.

  Configuration Documentation:
  https://jestjs.io/docs/configuration
";
        assert_eq!(
            told(log),
            [
                "Account Code 3-8 | src/cart.ts:3 | TS2304: Cannot find name 'rate'.",
                "Account Config 10-15 | Validation Error: Preset ts-jest not found."
            ]
        );
    }

    #[test]
    fn the_root_cause_is_in_the_message() {
        let log = "  ● wraps\n\n    upload failed\n\n      at f (a.js:4:26)\n\n    Cause:\n        ENOSPC: write\n\n\
                   \x20         at g (b.js:9:5)\n";
        assert_eq!(told(log), ["Account Test 1-10 | wraps | a.js:4 | upload failed Caused by: ENOSPC: write"]);
    }

    #[test]
    fn other_bullets_are_no_failures() {
        let log = "
● nginx.service - A web server
  ●  TCPSERVERWRAP

      at Object.listen (src/app.js:3:5)
  ● /blog/[slug]
";
        assert_eq!(told(log), [""; 0]);
    }
}
