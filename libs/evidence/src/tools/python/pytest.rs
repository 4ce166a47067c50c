//! pytest.

use forgeyard_domain::recommendation::Cause;

use super::traceback;
use crate::{
    line::Line,
    tools::{
        Diagnosis, Role, leading_place,
        text::{bare, begins, holds, is_number, join, section},
    },
};

const MAX_MESSAGE_LINES: usize = 8;

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if let Some(title) = title(text) {
        failure(line, title)
    } else if text.starts_with("ImportError while loading conftest") {
        let is_past = |next: &Line| error(*next).is_none() && next.previous().and_then(error).is_some();
        let body: Vec<_> = line.after().take_while(|next| !is_past(next)).collect();
        Some(raised(&body, Cause::Code)?.through(Some(line)))
    } else if text.starts_with("ERROR: usage: ") {
        misuse(line)
    } else {
        listed(line)
    }
}

/// What is wrong with the arguments comes after the usage.
fn misuse(head: Line) -> Option<Diagnosis> {
    let mut near = head.after().take(MAX_MESSAGE_LINES);
    let (line, (_, message)) = near.find_map(|line| Some((line, line.text().split_once(": error: ")?)))?;
    Some(Diagnosis::new(line, Cause::Config, message).through(Some(head)))
}

/// What is centred in a rule. Rules between frames have only marks.
fn centred(text: &str, mark: char) -> Option<&str> {
    let inner = text.strip_prefix(mark)?.strip_suffix(mark)?.trim_matches(mark);
    inner.strip_prefix(' ')?.strip_suffix(' ').filter(|inner| inner.contains(char::is_alphanumeric))
}

fn title(text: &str) -> Option<&str> {
    centred(text, '_')
}

/// Whether the part of the report that a banner opens is one of failures.
fn opens_failures(line: Line) -> Option<bool> {
    match centred(line.text(), '=')? {
        "FAILURES" | "ERRORS" => Some(true),
        name => begins(name, "XFAILURES|XPASSES|PASSES|test session|short test|warnings summary|rerun test|tests cov")
            .then_some(false),
    }
}

/// A rule, or the totals, which have none in a quiet run.
fn ends_failure(line: Line) -> bool {
    let text = line.text();
    ['_', '=', '-', '!'].iter().any(|mark| centred(text, *mark).is_some())
        || text.split_once(' ').is_some_and(|(count, rest)| is_number(count) && begins(rest, "failed|error|passed"))
}

fn failure(head: Line, heading: &str) -> Option<Diagnosis> {
    let is_failure = head.before().find_map(opens_failures);
    if is_failure == Some(false) {
        return None;
    }
    let body = section(head, ends_failure);
    let is_module = heading.starts_with("ERROR collecting ");
    let cause = if is_module { Cause::Code } else { Cause::Test };
    // With no banner in reach, only an exception shows that the title is pytest's.
    let found = raised(&body, cause).or_else(|| traceback::thrown(&body, cause));
    let found = found.or_else(|| is_failure.map(|_| stated(head, &body, cause)))?;
    let found = found.through(Some(head)).through(body.last().copied());
    let name = heading.strip_prefix("ERROR at ").and_then(|rest| rest.split_once(" of ")).map(|(_, name)| name);
    Some(if is_module { found } else { found.of_test(name.unwrap_or(heading).trim_start_matches("[doctest] ")) })
}

/// What follows the `E` that marks an exception.
fn error(line: Line<'_>) -> Option<&str> {
    line.text().strip_prefix('E').filter(|rest| rest.is_empty() || rest.starts_with("  ")).map(str::trim_start)
}

/// `cart.py:12: in total`, `cart.py:12: KeyError` or `cart.py:12:`, or a frame within an exception's own lines.
fn place(line: Line<'_>) -> Option<(&str, &str)> {
    let frame = leading_place(line.text()).filter(|(.., rest)| rest.starts_with(':'));
    frame
        .map(|(file, number, _)| (file, number))
        .or_else(|| traceback::frame(error(line)?))
        .or_else(|| line.text().strip_prefix("file ")?.split_once(", line "))
}

fn placed(found: Diagnosis, body: &[Line]) -> Diagnosis {
    match body.iter().rev().filter_map(|line| place(*line)).find(|(file, _)| traceback::is_own(file)) {
        Some((file, line)) => found.at(file, line),
        None => found,
    }
}

fn raised(body: &[Line], usual: Cause) -> Option<Diagnosis> {
    traceback::with_root(body, |lines| last_raised(lines, usual))
}

