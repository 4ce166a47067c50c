//! mypy, Ruff, Flake8, Pylint and Black.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use crate::{
    line::Line,
    tools::{
        Diagnosis, leading_place,
        text::{bare, begins, holds, is_blank},
    },
};

/// How far from a problem its run's totals are looked for.
const NEARBY_LINES: usize = 40;

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if let Some(place) = bare(line).strip_prefix("--> ") {
        return framed(line, place);
    }
    if let Some(file) = text.strip_prefix("would reformat ").or_else(|| text.strip_prefix("Would reformat: ")) {
        return Some(Diagnosis::new(line, Cause::Lint, "would be reformatted").at(file, ""));
    }
    if let Some((file, message)) = text.strip_prefix("error: cannot format ").and_then(|rest| rest.split_once(": ")) {
        let number = message.split(": ").nth(1).and_then(|place| place.split(':').next());
        return Some(Diagnosis::new(line, Cause::Code, message).at(file, number.unwrap_or_default()));
    }
    if let Some(place) = text.strip_prefix("error: cannot parse: ") {
        let (file, number, _) = python_place(place)?;
        return Some(Diagnosis::new(line, Cause::Code, "cannot parse").at(file, number));
    }
    let (file, number, rest) = python_place(text)?;
    let message = rest.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit()).strip_prefix(' ')?;
    let found = match message.strip_prefix("error: ") {
        Some(message) => mypy(line, message, file, number),
        None if is_rule(message) => problem(line, message),
        None => return None,
    };
    Some(found.at(file, number))
}

fn python_place(text: &str) -> Option<(&str, &str, &str)> {
    leading_place(text).filter(|(file, ..)| [".py", ".pyi", ".ipynb"].iter().any(|end| file.ends_with(end)))
}

fn is_rule(message: &str) -> bool {
    regex!("^[A-Z]{1,5}[0-9]{3,4}:? ").is_match(message) || begins(message, "invalid-syntax: |unformatted: ")
}

fn mypy(head: Line, message: &str, file: &str, number: &str) -> Diagnosis {
    let notes = head.after().map_while(|line| {
        let (.., rest) = leading_place(line.text()).filter(|place| (place.0, place.1) == (file, number))?;
        Some((line, rest.split_once(" note: ")?.1))
    });
    let fix = notes.clone().find_map(|(_, note)| note.strip_prefix("Hint: ")).map(|hint| hint.trim_matches('"'));
    let cause = if holds(message, "[import-untyped]|[import-not-found]") { Cause::Dependency } else { Cause::Code };
    let found = Diagnosis { fix: fix.map(str::to_owned), ..Diagnosis::new(head, cause, message) };
    found.through(notes.last().map(|(line, _)| line))
}

fn problem(head: Line, message: &str) -> Diagnosis {
    let cause = if begins(message, "E999|invalid-syntax") { Cause::Code } else { Cause::Lint };
    // Ruff marks what it can put right.
    let totals = message.contains(" [*] ").then(|| head.after().take(NEARBY_LINES));
    let fix = totals.and_then(|mut lines| lines.find_map(|line| line.text().strip_prefix("[*] ")));
    Diagnosis { fix: fix.map(str::to_owned), ..Diagnosis::new(head, cause, &message.replacen(" [*] ", " ", 1)) }
}

/// Ruff's full format, in which the place is under the message.
fn framed(arrow: Line, place: &str) -> Option<Diagnosis> {
    let (file, number, _) = python_place(place)?;
    let head = arrow.previous().filter(|head| is_rule(head.text()))?;
    let body = arrow.after().take(NEARBY_LINES).take_while(|line| !is_blank(*line));
    let help = body.clone().find_map(|line| line.text().strip_prefix("help: ")).map(str::to_owned);
    let found = problem(head, head.text()).at(file, number).through(body.last().or(Some(arrow)));
    Some(Diagnosis { fix: help.or(found.fix), ..found })
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn types_rules_and_formatting() {
        assert_eq!(
            told(include_str!("../../../tests/logs/python-lint.log")),
            [
                "Account Code 1-1 | lint.py:3 | Incompatible return value type (got \"int\", expected \"str\")  \
                 [return-value]",
                "Account Code 2-2 | lint.py:4 | Name \"rate\" is not defined  [name-defined]",
                "Account Dependency 3-6 | lint.py:5 | Library stubs not installed for \"yaml\"  [import-untyped] | \
                 fix: python3 -m pip install types-PyYAML",
                "Account Lint 8-16 | lint.py:4 | F821 Undefined name `rate`",
                "Account Lint 18-25 | lint.py:5 | E402 Module level import not at top of file | fix: Move module \
                 level imports to top of file",
                "Account Lint 28-28 | lint.py:1 | F401 `os` imported but unused | fix: 2 fixable with `--fix`.",
                "Account Lint 29-29 | lint.py:5 | F401 `yaml` imported but unused | fix: 2 fixable with `--fix`.",
                "Account Lint 32-32 | lint.py:4 | E201 whitespace after '('",
                "Account Lint 33-33 | lint.py | would be reformatted",
                "Account Code 34-34 | bad/test_syntax.py:1 | cannot parse",
                "Account Lint 41-54 | lint.py:2 | unformatted: File would be reformatted"
            ]
        );
    }

    #[test]
    fn warnings_and_notes_are_no_failures() {
        let log = "cart.py:3: DeprecationWarning: old\ncart.py:4: note: Revealed type is \"int\"\ncart.py:5 E1 x\n";
        assert_eq!(told(log), [""; 0]);
    }
}
