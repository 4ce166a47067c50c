//! Surefire and Failsafe, and Ant's JUnit task, from which they come.

use std::iter::successors;

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::{said, stack};
use crate::{
    line::Line,
    tools::{
        Diagnosis, Role,
        text::{bare, begins, is_blank, join, section},
    },
};

/// The results are looked for past only so many other failures, which keeps the work linear.
const MAX_LATER_FAILURES: usize = 40;

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    let text = said(line);
    if let Some(title) = title(line) {
        let name = name(title);
        let found = stack::thrown(line, &trace(line), &name);
        Some(if is_flaky(line, &name) { found.being(Role::Symptom) } else { found })
    } else if text.starts_with("Tests run: ") {
        text.contains("<<< ").then(|| Diagnosis::new(line, Cause::Test, text).being(Role::Symptom))
    } else if let Some(rest) = text.strip_prefix("Testcase: ") {
        let title = rest.strip_suffix("FAILED").or_else(|| rest.strip_suffix("Caused an ERROR"))?;
        // The message comes once by itself, and again with the exception.
        let body = trace(line);
        let start = usize::from(body.get(1).is_some_and(|line| !stack::is_frame(*line)));
        Some(stack::thrown(line, &body[start..], &name(title.trim_end().strip_suffix(':')?)))
    } else if is_list(line) {
        list(line)
    } else {
        let found = entry(line, text.strip_prefix("  ")?)?;
        line.before().take_while(|line| !ends_list(*line)).any(is_list).then_some(found)
    }
}

fn title(line: Line<'_>) -> Option<&str> {
    let text = said(line).strip_suffix("<<< FAILURE!").or_else(|| said(line).strip_suffix("<<< ERROR!"))?;
    let (title, _) = text.split_once(" Time elapsed: ").filter(|_| !text.starts_with("Tests run: "))?;
    Some(title.trim_end_matches(" --").trim())
}

/// JUnit 4's `total(shop.CartTest)` as JUnit 5's `shop.CartTest.total`.
fn name(title: &str) -> String {
    let Some((method, class)) = title.strip_suffix(')').and_then(|title| title.rsplit_once('(')) else {
        return title.to_owned();
    };
    if class.is_empty() || method.strip_prefix(class).is_some_and(|rest| rest.starts_with('.')) {
        method.to_owned()
    } else if method.split(['[', '(', '{']).next().is_some_and(|start| start.contains('.')) {
        title.to_owned()
    } else {
        format!("{class}.{method}")
    }
}

/// A message may have blank lines. After the frames, one ends the trace.
fn trace(head: Line) -> Vec<Line> {
    let is_other = |line: Line| {
        begins(line.text(), "[INFO]|[ERROR]|[WARNING]|Running |Results :|Tests run: |Testcase: ")
            || title(line).is_some()
    };
    let ends = |line: Line| {
        let is_past = |above: Line| stack::is_frame(above) || bare(above).starts_with("... ");
        is_other(line) || (is_blank(line) && line.previous().is_some_and(is_past))
    };
    let mut body: Vec<_> = head.after().take_while(|line| !ends(*line)).collect();
    body.retain(|line| !is_blank(*line));
    body
}

fn is_totals(line: Line) -> bool {
    said(line).starts_with("Tests run: ") && !line.text().contains("Time elapsed")
}

fn is_flakes(line: Line) -> bool {
    matches!(said(line), "Flakes:" | "Flaked tests:")
}

/// Whether the results say that a test passed when it was run again.
fn is_flaky(head: Line, test: &str) -> bool {
    let mut failures = 0;
    let rest = section(head, |line| {
        failures += usize::from(title(line).is_some());
        failures > MAX_LATER_FAILURES || is_totals(line)
    });
    rest.into_iter().skip_while(|line| !is_flakes(*line)).any(|line| name(said(line).trim()) == test)
}

fn is_list(line: Line) -> bool {
    let is_new = line.text().starts_with("[ERROR]") && matches!(said(line), "Failures:" | "Errors:");
    is_new || begins(said(line), "Failed tests:|Tests in error:")
}

fn ends_list(line: Line) -> bool {
    is_totals(line) || is_flakes(line)
}

/// The list names a test by the method that threw, which may be its set-up or be inherited. So where the accounts are
/// in the log it is one mention for all, and only otherwise is each entry read.
fn list(head: Line) -> Option<Diagnosis> {
    let is_run = |line: &Line| !is_totals(*line) && said(*line).trim() != "T E S T S";
    let mut run = successors(head.previous(), |line| line.previous()).take_while(is_run);
    let heading = run.find(|line| title(*line).is_some() || is_list(*line));
    let inline = said(head).split_once(':')?.1;
    if heading.is_none_or(is_list) {
        return entry(head, inline);
    }
    let entries = section(head, ends_list);
    let first = entries.iter().map(|line| said(*line)).find(|text| !text.is_empty()).unwrap_or_default();
    let last = entries.iter().copied().rfind(|line| !said(*line).is_empty());
    Some(Diagnosis::new(head, Cause::Test, &join([said(head), first])).through(last).being(Role::Mention))
}