/// The last exception of a chain, in the long or the short style.
fn last_raised(body: &[Line], usual: Cause) -> Option<Diagnosis> {
    let last = body.iter().rposition(|line| error(*line).is_some())?;
    let first = body[..last].iter().rposition(|line| error(*line).is_none()).map_or(0, |before| before + 1);
    let mut lines = &body[first..=last];
    // A syntax error quotes its source first.
    if error(*lines.first()?).and_then(traceback::frame).is_some() {
        lines = &body[last..=last];
    }
    let said = lines.iter().filter_map(|line| error(*line));
    let said = said.filter(|text| !text.is_empty()).take_while(|text| !begins(text, "Full diff|Use -v"));
    let message = join(said.take(MAX_MESSAGE_LINES));
    let found = Diagnosis::new(*lines.first()?, traceback::cause(&message, usual), &message);
    Some(placed(found.through(Some(body[last])), body))
}

/// A failure with no exception, such as a doctest's, a crashed worker's or a strict `xfail` that passed.
fn stated(head: Line, body: &[Line], cause: Cause) -> Diagnosis {
    let start = body.iter().position(|line| begins(line.text(), "Expected|Differences ")).unwrap_or_default();
    let said = body.iter().skip(start).filter(|line| !line.text().starts_with("[gw") && place(**line).is_none());
    placed(Diagnosis::new(head, cause, &join(said.map(|line| bare(*line)))), body)
}

/// `FAILED tests/test_cart.py::test_total[a - b] - assert 10 == 12`, in the closing summary.
fn listed(line: Line) -> Option<Diagnosis> {
    let entry = line.text().strip_prefix("FAILED ").or_else(|| line.text().strip_prefix("ERROR "))?;
    let word = entry.split(' ').next()?;
    if !word.contains("::") {
        // A module that could not be collected. Its account has the place.
        let is_module = word.ends_with(".py") && (word == entry || entry[word.len()..].starts_with(" - "));
        let cause = traceback::cause(entry.split_once(" - ").map_or("", |(_, said)| said), Cause::Code);
        return is_module.then(|| Diagnosis::new(line, cause, entry).being(Role::Mention));
    }
    let (file, _) = word.split_once("::").filter(|(file, _)| holds(file, ".py|.rst|.md|.txt|.yml|.yaml|.ipynb"))?;
    let end = if word.contains('[') { entry.find("] - ").map(|at| at + 1) } else { entry.find(" - ") };
    let (name, message) = entry.split_at(end.unwrap_or(entry.len()));
    let message = message.trim_start_matches(" - ");
    let (file, number, message) = crash_line(line, message).unwrap_or((file, "", message));
    let found = Diagnosis::new(line, traceback::cause(message, Cause::Test), message);
    Some(found.of_test(name).at(file, number).being(Role::Mention))
}

/// `--tb=line` gives places without names, in the summary's order.
fn crash_line<'a>(entry: Line<'a>, message: &str) -> Option<(&'a str, &'a str, &'a str)> {
    let mut earlier = entry.before().take_while(|line| title(line.text()).is_none() && !is_start(*line));
    let list = earlier.by_ref().take_while(|line| opens_failures(*line).is_none());
    let position = list.filter(|line| line.text().starts_with("FAILED ")).count();
    let banner = earlier.find(|line| opens_failures(*line) == Some(true))?;
    let lines = banner.after().take_while(|line| opens_failures(*line).is_none());
    let (file, number, rest) = lines.filter_map(|line| leading_place(line.text())).nth(position)?;
    let said = rest.strip_prefix(": ").filter(|said| said.starts_with(message.trim_end_matches("...")))?;
    (entry.text().starts_with("FAILED ") && traceback::is_own(file)).then_some((file, number, said))
}

