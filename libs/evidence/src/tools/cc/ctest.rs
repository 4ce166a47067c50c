//! CTest.

use forgeyard_domain::recommendation::Cause;

use super::{is_own, sanitizer};
use crate::{
    line::Line,
    tools::{
        Diagnosis, Role, places,
        text::{bare, begins, block, holds, is_number, join},
    },
};

/// How a framework marks a failure that it names more closely than CTest can.
const INNER_FAILURE: &str = "[  FAILED  ] ";
const TOTALS: &str = "% tests passed";

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    if line.text() == "The following tests FAILED:" { list(line) } else { failure(line) }
}

/// The name and verdict in `3/4 Test #3: tax .....***Failed    0.00 sec`.
fn result(line: Line<'_>) -> Option<(&str, &str)> {
    let (_, rest) = line.text().strip_suffix(" sec")?.split_once("Test ")?;
    let (number, rest) = rest.trim_start().strip_prefix('#')?.split_once(": ")?;
    let (name, rest) = rest.split_once(" ..").filter(|_| is_number(number))?;
    Some((name, rest.trim_start_matches('.').rsplit_once(' ')?.0.trim()))
}

fn failure(head: Line) -> Option<Diagnosis> {
    let (name, verdict) = result(head).filter(|(_, verdict)| verdict.contains("***"))?;
    let ends = |line: Line| result(line).is_some() || bare(line).starts_with("Start ") || line.text().contains(TOTALS);
    let output = block(head, |line| !ends(line));
    let cause = if verdict.contains("Timeout") { Cause::Timeout } else { Cause::Test };
    let found = Diagnosis::new(head, cause, verdict.replace("***", " ").trim_end_matches(':')).of_test(name);
    let run = head.after().take_while(|line| !line.text().contains(TOTALS));
    let is_repeated = run.filter_map(result).any(|(later, _)| later == name);
    if is_repeated || output.iter().any(|line| line.text().starts_with(INNER_FAILURE)) {
        return Some(found.being(Role::Symptom));
    }
    if let Some(report) = output.iter().find_map(|line| sanitizer::read(*line)) {
        return Some(report.of_test(name).through(Some(head)).being(Role::Account));
    }
    let alarm = output.iter().position(|line| holds(line.text(), "FAILED|ERROR|error|Assertion|failed|what():"));
    let said = output.get(alarm.unwrap_or(output.len().saturating_sub(1))..).unwrap_or_default();
    let Some(key) = said.first() else { return Some(found) };
    let words = said.iter().take(4).map(|line| bare(*line));
    let found = Diagnosis { key: key.index, message: join(words), ..found }.through(output.last().copied());
    Some(match places(key.text()).find(|(file, _)| is_own(file)) {
        Some((file, line)) => found.at(file, line),
        None => found,
    })
}

/// One mention for all, without names, since a test may have been told under its framework's name for it.
fn list(head: Line) -> Option<Diagnosis> {
    let entries = head.after().take_while(|line| begins(line.text(), "\t| ") && line.text().contains(" - "));
    let names = entries.clone().filter_map(|line| Some(line.text().split_once(" - ")?.1));
    let found = Diagnosis::new(head, Cause::Test, &join([head.text()].into_iter().chain(names)));
    Some(found.through(Some(entries.last()?)).being(Role::Mention))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn failures_with_their_output() {
        assert_eq!(
            told(include_str!("../../../tests/logs/ctest.log")),
            [
                "Account Test 3-4 | total | /builds/shop/total.c:2 | total: /builds/shop/total.c:2: main: Assertion \
                 `4 + 6 == 12' failed.",
                "Account Test 9-10 | tax | no rate for food",
                "Account Timeout 13-13 | slow | Timeout",
                "Mention Test 20-23 | The following tests FAILED: total (Subprocess aborted) tax (Failed) slow \
                 (Timeout)"
            ]
        );
    }

    #[test]
    fn a_frameworks_own_account_comes_first() {
        let log = "1/1 Test #1: unit .....***Failed    0.00 sec\n[ RUN      ] Cart.Total\ncart.cc:9: Failure\n\
                   Value of: ok\n[  FAILED  ] Cart.Total (0 ms)\n";
        assert_eq!(
            told(log),
            ["Symptom Test 1-1 | unit | Failed", "Account Test 2-5 | Cart.Total | cart.cc:9 | Value of: ok"]
        );
    }

    #[test]
    fn a_test_that_passes_when_repeated_has_not_failed() {
        let log = "1/1 Test #1: tax .....***Failed    0.00 sec\n    Start 1: tax\n\
                   \x20   Test #1: tax .....   Passed    0.00 sec\n";
        assert_eq!(told(log), ["Symptom Test 1-1 | tax | Failed"]);
    }
}
