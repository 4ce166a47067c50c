//! unittest, and the runners built on it, such as nose and Django's.

use forgeyard_domain::recommendation::Cause;

use super::traceback;
use crate::{
    line::Line,
    tools::{
        Diagnosis,
        text::{bare, join, section},
    },
};

pub(super) fn read(head: Line) -> Option<Diagnosis> {
    let title = head.text().strip_prefix("FAIL: ").or_else(|| head.text().strip_prefix("ERROR: "))?;
    let top = head.previous().filter(|line| is_rule(*line, b'='))?;
    // The first line of the test's docstring may come between.
    let rule = head.after().take(2).find(|line| is_rule(*line, b'-'))?;
    let body =
        section(rule, |line| is_rule(line, b'=') || is_rule(line, b'-') || line.text().contains(">> begin capt"));
    let found = traceback::thrown(&body, Cause::Test)
        .unwrap_or_else(|| Diagnosis::new(head, Cause::Test, &join(body.iter().map(|line| bare(*line)))));
    let found = found.through(Some(top)).through(body.last().copied());
    // This is nose's title for a module that it could not load.
    Some(if title.starts_with("Failure: ") { found } else { found.of_test(&name(title)) })
}

fn is_rule(line: Line, mark: u8) -> bool {
    line.text().len() >= 40 && line.text().bytes().all(|byte| byte == mark)
}

/// `test_total (shop.CartTest) (n=2)` as `shop.CartTest.test_total (n=2)`, which is how it is run and reported.
fn name(title: &str) -> String {
    let parts = title.split_once(" (").and_then(|(method, rest)| Some((method, rest.split_once(')')?)));
    match parts {
        Some((module, (class, _))) if class.starts_with("unittest.loader.") => module.to_owned(),
        Some((method, (class, case))) if !method.contains(' ') && !class.contains([' ', '=']) => {
            let class = class.strip_suffix(method).and_then(|class| class.strip_suffix('.')).unwrap_or(class);
            format!("{class}.{method}{case}")
        }
        _ => title.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn failures_errors_and_subtests() {
        assert_eq!(
            told(include_str!("../../../tests/logs/unittest.log")),
            [
                "Account Test 2-27 | unit.test_cart.CartTest.test_load | /builds/shop/shop/cart.py:12 | \
                 RuntimeError: bad cart Caused by: \
                 json.decoder.JSONDecodeError: Expecting property name enclosed in double quotes: line 1 column 2 \
                 (char 1)",
                "Account Dependency 29-41 | unit.test_import | /builds/shop/unit/test_import.py:1 | \
                 ModuleNotFoundError: No module named 'absent'",
                "Account Test 44-50 | unit.test_cart.CartTest.test_each (n=2) | /builds/shop/unit/test_cart.py:16 | \
                 AssertionError: 2 != 1",
                "Account Test 52-69 | unit.test_cart.CartTest.test_total | /builds/shop/unit/test_cart.py:8 | \
                 AssertionError: Lists differ: [10] != [12]"
            ]
        );
    }

    #[test]
    fn nose() {
        assert_eq!(
            told(include_str!("../../../tests/logs/nose.log")),
            ["Account Dependency 2-23 | /builds/shop/unit/test_import.py:1 | ModuleNotFoundError: No module \
                 named 'absent'"]
        );
    }

    #[test]
    fn older_versions_name_only_the_class() {
        assert_eq!(super::name("test_total (shop.CartTest)"), "shop.CartTest.test_total");
    }
}