fn is_start(line: Line) -> bool {
    centred(line.text(), '=') == Some("test session starts")
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn long_tracebacks_and_the_summary() {
        assert_eq!(
            told(include_str!("../../../tests/logs/pytest.log")),
            [
                "Account Test 10-17 | test_stock | tests/test_cart.py:8 | ConnectionError: store is closed",
                "Account Test 19-29 | TestCart.test_total | tests/test_cart.py:14 | assert 10 == 12 + where 10 = \
                 total([4, 6])",
                "Account Test 32-44 | test_name[a - b] | tests/test_cart.py:19 | AssertionError: assert 'a - b' == \
                 'ok' - ok + a - b",
                "Account Test 45-99 | test_load | shop/cart.py:12 | RuntimeError: bad cart Caused by: \
                 json.decoder.JSONDecodeError: Expecting property name enclosed in double quotes: line 1 column 2 \
                 (char 1)",
                "Account Test 100-132 | test_parse | tests/test_cart.py:27 | json.decoder.JSONDecodeError: \
                 Expecting value: line 1 column 1 (char 0)",
                "Mention Test 134-134 | tests/test_cart.py::TestCart::test_total | tests/test_cart.py | assert 10 \
                 == 12",
                "Mention Test 135-135 | tests/test_cart.py::test_name[a - b] | tests/test_cart.py | AssertionError: \
                 assert 'a - b' ...",
                "Mention Test 136-136 | tests/test_cart.py::test_load | tests/test_cart.py | RuntimeError: bad cart",
                "Mention Test 137-137 | tests/test_cart.py::test_parse | tests/test_cart.py | \
                 json.decoder.JSONDecodeError: Expecti...",
                "Mention Test 138-138 | tests/test_cart.py::test_stock | tests/test_cart.py | ConnectionError: \
                 store is closed"
            ]
        );
    }

    #[test]
    fn short_tracebacks_from_workers() {
        assert_eq!(
            told(include_str!("../../../tests/logs/pytest-short.log")),
            [
                "Account Test 16-21 | TestCart.test_total | tests/test_cart.py:14 | assert 10 == 12 + where 10 = \
                 total([4, 6])",
                "Account Test 24-36 | test_parse | tests/test_cart.py:27 | json.decoder.JSONDecodeError: Expecting \
                 value: line 1 column 1 (char 0)",
                "Mention Test 38-38 | tests/test_cart.py::TestCart::test_total | tests/test_cart.py | assert 10 == 12",
                "Mention Test 39-39 | tests/test_cart.py::test_parse | tests/test_cart.py | \
                 json.decoder.JSONDecodeError: Expecti..."
            ]
        );
    }

    #[test]
    fn one_line_for_each_failure() {
        assert_eq!(
            told(include_str!("../../../tests/logs/pytest-line.log")),
            [
                "Account Test 3-4 | test_stock | ConnectionError: store is closed",
                "Mention Test 24-24 | tests/test_cart.py::TestCart::test_total | /builds/shop/tests/test_cart.py:14 \
                 | assert 10 == 12",
                "Mention Test 25-25 | tests/test_cart.py::test_name[a - b] | /builds/shop/tests/test_cart.py:19 | \
                 AssertionError: assert 'a - b' == 'ok'",
                "Mention Test 26-26 | tests/test_cart.py::test_load | /builds/shop/shop/cart.py:12 | RuntimeError: \
                 bad cart",
                "Mention Test 27-27 | tests/test_cart.py::test_parse | tests/test_cart.py | \
                 json.decoder.JSONDecodeError: Expecti...",
                "Mention Test 28-28 | tests/test_cart.py::test_stock | tests/test_cart.py | ConnectionError: store \
                 is closed"
            ]
        );
    }

    #[test]
    fn native_tracebacks() {
        assert_eq!(
            told(include_str!("../../../tests/logs/pytest-native.log")),
            [
                "Account Test 3-67 | TestCart.test_total | /builds/shop/tests/test_cart.py:14 | AssertionError: \
                 assert 10 == 12 + where 10 = total([4, 6])",
                "Mention Test 71-71 | tests/test_cart.py::TestCart::test_total | tests/test_cart.py | assert 10 == 12"
            ]
        );
    }

    #[test]
    fn modules_that_cannot_be_collected() {
        assert_eq!(
            told(include_str!("../../../tests/logs/pytest-collect.log")),
            [
                "Account Dependency 3-12 | bad/test_import.py:1 | ModuleNotFoundError: No module named 'absent'",
                "Account Code 13-40 | /builds/shop/bad/test_syntax.py:1 | SyntaxError: invalid syntax",
                "Mention Code 42-42 | bad/test_import.py",
                "Mention Code 43-43 | bad/test_syntax.py"
            ]
        );
    }

    #[test]
    fn doctests_fixtures_timeouts_and_conftest() {
        assert_eq!(
            told(include_str!("../../../tests/logs/pytest-other.log")),
            [
                "Account Test 3-10 | test_stock | /builds/shop/other/test_other.py:7 | fixture 'absent' not found",
                "Account Test 12-20 | test_other.total | /builds/shop/other/test_other.py:4 | Expected: 12 Got: 10",
                "Account Timeout 21-25 | test_waits | other/test_other.py:8 | Failed: Timeout (>0.2s) from \
                 pytest-timeout.",
                "Account Dependency 27-30 | conf/conftest.py:1 | ModuleNotFoundError: No module named 'absent'"
            ]
        );
    }

    #[test]
    fn arguments_that_are_not_known() {
        let log = "ERROR: usage: pytest [options]\npytest: error: unrecognized arguments: --cov\n  inifile: None\n";
        assert_eq!(told(log), ["Account Config 1-2 | unrecognized arguments: --cov"]);
    }

    #[test]
    fn an_exception_far_below_its_title() {
        let log = format!("___ test_total ___\n{}E   KeyError: 1\n\ncart.py:9: KeyError\n", "    pass\n".repeat(900));
        assert_eq!(told(&log), ["Account Test 1-904 | test_total | cart.py:9 | KeyError: 1"]);
    }

    #[test]
    fn expected_failures_and_other_titles_are_no_failures() {
        assert_eq!(told(include_str!("../../../tests/logs/pytest-green.log")), [""; 0]);
        assert_eq!(told("_____ summary _____\n  py312: commands succeeded\nERROR cart.py is slow\n"), [""; 0]);
    }
}
