//! nextest.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::libtest;
use crate::{
    line::Line,
    tools::{
        Diagnosis, Role,
        text::{bare, begins, section},
    },
};

struct Status<'a> {
    /// 0 where tests are not retried.
    attempt: u32,
    verdict: &'a str,
    test: &'a str,
}

/// `TRY 2 FAIL [   0.008s] (1/3) shop tests::adds_tax`
fn status(line: Line<'_>) -> Option<Status<'_>> {
    let (label, rest) = bare(line).split_once(" [")?;
    let (time, rest) = rest.split_once(']')?;
    if !regex!(r"^(?:Summary|[A-Z][A-Z0-9/ +-]*)$").is_match(label) || !regex!(r"^[ >0-9.]+s?$").is_match(time) {
        return None;
    }
    let retry = label.strip_prefix("TRY ").and_then(|rest| rest.split_once(' '));
    let (attempt, verdict) = retry.unwrap_or(("0", label));
    Some(Status { attempt: attempt.parse().ok()?, verdict, test: rest.rsplit(' ').next()? })
}

pub(super) fn read(head: Line) -> Option<Diagnosis> {
    let Status { attempt, verdict, test } = status(head)?;
    if !begins(verdict, "FAIL|LEAK-FAIL|TIMEOUT|SIG|ABORT") || test.is_empty() {
        return None;
    }
    let has_output = head.next().is_some_and(|line| opens_output(line) || line.next().is_some_and(opens_output));
    let ends = |line: Line| status(line).is_some() || begins(line.text(), "────────────|------------|error: test run");
    let body = if has_output { section(head, ends) } else { Vec::new() };
    let mut found = libtest::failure(head, test, &body);
    if found.message.is_empty() && verdict != "FAIL" {
        verdict.clone_into(&mut found.message);
    }
    if verdict == "TIMEOUT" {
        found.cause = Cause::Timeout;
    }
    let mut later = body.last().unwrap_or(&head).after().filter_map(status);
    let is_retried = attempt > 0 && later.any(|next| next.test == test && next.attempt > attempt);
    Some(match (is_retried, body.is_empty()) {
        (true, _) => found.being(Role::Symptom),
        (_, true) => found.being(Role::Mention),
        _ => found,
    })
}

fn opens_output(line: Line) -> bool {
    begins(bare(line), "stdout ─|stderr ─|output ─|stdout -|stderr -|--- STD|--- TRY |──── STD|──── TRY ")
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn failures_and_the_summary() {
        assert_eq!(
            told(include_str!("../../../tests/logs/nextest.log")),
            [
                "Account Test 5-25 | tests::adds_tax | src/lib.rs:17 | assertion `left == right` failed: with tax \
                 left: 10 right: 12",
                "Account Test 28-42 | tests::parses | Error: ParseIntError { kind: InvalidDigit }",
                "Mention Test 46-46 | tests::adds_tax | ",
                "Mention Test 47-47 | tests::parses | ",
                "Symptom Unknown 48-48 | test run failed"
            ]
        );
    }

    #[test]
    fn a_test_that_passes_when_retried_has_not_failed() {
        assert_eq!(
            told(include_str!("../../../tests/logs/nextest-flaky.log")),
            ["Symptom Test 6-42 | flaky | src/lib.rs:1 | assertion `left == right` failed left: \"1\" right: \"2\""]
        );
    }
}
