//! ESLint's stylish format, which Stylelint and Next.js nearly share, and Prettier.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::{
    Diagnosis, Tool,
    text::{bare, begins, indent, is_blank, is_number, join},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    triggers: &[
        "  error  ",
        "  Error: ",
        "  ✖  ",
        "ESLint found too many warnings",
        "Oops! Something went wrong! :(",
        "Code style issues found",
        ": SyntaxError: ",
    ],
    read,
};

/// How far from a problem its run's totals are looked for, and how many warnings are cited.
const NEARBY_LINES: usize = 40;

fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if is_row(line) {
        problem(line)
    } else if text.starts_with("ESLint found too many warnings") {
        Some(too_many_warnings(line))
    } else if text.starts_with("Oops! ") {
        crash(line)
    } else if text.starts_with("[error] ") {
        unparsed(line)
    } else {
        unformatted(line)
    }
}

/// `  12:3  …`, which GitHub may have labelled.
fn is_row(line: Line) -> bool {
    let place = line.text().trim_start_matches("##[warning]").trim_start().split(' ').next();
    place.and_then(|place| place.split_once(':')).is_some_and(|(line, column)| is_number(line) && is_number(column))
}

fn problem(row: Line) -> Option<Diagnosis> {
    let parts = regex!(r"^([0-9]+):[0-9]+ +(?:error |Error:|✖ ) +(.+?)(?:  +([^ ]+))?$").captures(bare(row))?;
    let message = parts.get(3).map_or(parts[2].to_owned(), |rule| format!("{} ({})", &parts[2], rule.as_str()));
    let cause = if message.starts_with("Parsing error") { Cause::Code } else { Cause::Lint };
    let found = Diagnosis { fix: fix(row), ..Diagnosis::new(row, cause, &message) };
    // A long message may have lines of its own among the rows.
    let is_file = |line: &Line| {
        let text = line.text();
        !text.starts_with([' ', '#']) && !text.ends_with('.') && !is_row(*line) && line.next().is_some_and(is_row)
    };
    Some(match row.before().find(is_file) {
        Some(file) => found.at(file.text(), &parts[1]).through(Some(file).filter(|file| file.index + 1 == row.index)),
        None => found,
    })
}

/// ESLint does not say which errors it can fix, so its offer counts only when it is for all of them.
fn fix(row: Line) -> Option<String> {
    let totals = row.after().take(NEARBY_LINES).find(|line| line.text().starts_with("✖ "))?;
    let errors = totals.text().split_once('(')?.1.split_once(',')?.0;
    let offer = bare(totals.next()?);
    (offer.starts_with(errors) && offer.contains("potentially fixable")).then(|| offer.to_owned())
}

fn too_many_warnings(verdict: Line) -> Diagnosis {
    let listed = |line: &Line| {
        is_blank(*line) || is_row(*line) || line.next().is_some_and(is_row) || begins(bare(*line), "✖ |0 errors and")
    };
    let first = verdict.before().take(NEARBY_LINES).take_while(listed).filter(|line| !is_blank(*line)).last();
    Diagnosis::new(verdict, Cause::Lint, verdict.text()).through(first)
}

fn crash(head: Line) -> Option<Diagnosis> {
    let mut said = head.after().filter(|line| !is_blank(*line));
    said.next().filter(|version| version.text().starts_with("ESLint: "))?;
    let said = said.next()?;
    let last = said.after().take_while(|line| !is_blank(*line) && indent(*line) > 0).last();
    Some(Diagnosis::new(said, Cause::Config, said.text()).through(Some(head)).through(last))
}

fn unparsed(head: Line) -> Option<Diagnosis> {
    let parts = regex!(r"^\[error\] (.+?): (SyntaxError: .*) \(([0-9]+):[0-9]+\)$").captures(head.text())?;
    let source = head.after().take_while(|line| line.text().starts_with("[error] ") && line.text().contains(" |"));
    Some(Diagnosis::new(head, Cause::Code, &parts[2]).at(&parts[1], &parts[3]).through(source.last()))
}

/// One command mends all the files, so they are one failure.
fn unformatted(verdict: Line) -> Option<Diagnosis> {
    fn warning(line: Line<'_>) -> Option<&str> {
        line.text().strip_prefix("[warn] ")
    }
    warning(verdict).filter(|text| text.starts_with("Code style issues found"))?;
    let is_file = |line: &Line| warning(*line).is_some_and(|file| !file.contains(' '));
    let mut files: Vec<_> = verdict.before().take_while(is_file).collect();
    files.reverse();
    let message =
        join(["Code style issues found in"].into_iter().chain(files.iter().filter_map(|line| warning(*line))));
    let first = files.first().copied();
    let found = Diagnosis::new(verdict, Cause::Lint, if first.is_some() { &message } else { warning(verdict)? });
    Some(Diagnosis { file: first.and_then(warning).map(str::to_owned), ..found }.through(first))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn errors_count_and_warnings_do_not() {
        assert_eq!(
            told(include_str!("../../tests/logs/eslint.log")),
            [
                "Account Code 2-3 | /build/shop/lib/bad.js:1 | Parsing error: Unexpected token ;",
                "Account Lint 7-7 | /build/shop/lib/tax.js:2 | 'tax' is assigned a value but never used \
                 (no-unused-vars)",
                "Account Lint 8-8 | /build/shop/lib/tax.js:3 | 'rate' is never reassigned. Use 'const' instead \
                 (prefer-const)"
            ]
        );
    }

    #[test]
    fn warnings_count_over_a_limit() {
        assert_eq!(
            told(include_str!("../../tests/logs/eslint-max-warnings.log")),
            ["Account Lint 2-7 | ESLint found too many warnings (maximum: 0)."]
        );
    }

    #[test]
    fn a_missing_configuration() {
        assert_eq!(
            told(include_str!("../../tests/logs/eslint-config.log")),
            ["Account Config 2-6 | ESLint couldn't find an eslint.config.(js|mjs|cjs) file."]
        );
    }

    #[test]
    fn unformatted_files() {
        assert_eq!(
            told(include_str!("../../tests/logs/prettier.log")),
            ["Account Lint 2-4 | lib/tax.js | Code style issues found in lib/tax.js lib/warn.js"]
        );
    }

    #[test]
    fn a_file_that_prettier_cannot_parse() {
        assert_eq!(
            told(include_str!("../../tests/logs/prettier-syntax.log")),
            ["Account Code 2-5 | lib/bad.js:1 | SyntaxError: Unexpected token"]
        );
    }

    #[test]
    fn a_green_run() {
        assert_eq!(told(include_str!("../../tests/logs/eslint-green.log")), [""; 0]);
    }

    #[test]
    fn a_fix_for_every_error_is_passed_on() {
        let log = "
/build/shop/a.js
##[warning]  1:1  warning  Unexpected console statement  no-console
##[error]  2:9  error    Missing semicolon             semi

✖ 2 problems (1 error, 1 warning)
  1 error and 0 warnings potentially fixable with the `--fix` option.
";
        assert_eq!(
            told(log),
            ["Account Lint 4-4 | /build/shop/a.js:2 | Missing semicolon (semi) | fix: 1 error and 0 warnings \
                 potentially fixable with the `--fix` option."]
        );
    }
}
