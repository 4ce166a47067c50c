//! rustc and Clippy.

use forgeyard_domain::recommendation::Cause;

use super::is_own;
use crate::{
    line::Line,
    tools::{
        Diagnosis, blame, leading_place, places,
        text::{bare, begins, holds, join},
    },
};

pub(super) fn read(head: Line) -> Option<Diagnosis> {
    if let Some((file, number, rest)) = leading_place(head.text()).filter(|(file, ..)| file.ends_with(".rs")) {
        // `--message-format short`
        let (code, title) = heading(rest.split_once(": ")?.1)?;
        return Some(Diagnosis::new(head, Cause::Code, &join([code.as_str(), title])).at(file, number));
    }
    let (code, title) = heading(head.text())?;
    let is_linker = title.starts_with("linking with `");
    if code.is_empty() && !is_linker && head.next().and_then(arrow).is_none() {
        return None;
    }
    let belongs = |line: &Line| {
        line.text().starts_with(|c: char| c == ' ' || c.is_ascii_digit()) || begins(line.text(), "help: |note: |...")
    };
    let body: Vec<_> = head.after().take_while(belongs).take_while(|line| !super::is_progress(*line)).collect();
    if is_linker {
        return Some(linker(head, title, &body));
    }
    let mut arrows = body.iter().filter_map(|line| arrow(*line));
    let is_manifest = arrows.clone().next().is_some_and(|(file, _)| file.ends_with(".toml"));
    let usual = if is_manifest { Cause::Config } else { Cause::Code };
    let cause = if code.is_empty() && is_lint(title, &body) { Cause::Lint } else { usual };
    let label = body.iter().find_map(|line| label(*line)).filter(|label| !begins(label, "help: |not found in "));
    let message = join([code.as_str(), title]) + &label.map(|label| format!(": {label}")).unwrap_or_default();
    let found = Diagnosis { fix: help(&body), ..Diagnosis::new(head, cause, &message) }.through(body.last().copied());
    Some(match arrows.find(|(file, _)| is_own(file)) {
        Some((file, line)) => found.at(file, line),
        None => found,
    })
}

/// The code with a colon, if there is one, and the title.
fn heading(text: &str) -> Option<(String, &str)> {
    match text.strip_prefix("error: ") {
        Some(title) => Some((String::new(), title)),
        None => text.strip_prefix("error[E")?.split_once("]: ").map(|(number, title)| (format!("E{number}:"), title)),
    }
}

fn arrow(line: Line<'_>) -> Option<(&str, &str)> {
    let place = bare(line).strip_prefix("--> ").or_else(|| bare(line).strip_prefix("::: "))?;
    let (file, number, _) = leading_place(place)?;
    (!file.ends_with(".py")).then_some((file, number))
}

/// The words after `^^^`.
fn label(line: Line<'_>) -> Option<&str> {
    let marks = bare(line).strip_prefix('|')?;
    let words = marks.trim_start_matches([' ', '|', '_', '-', '^']);
    (marks[..marks.len() - words.len()].ends_with("^ ") && !words.is_empty()).then_some(words)
}

/// rustc says why a lint is an error only the first time that it fires.
fn is_lint(title: &str, body: &[Line]) -> bool {
    begins(title, "unused |unreachable |missing documentation|use of deprecated|variable does not need")
        || holds(title, " never used| never read| never constructed")
        || body.iter().any(|line| holds(line.text(), "`-D |#[deny(|lint level is defined|rust-clippy"))
}

/// The first advice, with the line of code that it proposes.
fn help(body: &[Line]) -> Option<String> {
    body.iter().find_map(|line| {
        let advice = line.text().strip_prefix("help: ");
        let proposal = advice.and_then(|_| {
            let rows = line.after().skip(1).take(4).map_while(|row| bare(row).split_once(' '));
            let rows = rows.take_while(|(number, _)| number.parse::<u32>().is_ok());
            rows.filter_map(|(_, row)| row.strip_prefix(['+', '~', '|'])).map(str::trim).next()
        });
        let inline = || bare(*line).strip_prefix("= ").or_else(|| label(*line))?.strip_prefix("help: ");
        let advice = advice.or_else(inline).filter(|advice| !begins(advice, "for further|to override"))?;
        Some(proposal.filter(|code| !code.is_empty()).map_or(advice.to_owned(), |code| format!("{advice}: `{code}`")))
    })
}

fn linker(head: Line, title: &str, body: &[Line]) -> Diagnosis {
    const FAULTS: &str =
        "undefined |Undefined |cannot find |unable to find |not found|multiple definition|failed|error";
    // The first note is the command.
    let mut notes = body.iter().copied().skip(2);
    // A full disk or a killed linker explains whatever else is said.
    let outside = notes.clone().find(|line| blame(line.text()).is_some());
    let said = outside.or_else(|| notes.find(|line| holds(line.text(), FAULTS)));
    let detail = said.map(|line| bare(line).trim_start_matches("= note: "));
    let found = Diagnosis::new(said.unwrap_or(head), Cause::Code, &join([title].into_iter().chain(detail)));
    let found = found.through(Some(head)).through(body.last().copied());
    let mut sources = body.iter().skip(2).filter_map(|line| places(line.text()).last());
    match sources.find(|(file, _)| file.ends_with(".rs") && is_own(file)) {
        Some((file, line)) => found.at(file, line),
        None => found,
    }
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn errors_have_their_labels_and_advice() {
        assert_eq!(
            told(include_str!("../../../tests/logs/cargo.log")),
            [
                "Account Code 2-11 | src/lib.rs:4 | E0425: cannot find value `cout` in this scope | fix: a local \
                 variable with a similar name exists: `prices.iter().sum::<u32>() + count`",
                "Account Code 13-22 | src/lib.rs:6 | E0425: cannot find type `HashMap` in this scope | fix: \
                 consider importing this struct: `use std::collections::HashMap;`",
                "Account Code 24-30 | src/lib.rs:3 | E0308: mismatched types: expected `u32`, found `&str`",
                "Symptom Unknown 34-34 | could not compile `shop` (lib) due to 3 previous errors"
            ]
        );
    }

    #[test]
    fn a_full_disk_is_the_linkers_message() {
        let log = "error: linking with `cc` failed: exit status: 1\n  |\n  = note: \"cc\" \"a.o\"\n  \
                   = note: ld: final link failed: No space left on device\n    collect2: error: ld returned 1\n";
        assert_eq!(
            told(log),
            ["Account Code 1-5 | linking with `cc` failed: exit status: 1 ld: final link failed: No space left on \
              device"]
        );
    }

    #[test]
    fn the_short_format() {
        assert_eq!(
            told("src/lib.rs:3:22: error[E0308]: mismatched types\n"),
            ["Account Code 1-1 | src/lib.rs:3 | E0308: mismatched types"]
        );
    }
}
