//! `go test`, with testify and gotestsum.

use forgeyard_domain::recommendation::Cause;

use super::crash;
use crate::{
    line::Line,
    tools::{
        Diagnosis, Role, leading_place,
        text::{bare, begins, holds, indent, is_blank, join, section},
    },
};

/// Subtests seldom nest ten deep.
const MAX_INDENT: usize = 40;
/// A report reaches from a test's output to its verdict only if they are this near.
const NEARBY_LINES: usize = 40;

/// The test in `--- FAIL: TestTax/food (0.00s)`, or in gotestsum's `=== FAIL: cart TestTax/food (0.00s)`.
pub(super) fn failed(line: Line<'_>) -> Option<&str> {
    let text = bare(line);
    let rest = text.strip_prefix("--- FAIL: ").or_else(|| Some(text.strip_prefix("=== FAIL: ")?.split_once(' ')?.1))?;
    rest.split(' ').next().filter(|name| !name.is_empty() && indent(line) <= MAX_INDENT)
}

pub(super) fn ends_package(line: Line) -> bool {
    begins(line.text(), "FAIL\t|ok  \t")
}

pub(super) fn read(verdict: Line) -> Option<Diagnosis> {
    let name = failed(verdict).filter(|_| !is_parent(verdict))?;
    let below = output_below(verdict);
    let next = below.last().unwrap_or(&verdict).next();
    if let Some(panic) = next.filter(|line| line.text().starts_with("panic: ")).and_then(crash::read) {
        // A timeout's panic is of a later test.
        if panic.cause != Cause::Timeout {
            let found = Diagnosis { cause: Cause::Test, ..panic };
            return Some(found.of_test(name).through(Some(verdict)).being(Role::Account));
        }
    }
    let output = if below.is_empty() { output_above(verdict, name) } else { below };
    let found = complaint(&output).unwrap_or_else(|| Diagnosis::new(verdict, Cause::Test, "")).of_test(name);
    let is_near = verdict.index <= found.lines.end() + NEARBY_LINES;
    let found = found.through(is_near.then_some(verdict));
    let is_told_elsewhere = found.message.is_empty() || found.message.starts_with("race detected during");
    Some(if is_told_elsewhere { found.being(Role::Mention) } else { found })
}

/// Whether a test failed because a subtest did.
pub(super) fn is_parent(verdict: Line) -> bool {
    let Some(name) = failed(verdict) else { return false };
    let is_child =
        |line: Line| failed(line).and_then(|child| child.strip_prefix(name)).is_some_and(|rest| rest.starts_with('/'));
    let below = section(verdict, |line| indent(line) <= indent(verdict) && !line.text().starts_with('\t'));
    // Output that has been through `-json` has the subtests first.
    let mut above = verdict.before().take_while(|line| !ends_package(*line) && failed(*line) != Some(name));
    below.into_iter().any(is_child) || above.any(is_child)
}

fn output_below(verdict: Line) -> Vec<Line> {
    let is_summary = verdict.text().starts_with("=== ");
    section(verdict, |line| {
        let is_deeper = indent(line) > indent(verdict) || line.text().starts_with('\t');
        let goes_on = is_blank(line) || is_deeper || (is_summary && !begins(line.text(), "=== |DONE |panic: "));
        !goes_on || failed(line).is_some() || begins(bare(line), "--- PASS: |--- SKIP: ")
    })
}

/// With `-v` a test's output comes first, in pieces that each have its name above them.
fn output_above<'a>(verdict: Line<'a>, name: &str) -> Vec<Line<'a>> {
    let (mut output, mut piece) = (Vec::new(), Vec::new());
    for line in verdict.before().take_while(|line| !ends_package(*line)) {
        let Some(marker) = line.text().strip_prefix("=== ") else {
            piece.push(line);
            continue;
        };
        let is_ours = marker.rsplit(' ').next() == Some(name);
        output.extend(piece.drain(..).filter(|_| is_ours));
        if is_ours && marker.starts_with("RUN") {
            break;
        }
    }
    // The name is out of reach, so the test has been printing alone for long.
    if output.is_empty() && verdict.before().all(|line| !line.text().starts_with("=== ") && !ends_package(line)) {
        output.extend(piece.into_iter().take_while(|line| !begins(bare(*line), "--- FAIL|--- PASS|--- SKIP")));
    }
    output.reverse();
    output
}

