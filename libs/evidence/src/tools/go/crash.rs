//! Panics, timeouts and data races.

use forgeyard_domain::recommendation::Cause;

use super::test::{ends_package, failed, is_parent};
use crate::{
    line::Line,
    tools::{
        Diagnosis, Role, leading_place,
        text::{bare, begins, holds, is_blank, join},
    },
};

const RULE: &str = "==================";

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    if line.text() == "WARNING: DATA RACE" {
        return race(line);
    }
    begins(line.text(), "panic: |fatal error: ").then(|| panic(line))?
}

fn panic(head: Line) -> Option<Diagnosis> {
    let is_stack = |line: &Line| line.text().starts_with("goroutine ") && line.text().ends_with("]:");
    let first = head.after().take(40).find(is_stack)?;
    let stacks: Vec<_> =
        first.after().take_while(|line| is_blank(*line) || is_stack(line) || is_frame(*line)).collect();
    let message = head.text().split(" [recovered").next()?;
    let is_timeout = message.starts_with("panic: test timed out");
    // What panicked comes first. What hung may be anywhere.
    let own: Vec<_> = stacks.iter().copied().take_while(|line| is_timeout || !is_blank(*line)).collect();
    let test = running(head).or_else(|| own.iter().rev().find_map(|line| test_function(*line)));
    let last = stacks.iter().copied().rfind(|line| !is_blank(*line));
    let ends_tests = last.is_some_and(|last| last.after().take(3).any(|line| line.text().starts_with("FAIL")));
    let (cause, role) = match (is_timeout, ends_tests) {
        (true, _) => (Cause::Timeout, Role::Account),
        (_, true) => (Cause::Test, Role::Account),
        _ => (Cause::Code, Role::Trace),
    };
    let found = Diagnosis { test: test.map(str::to_owned), ..Diagnosis::new(head, cause, message) };
    let found = placed(found, &own).through(own.iter().copied().rfind(|line| !is_blank(*line)));
    Some(found.being(role))
}

fn is_frame(line: Line) -> bool {
    let text = line.text();
    text.starts_with('\t') || begins(text, "created by |...") || (text.ends_with(')') && failed(line).is_none())
}

/// The last of the tests that a timeout lists, which is the innermost.
fn running(head: Line<'_>) -> Option<&str> {
    let list = head.next().filter(|line| bare(*line) == "running tests:")?;
    bare(list.after().take_while(|line| line.text().starts_with('\t')).last()?).split(' ').next()
}

/// The test in `example.com/shop/cart.TestTotal.func1(0x0?)`.
fn test_function(line: Line<'_>) -> Option<&str> {
    let (function, _) = bare(line).trim_start_matches("created by ").split_once('(')?;
    let name = function.rsplit('/').next()?.split('.').nth(1)?;
    (name.starts_with("Test") && name != "TestMain").then_some(name)
}

fn placed(found: Diagnosis, stack: &[Line]) -> Diagnosis {
    let own = stack.windows(2).find_map(|pair| {
        let (file, number, _) = leading_place(bare(pair[1]))?;
        // The standard library's packages have no host, and its files lie under their import path in `src`.
        let function = bare(pair[0]).trim_start_matches("created by ");
        let root = function.split(['/', '.', '(']).next()?;
        let is_standard =
            root == "panic" || file.contains(&format!("/src/{root}/")) || file.starts_with(&format!("{root}/"));
        (!is_standard && !holds(file, "/pkg/mod/|vendor/|_testmain.go|/src/runtime/")).then_some((file, number))
    });
    match own {
        Some((file, line)) => found.at(file, line),
        None => found,
    }
}

fn race(head: Line) -> Option<Diagnosis> {
    let body: Vec<_> = head.after().take_while(|line| line.text() != RULE).collect();
    let accesses = body.iter().filter_map(|line| {
        let (access, _) = line.text().split_once(" at 0x")?;
        Some(format!("{} in {}", access.to_lowercase(), bare(line.next()?).rsplit('/').next()?))
    });
    let message = join(["DATA RACE:", &accesses.take(2).collect::<Vec<_>>().join(", ")]);
    let last = *body.last()?;
    // The verdict has the subtest's name, which the stacks do not.
    let function = body.iter().find_map(|line| test_function(*line));
    let is_ours =
        |line: &Line| failed(*line).is_some_and(|name| function.is_none_or(|it| name.split('/').next() == Some(it)));
    let mut verdicts = last.after().take_while(|line| !ends_package(*line)).filter(is_ours).take(10);
    let test = verdicts.find(|line| !is_parent(*line)).and_then(failed).or(function);
    let found = Diagnosis { test: test.map(str::to_owned), ..Diagnosis::new(head, Cause::Test, &message) };
    Some(placed(found, &body).through(Some(last)))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn a_panic_a_timeout_and_a_race() {
        assert_eq!(
            told(include_str!("../../../tests/logs/go-crash.log")),
            [
                "Account Test 2-20 | TestFirst/empty | /builds/shop/boom/boom_test.go:5 | panic: runtime error: \
                 index out of range [0] with length 0",
                "Symptom Unknown 21-21 | FAIL example.com/shop/boom 0.005s",
                "Account Timeout 23-53 | TestWaits | /builds/shop/slow/slow_test.go:8 | panic: test timed out after \
                 100ms",
                "Symptom Unknown 54-54 | FAIL example.com/shop/slow 0.105s",
                "Account Test 57-90 | TestCount | /builds/shop/race/race_test.go:7 | DATA RACE: read in \
                 race.TestCount.func1(), previous write in race.TestCount()",
                "Mention Test 92-93 | TestCount | testing.go:1319 | race detected during execution of test",
                "Symptom Unknown 95-95 | FAIL example.com/shop/race 0.013s"
            ]
        );
    }

    #[test]
    fn a_timeout_that_lists_its_tests() {
        let log = "panic: test timed out after 1s\n\trunning tests:\n\t\tTestTax (1s)\n\t\tTestTax/food (1s)\n\n\
                   goroutine 6 [sleep]:\nshop.TestTax.func1()\n\t/builds/shop/tax_test.go:8 +0x25\n";
        assert_eq!(
            told(log),
            ["Account Timeout 1-8 | TestTax/food | /builds/shop/tax_test.go:8 | panic: test timed out after 1s"]
        );
    }

    #[test]
    fn a_programs_panic_is_a_trace() {
        assert_eq!(
            told("panic: no stock\n\ngoroutine 1 [running]:\nmain.main()\n\t/builds/shop/main.go:4 +0x25\n"),
            ["Trace Code 1-5 | /builds/shop/main.go:4 | panic: no stock"]
        );
    }
}
