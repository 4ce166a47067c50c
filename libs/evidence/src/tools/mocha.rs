//! Mocha, and what runs on it, such as Cypress.

mod node;

use forgeyard_domain::recommendation::Cause;

use super::{
    Diagnosis, Tool,
    jest::stack,
    text::{bare, block, indent, is_blank, is_number, join, numbered},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    // Only its number marks a failure of Mocha's.
    triggers: &[
        "0) ", "1) ", "2) ", "3) ", "4) ", "5) ", "6) ", "7) ", "8) ", "9) ", "Error: ", "Error [", "✖ ", "not ok ",
    ],
    read: |line| failure(line).or_else(|| node::read(line)),
};

/// Suites seldom nest deeper.
const MAX_TITLE_LINES: usize = 12;

fn heading(line: Line<'_>) -> Option<&str> {
    (indent(line) == 2).then(|| numbered(line))?
}

fn failure(head: Line) -> Option<Diagnosis> {
    let suite = heading(head).filter(|_| head.previous().is_some_and(is_blank))?;
    // Each inner suite has a line, and the test's ends with a colon.
    let nested = head.after().zip((7..).step_by(2)).take_while(|(line, depth)| indent(*line) == *depth);
    let mut title: Vec<_> = nested.map(|(line, _)| line).take(MAX_TITLE_LINES).collect();
    title.truncate(title.iter().rposition(|line| line.text().ends_with(':')).map_or(0, |last| last + 1));
    let name = join([suite].into_iter().chain(title.iter().map(|line| bare(*line))));
    let name = name.strip_suffix(':')?;

    let body = body(title.last().copied().unwrap_or(head));
    let count = head.previous()?.previous().and_then(|line| bare(line).strip_suffix(" failing"));
    // Many tools number their failures, but no other's frames have columns.
    let ours =
        count.is_some_and(is_number) || !title.is_empty() || body.iter().any(|line| stack::frame(*line).is_some());
    (ours && !body.is_empty()).then(|| stack::thrown(head, &body, Cause::Test).of_test(name))
}

/// A message's later lines are not indented, so only the frames or a wide gap show where it ends.
fn body(title: Line) -> Vec<Line> {
    let mut body = block(title, |line| heading(line).is_none());
    let first_frame = body.iter().position(|line| stack::is_frame(*line));
    let goes_on = |pair: &[Line]| match pair {
        [_, line] if first_frame.is_some() => indent(*line) >= 4 || bare(*line).starts_with("Caused by"),
        [earlier, line] => line.index - earlier.index <= 2,
        _ => false,
    };
    let start = first_frame.unwrap_or_default();
    body.truncate(start + 1 + body.windows(2).skip(start).take_while(|pair| goes_on(pair)).count());
    body
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn failures_have_their_whole_titles() {
        assert_eq!(
            told(include_str!("../../tests/logs/mocha.log")),
            [
                "Account Test 20-32 | cart lists items | spec/cart.js:9 | AssertionError: expected { count: 1 } to \
                 deeply equal { count: 2 } + expected - actual - \"count\": 1 + \"count\": 2",
                "Account Test 34-40 | cart names the receipt | src/cart.js:3 | TypeError [ERR_INVALID_ARG_TYPE]: \
                 The \"path\" argument must be of type string. Received undefined",
                "Account Timeout 42-46 | cart waits | Error: Timeout of 20ms exceeded. For async tests and hooks, \
                 ensure \"done()\" is called; if returning a Promise, ensure it resolves. \
                 (/build/shop/spec/cart.js)",
                "Account Test 48-62 | cart total adds tax | spec/cart.js:6 | AssertionError [ERR_ASSERTION]: \
                 Expected values to be strictly equal: 10 !== 12 + expected - actual -10 +12",
                r#"Account Test 64-68 | stock "before each" hook for "counts" | spec/cart.js:15 | Error: no warehouse"#
            ]
        );
    }

    #[test]
    fn a_file_that_does_not_load() {
        assert_eq!(
            told(include_str!("../../tests/logs/mocha-load.log")),
            ["Account Dependency 2-25 | /build/shop/test/missing.test.js:1 | Error: Cannot find module 'left-padd'"]
        );
    }

    #[test]
    fn pending_tests_are_no_failures() {
        assert_eq!(told(include_str!("../../tests/logs/mocha-green.log")), [""; 0]);
    }

    #[test]
    fn old_titles_are_on_one_line() {
        let log = r#"
  1 failing

  1) cart adds tax:
     Error: the string "no" was thrown, throw an Error :)



Done.
"#;
        assert_eq!(
            told(log),
            [r#"Account Test 4-5 | cart adds tax | Error: the string "no" was thrown, throw an Error :)"#]
        );
    }

    #[test]
    fn the_root_cause_is_in_the_message() {
        let log = "\n  1) wraps:\n     Error: fetch failed\n      at f (a.js:2:1)\n     Caused by: Error: ENOTFOUND\n\
                   \x20     at g (b.js:9:5)\n";
        assert_eq!(told(log), ["Account Test 2-6 | wraps | a.js:2 | Error: fetch failed Caused by: Error: ENOTFOUND"]);
    }

    #[test]
    fn other_lists_are_no_failures() {
        let log = "
Next steps:

  1) Install it:
     make install
";
        assert_eq!(told(log), [""; 0]);
    }
}
