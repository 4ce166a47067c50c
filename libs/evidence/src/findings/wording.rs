//! What can be made of a line that no tool's reader knows.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use crate::{
    line::Line,
    rank::clip,
    tools::{remedy, remedy_with, unboxed, unwrap},
    verdict::is_framing,
};

/// The line's words. A mere heading, such as "rake aborted!", takes the next line's too.
pub(super) fn message(line: Line) -> String {
    let text = clip(unwrap(line.whole()).trim(), 400);
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).count();
    let is_heading = text.ends_with(':') || (words <= 2 && regex!(r"(?i-u)error|fail|abort|fatal").is_match(&text));
    match sequel(line).filter(|_| is_heading) {
        Some(sequel) => format!("{text} {sequel}"),
        None => text.into_owned(),
    }
}

/// A remedy on the line. One that ends in a colon gives its command on the next.
pub(super) fn fix(line: Line) -> Option<String> {
    let text = unboxed(line.text());
    match text.strip_suffix(':') {
        Some(heading) => remedy_with(heading, sequel(line)?),
        None => remedy(text).map(str::to_owned),
    }
}

fn sequel(line: Line<'_>) -> Option<&str> {
    let next = line.after().take(4).find(|line| line.text().contains(char::is_alphanumeric))?;
    (!is_framing(next.whole())).then(|| unboxed(next.text()))
}

/// The kind of failure that a message suggests, or else the step's command.
pub(super) fn cause(message: &str, command: Option<&str>) -> Cause {
    let of_message = [
        (Cause::Test, regex!(r"(?i-u)assertion ?(?:error|fail)|\btests? failed|\bfailed tests?\b")),
        (Cause::Code, regex!(r"(?i-u)segmentation fault|syntax ?error|compil(?:e|ation) (?:error|failed)")),
        (Cause::Dependency, regex!(r"(?i-u)\bvulnerabilit(?:y|ies)\b")),
    ];
    let checks_style = regex!(r"(?i-u)lint(?:er)?\b|prettier|\b(?:fmt|format|gofmt|rustfmt|shellcheck|pre-commit)\b");
    let of_command = command.is_some_and(|command| checks_style.is_match(command)).then_some(Cause::Lint);
    let of_message = of_message.into_iter().find(|(_, words)| words.is_match(message)).map(|(cause, _)| cause);
    of_message.or(of_command).unwrap_or(Cause::Unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(log: &str) -> Line<'_> {
        Line::first(log).unwrap()
    }

    #[test]
    fn a_heading_takes_the_line_below() {
        assert_eq!(message(first("rake aborted!\n\nNo Rakefile found\n")), "rake aborted! No Rakefile found");
        assert_eq!(message(first("error: no such target\nnext\n")), "error: no such target");
        assert_eq!(message(first("FAILED\n##[error]Process completed with exit code 1.\n")), "FAILED");
    }

    #[test]
    fn a_command_below_its_advice_is_part_of_the_fix() {
        assert_eq!(fix(first("Stale. To fix this, run:\n\n  make gen\n")).unwrap(), "To fix this, run: make gen");
        assert_eq!(fix(first("Stale files:\n  a.go\n")), None);
        for (log, advice) in [
            ("║ Please run this: ║\n║   ║\n║   npx a install ║\n", Some("Please run this: npx a install")),
            ("To add an exception, call:\n\n\tgit config a\n", Some("To add an exception, call: git config a")),
            ("Stale. Run the following and commit:\n  make\n", Some("Run the following and commit: make")),
            ("To address all issues, run:\n  npm audit fix\n", None),
            ("To see a list of scripts, run:\n  npm run\n", None),
        ] {
            assert_eq!(fix(first(log)).as_deref(), advice);
        }
    }

    #[test]
    fn the_message_tells_the_cause_before_the_command_does() {
        assert_eq!(cause("Segmentation fault", Some("make lint")), Cause::Code);
        assert_eq!(cause("a.md:3 bad heading", Some("npx markdownlint .")), Cause::Lint);
        assert_eq!(cause("it broke", Some("make")), Cause::Unknown);
    }
}