/// `CartTest.total:5 expected:<12>`, `CartTest>Base.total:5->check:9 » IllegalState` or `total(shop.CartTest): no`
fn entry(line: Line, text: &str) -> Option<Diagnosis> {
    let text = text.trim();
    let found = if let Some(parts) = regex!(r"^([^ (]+\([^ ()]+\))(?:: (.*))?$").captures(text) {
        Diagnosis::new(line, Cause::Test, parts.get(2).map_or("", |message| message.as_str())).of_test(&name(&parts[1]))
    } else {
        let entry = regex!(r"^([A-Z][A-Za-z0-9_$]*)(?:>[A-Za-z0-9_$]+)?\.([^ :]+)(?::[0-9][^ ]*| »)(?: »)? ?(.*)");
        let parts = entry.captures(text)?;
        Diagnosis::new(line, Cause::Test, &parts[3]).of_test(&format!("{}.{}", &parts[1], &parts[2]))
    };
    Some(found.being(Role::Mention))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn failures_errors_and_the_list() {
        assert_eq!(
            told(include_str!("../../../tests/logs/maven-test.log")),
            [
                "Symptom Test 27-27 | Tests run: 2, Failures: 1, Errors: 1, Skipped: 0, Time elapsed: 0.099 s <<< \
                 FAILURE! - in com.example.shop.CartTest",
                "Account Test 28-30 | com.example.shop.CartTest.addsTax | CartTest.java:5 | \
                 java.lang.AssertionError: expected:<12> but was:<10>",
                "Account Test 32-36 | com.example.shop.CartTest.parses | CartTest.java:6 | \
                 java.lang.IllegalStateException: bad cart Caused by: java.lang.NumberFormatException: For input \
                 string: \"x\"",
                "Mention Test 41-44 | Failures: CartTest.addsTax:5 expected:<12> but was:<10>",
                "Symptom Unknown 54-54 | There are test failures."
            ]
        );
    }

    #[test]
    fn a_test_that_passes_when_rerun_has_not_failed() {
        assert_eq!(
            told(include_str!("../../../tests/logs/maven-flaky.log")),
            [
                "Symptom Test 25-25 | Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.172 s <<< \
                 FAILURE! - in com.example.shop.CartTest",
                "Symptom Test 26-28 | com.example.shop.CartTest.flaky | CartTest.java:7 | java.lang.AssertionError: \
                 too soon"
            ]
        );
        assert_eq!(
            told(include_str!("../../../tests/logs/maven-rerun.log")),
            [
                "Symptom Test 25-25 | Tests run: 4, Failures: 3, Errors: 0, Skipped: 0, Time elapsed: 0.134 s <<< \
                 FAILURE! - in com.example.shop.CartTest",
                "Account Test 26-28 | com.example.shop.CartTest.addsTax | CartTest.java:5 | \
                 java.lang.AssertionError: expected:<12> but was:<10>",
                "Symptom Test 30-32 | com.example.shop.CartTest.flaky | CartTest.java:7 | java.lang.AssertionError: \
                 too soon",
                "Account Test 34-36 | com.example.shop.CartTest.addsTax | CartTest.java:5 | \
                 java.lang.AssertionError: expected:<12> but was:<10>",
                "Mention Test 41-44 | Failures: com.example.shop.CartTest.addsTax(com.example.shop.CartTest)",
                "Symptom Unknown 60-60 | There are test failures."
            ]
        );
    }

    #[test]
    fn newer_and_older_forms() {
        let log = "
[ERROR] com.example.CartTest.total(int)[2] -- Time elapsed: 0.05 s <<< FAILURE!
org.opentest4j.AssertionFailedError:

expected: 12
\tat org.junit.jupiter.api.Assertions.fail(Assertions.java:55)
\tat com.example.CartTest.total(CartTest.java:9)

tax(com.example.TaxIT)  Time elapsed: 0.1 sec  <<< ERROR!
org.junit.runners.model.TestTimedOutException: test timed out after 100 milliseconds

Running com.example.RateTest
    [junit] Testcase: rounds(com.example.RateTest):\tFAILED
    [junit] too low
    [junit] junit.framework.AssertionFailedError: too low
    [junit] \tat com.example.RateTest.rounds(RateTest.java:7)
";
        assert_eq!(
            told(log),
            [
                "Account Test 2-7 | com.example.CartTest.total(int)[2] | CartTest.java:9 | \
                 org.opentest4j.AssertionFailedError: expected: 12",
                "Account Timeout 9-10 | com.example.TaxIT.tax | org.junit.runners.model.TestTimedOutException: test \
                 timed out after 100 milliseconds",
                "Account Test 13-16 | com.example.RateTest.rounds | RateTest.java:7 | \
                 junit.framework.AssertionFailedError: too low"
            ]
        );
    }

    #[test]
    fn a_list_alone_names_its_tests() {
        let log = "Failed tests:   total(shop.CartTest): too low\n  tax(shop.CartTest): none\n\n[ERROR] Errors:\n\
                   [ERROR]   RateTest>Base.rounds:5->check:9 » IllegalState no rate\n";
        assert_eq!(
            told(log),
            [
                "Mention Test 1-1 | shop.CartTest.total | too low",
                "Mention Test 2-2 | shop.CartTest.tax | none",
                "Mention Test 5-5 | RateTest.rounds | IllegalState no rate"
            ]
        );
    }
}
