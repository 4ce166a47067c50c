//! Failed tests in the forms that shell scripts and many smaller frameworks share.

use forgeyard_domain::recommendation::Cause;

use super::{Diagnosis, Role, Tool, is_foreign, leading_place, places};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool { triggers: &["FAIL", "not ok ", "::test", ") test "], read };

fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text().trim_start();
    if let Some(name) = text.strip_prefix("[  FAILED  ] ").filter(|name| name.ends_with(" ms)")) {
        return Some(google_test(line, name.split([' ', ',']).next()?));
    }
    if let Some(name) = php_unit(text) {
        let body = line.after().take_while(|next| php_unit(next.text()).is_none()).take(60);
        let last = body.clone().find(|next| leading_place(next.text()).is_some()).or(line.next());
        return Some(account(line, name, body.take_while(|next| Some(next.index) <= last.map(|last| last.index))));
    }
    let name = tap(text).or_else(|| scala_test(text)).or_else(|| ex_unit(line)).or_else(|| labelled(text))?;
    let depth = indent(line.text());
    let is_detail = |next: &Line| {
        let text = next.text();
        !text.is_empty() && (indent(text) > depth || text.starts_with("# ") && !text.starts_with("# Subtest"))
    };
    let found = account(line, name, line.after().take_while(is_detail));
    // A bare name is as likely a line of a closing list.
    Some(if found.lines.start() == found.lines.end() { found.being(Role::Mention) } else { found })
}

/// `FAIL name` or `[FAIL] name`. A sentence, a file or a package is no test's name.
fn labelled(text: &str) -> Option<&str> {
    let name = ["FAIL ", "FAIL: ", "FAILED ", "[FAIL] "].iter().find_map(|label| text.strip_prefix(label))?.trim();
    let is_name = name.starts_with(char::is_alphabetic) && !name.contains([' ', '\t', '/', '=']);
    (is_name || text.starts_with('[')).then_some(name)
}

fn tap(text: &str) -> Option<&str> {
    let name = text.strip_prefix("not ok ")?.trim_start_matches(|c: char| c.is_ascii_digit());
    let name = name.trim_start_matches([' ', '-']);
    (!name.is_empty() && !name.contains("# TODO") && !name.contains("# SKIP")).then_some(name)
}

fn scala_test(text: &str) -> Option<&str> {
    text.trim_start_matches("[info] ").strip_prefix("- ")?.split_once(" *** FAILED ***").map(|(name, _)| name)
}

fn numbered(text: &str) -> Option<&str> {
    text.split_once(") ").filter(|(number, _)| number.parse::<u32>().is_ok()).map(|(_, rest)| rest)
}

fn php_unit(text: &str) -> Option<&str> {
    numbered(text)?.split(' ').next().filter(|name| name.contains("::test"))
}

fn ex_unit(line: Line<'_>) -> Option<&str> {
    numbered(line.text().trim_start())?
        .strip_prefix("test ")
        .filter(|_| line.next().is_some_and(|next| next.text().contains(".exs:")))
}

/// Its account comes before its verdict.
fn google_test(line: Line, name: &str) -> Diagnosis {
    let start = line.before().take(60).find(|earlier| earlier.text().starts_with("[ RUN      ] "));
    let body = start.into_iter().flat_map(|start| start.after()).take_while(|next| next.index < line.index);
    account(line, name, body.skip_while(|next| !next.text().ends_with(": Failure"))).through(start)
}

/// sbt puts its label before the indentation.
fn indent(text: &str) -> usize {
    let text = text.strip_prefix("[info] ").unwrap_or(text);
    text.len() - text.trim_start().len()
}

fn account<'a>(line: Line, name: &str, body: impl Iterator<Item = Line<'a>> + Clone) -> Diagnosis {
    let said = body.clone().filter_map(|next| {
        let text = next.text().trim_start_matches("[info]").trim_start_matches(['#', ' ', '\t']);
        let text = leading_place(text)
            .map_or(text, |(.., rest)| rest.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit()).trim());
        (text.contains(char::is_alphanumeric) && text != "Failure" && !text.starts_with("at ")).then_some(text)
    });
    let message = said.take(5).collect::<Vec<_>>().join(" ");
    let found = Diagnosis::new(line, Cause::Test, &message).of_test(name).through(body.clone().last());
    match body.flat_map(|next| places(next.text())).find(|(file, _)| !is_foreign(file)) {
        Some((file, number)) => found.at(file, number),
        None => found,
    }
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn a_name_and_what_is_indented_below_it() {
        assert_eq!(
            told("ok a\nFAIL ten_percent\n  cart_test.sh:7: expected 1800, got 2000\nFAIL other\nFAIL to connect\n"),
            [
                "Account Test 2-3 | ten_percent | cart_test.sh:7 | expected 1800, got 2000",
                "Mention Test 4-4 | other | "
            ]
        );
    }

    #[test]
    fn tap() {
        assert_eq!(
            told("not ok 1 later # TODO\nnot ok 2 - adds up\n# got 3\nok 3\n"),
            ["Account Test 2-3 | adds up | got 3"]
        );
    }

    #[test]
    fn google_test() {
        let log = "[ RUN      ] Cart.Total\ncart.cc:9: Failure\nValue of: ok\n[  FAILED  ] Cart.Total (0 ms)\n\
                   [  FAILED  ] Cart.Total\n";
        assert_eq!(told(log), ["Account Test 1-4 | Cart.Total | cart.cc:9 | Value of: ok"]);
    }

    #[test]
    fn php_unit_scala_test_and_ex_unit() {
        let log = "1) CartTest::testTotal\nFailed asserting that 3 is 4.\n\n/build/CartTest.php:12\n\n\
                   [info] - adds up *** FAILED ***\n[info]   3 did not equal 4 (CartSpec.scala:8)\n[info] - rounds\n\
                   \x20 1) test adds up (CartTest)\n     test/cart_test.exs:5\n     Assertion with == failed\n";
        assert_eq!(
            told(log),
            [
                "Account Test 1-4 | CartTest::testTotal | /build/CartTest.php:12 | Failed asserting that 3 is 4.",
                "Account Test 6-7 | adds up | CartSpec.scala:8 | 3 did not equal 4 (CartSpec.scala:8)",
                "Account Test 9-11 | adds up (CartTest) | test/cart_test.exs:5 | Assertion with == failed",
            ]
        );
    }
}