/// `    cart_test.go:7: got 10`
fn entry(line: Line<'_>) -> Option<(&str, &str, &str)> {
    let (file, number, rest) = leading_place(bare(line)).filter(|_| line.text().starts_with([' ', '\t']))?;
    Some((file, number, rest.strip_prefix(':').filter(|_| file.ends_with(".go"))?))
}

/// The entry that failed the test. `t.Log` and `t.Error` print alike, so this goes by their words.
fn complaint(output: &[Line]) -> Option<Diagnosis> {
    const ALARMS: &str = "want|expect|got|fail|err|mismatch|wrong|should|differ|missing|invalid|not ";
    let entries: Vec<_> =
        output.chunk_by(|_, next| entry(*next).is_none()).filter(|it| entry(it[0]).is_some()).collect();
    let is_testify = |lines: &&&[Line]| lines.get(1).is_some_and(|line| bare(*line).starts_with("Error Trace:"));
    let is_alarming = |lines: &&&[Line]| entry(lines[0]).is_some_and(|it| holds(&it.2.to_lowercase(), ALARMS));
    let testify = entries.iter().find(is_testify);
    let (head, more) = testify.or_else(|| entries.iter().rfind(is_alarming)).or(entries.last())?.split_first()?;
    let (file, number, first) = entry(*head)?;
    let belongs = |line: &Line| is_blank(*line) || indent(*line) > indent(*head) || line.text().starts_with("\t\t");
    let more: Vec<_> = more.iter().copied().take_while(belongs).filter(|line| !is_blank(*line)).collect();
    let said = more.iter().map(|line| bare(*line));
    let message = if testify.is_some() { assertion(said) } else { join([first].into_iter().chain(said)) };
    Some(Diagnosis::new(*head, Cause::Test, &message).at(file, number).through(more.last().copied()))
}

/// testify's `Error:` and `Messages:`, without the difference.
fn assertion<'a>(lines: impl Iterator<Item = &'a str> + Clone) -> String {
    let error = lines.clone().skip_while(|text| !text.starts_with("Error:"));
    let error = error.take_while(|text| !begins(text, "Diff:|Test:|Messages:")).take(8);
    let note = lines.filter_map(|text| text.strip_prefix("Messages:"));
    join(error.map(|text| text.trim_start_matches("Error:")).chain(note))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn subtests_and_testify() {
        assert_eq!(
            told(include_str!("../../../tests/logs/go-test.log")),
            [
                "Account Test 1-4 | TestTotal | cart_test.go:7 | got 10, want 12",
                "Account Test 6-7 | TestTax/food | cart_test.go:16 | no rate for food",
                "Account Test 8-9 | TestTax/toys | cart_test.go:16 | no rate for toys",
                "Symptom Unknown 11-11 | FAIL example.com/shop/cart 0.002s",
                "Account Test 13-27 | TestTotal | check_test.go:10 | Not equal: expected: \"12\" actual : \"10\" \
                 with tax",
                "Symptom Unknown 29-29 | FAIL _/builds/shop/check 0.005s"
            ]
        );
    }

    #[test]
    fn verbose_output_of_parallel_tests() {
        assert_eq!(
            told(include_str!("../../../tests/logs/go-verbose.log")),
            [
                "Account Test 3-5 | TestTotal | cart_test.go:7 | got 10, want 12",
                "Account Test 14-20 | TestTax/food | cart_test.go:16 | no rate for food",
                "Account Test 16-21 | TestTax/toys | cart_test.go:16 | no rate for toys",
                "Symptom Unknown 24-24 | FAIL example.com/shop/cart 0.002s"
            ]
        );
    }

    #[test]
    fn a_summary_that_has_the_subtests_first() {
        let log =
            "=== FAIL: cart TestTax/food (0.00s)\n    cart_test.go:16: no rate\n\n=== FAIL: cart TestTax (0.00s)\n";
        assert_eq!(told(log), ["Account Test 1-2 | TestTax/food | cart_test.go:16 | no rate"]);
    }
}
