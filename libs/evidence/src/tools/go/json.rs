//! `go test -json`, whose events are put back together as plain output and read as that.

use forgeyard_domain::recommendation::Cause;
use serde::Deserialize;

use crate::{
    Redactor,
    clean::clean,
    line::Line,
    tools::{Diagnosis, Role},
};

pub(super) const FAIL: &str = r#""Action":"fail""#;
const RUN: &str = r#""Action":"run""#;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    test: Option<String>,
    output: Option<String>,
}

fn event(line: Line) -> Option<Event> {
    serde_json::from_str(line.text()).ok()
}

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    let Event { action, test, .. } = event(line)?;
    match action.as_str() {
        "build-output" => replay(&[line]),
        "fail" => failure(line, test.as_deref()),
        _ => None,
    }
}

fn failure(verdict: Line, test: Option<&str>) -> Option<Diagnosis> {
    // Matching the package and the test as they are written spares parsing the events of others.
    let text = verdict.text();
    let subject = text[text.find(r#""Package":"#)?..].split(r#","Elapsed":"#).next()?.trim_end_matches('}');
    let inner = if test.is_some() { format!("{}/", subject.strip_suffix('"')?) } else { subject.to_owned() };
    let is_own = |line: &Line| line.text().contains(subject);
    let run = verdict.before().take_while(|line| !(test.is_some() && is_own(line) && line.text().contains(RUN)));
    let mut output = Vec::new();
    for line in run {
        // A test fails with its subtests, and a package with its tests. A test's earlier run has been read too.
        if line.text().contains(FAIL) && (line.text().contains(&inner) || is_own(&line)) {
            return None;
        }
        output.extend(Some(line).filter(is_own));
    }
    output.reverse();
    let named = || test.map(|_| Diagnosis::new(verdict, Cause::Test, "").being(Role::Mention));
    let found = replay(&output).or_else(named)?;
    Some(match test {
        Some(name) => found.of_test(name),
        None => found,
    })
}

/// The weightiest report in what some events printed, placed on those events' lines.
fn replay(events: &[Line]) -> Option<Diagnosis> {
    let (mut plain, mut origins) = (String::new(), Vec::new());
    for (line, output) in events.iter().filter_map(|line| Some((line, event(*line)?.output?))) {
        // JSON's escapes hid colours from cleaning, and may have hidden a secret from redaction.
        let output: String = output.split_inclusive('\n').map(readable).collect();
        origins.extend(output.matches('\n').map(|_| line.index));
        plain.push_str(&output);
    }
    let mut best: Option<Diagnosis> = None;
    for line in Line::all(&plain) {
        if best.as_ref().is_some_and(|best| best.role == Role::Account) {
            break;
        }
        best = best.into_iter().chain(super::read(line)).reduce(|a, b| if b.role > a.role { b } else { a });
    }
    let found = best?;
    let origin = |index: usize| origins.get(index).copied().or(events.last().map(|line| line.index));
    let lines = origin(*found.lines.start())?..=origin(*found.lines.end())?;
    Some(Diagnosis { lines, key: origin(found.key)?, ..found })
}

fn readable(line: &str) -> String {
    let text = Redactor::default().redact(clean(line).text).0;
    format!("{}{}", text.replace('\n', ""), if line.ends_with('\n') { "\n" } else { "" })
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn tests_and_parallel_subtests() {
        assert_eq!(
            told(include_str!("../../../tests/logs/go-json.log")),
            [
                "Account Test 5-6 | TestLogThenFail | a_test.go:6 | total = 3, want 4",
                "Account Test 24-29 | TestTable/a | a_test.go:8 | bad a",
                "Account Test 27-31 | TestTable/b | a_test.go:8 | bad b"
            ]
        );
    }

    #[test]
    fn a_package_that_does_not_build() {
        let log = r#"{"ImportPath":"shop","Action":"build-output","Output":"./a.go:3:9: undefined: tax\n"}
{"Action":"output","Package":"shop","Output":"FAIL\tshop [build failed]\n"}
{"Action":"fail","Package":"shop","Elapsed":0,"FailedBuild":"shop"}
{"Action":"fail","Package":"#;
        assert_eq!(
            told(log),
            ["Account Code 1-1 | ./a.go:3 | undefined: tax", "Symptom Unknown 2-2 | FAIL shop [build failed]"]
        );
    }
}
