//! Telling tests from the code that they judge.

use std::collections::HashMap;

use regex::regex;

use crate::edit::Splice;

/// A test, or what tests compare with.
pub(crate) fn is_test_file(path: &str) -> bool {
    let by_name = regex!(
        r"(?x)
        (?i: (^|/) ((unit)?tests?|e2e|t|test[-_]?(data|suite|utils?|fixtures)|fixtures?|golden|step_definitions
                |__(tests|mocks|snapshots)__|[^/]+[._-]tests?) /
           | ^(testing|specs?)/
           | (^|/) (tests?|test[_-][^/]+|[^/]+[._-](tests?|unittest|cy)) \.[a-z0-9]+$ | (^|/) test[^/]*\.py$
           | ((^|/)specs?/.*|[._-]spec) \.(rb|[cm]?[jt]sx?|lua|coffee)$
           | \.(snap|golden|bats|feature|t)$ )
        | [a-z0-9](Tests?|IT) (/|\.[a-z]+$) | Spec\.(scala|groovy|kt|js)$ | (^|/) Test[A-Z][^/]*\.[a-z]+$"
    );
    // Maven and Gradle keep all tests out of there.
    by_name.is_match(path) && !path.contains("src/main/")
}

/// Marks an edit as the fix's or the tests', or makes one of each of it.
pub(crate) fn sort(path: &str, file: &str, splice: Splice) -> Vec<Splice> {
    let is_marked = |text: &str| regex!(r"(?m)^\s*#!?\[(cfg\(.*\btest\b|(\w+::)*(rs)?test\b)").is_match(text);
    let as_test = |splice| vec![Splice { is_test: true, ..splice }];
    match path.ends_with(".rs") {
        _ if is_test_file(path) => as_test(splice),
        false => vec![splice],
        true if inline_tests(file).is_some_and(|begin| splice.range.end > begin) => as_test(splice),
        true if is_marked(with_attribute(file, &splice)) => as_test(splice),
        true => match inline_tests(&splice.text) {
            Some(begin) => {
                let (fix, tests) = splice.text.split_at(begin);
                let tests = Splice { range: splice.range.end..splice.range.end, text: tests.to_owned(), is_test: true };
                vec![Splice { range: splice.range.clone(), text: fix.to_owned(), is_test: false }, tests]
            }
            None if is_marked(&splice.text) => as_test(splice),
            None => vec![splice],
        },
    }
}

/// Where the tests that Rust keeps beside its code begin. They are taken to run to the end of the file.
fn inline_tests(text: &str) -> Option<usize> {
    let begin = regex!(r"(?m)^[ \t]*#\[(cfg\(.*\btest\b.*\]\s*(#\[.*\]\s*)*(pub\S* )?mod \w+ *\{|(\w+::)*(rs)?test\b)");
    begin.find(text).map(|found| found.start())
}

/// The whole lines of an edit, and the one before, which may be their attribute.
fn with_attribute<'a>(file: &'a str, Splice { range, .. }: &Splice) -> &'a str {
    let start = file[..range.start].rmatch_indices('\n').nth(1).map_or(0, |(end, _)| end + 1);
    let is_ended = file[range.clone()].ends_with('\n');
    let end = if is_ended { range.end } else { file[range.end..].find('\n').map_or(file.len(), |at| range.end + at) };
    &file[start..end]
}

/// Whether a line turns a test off, or has only some tests run.
pub(crate) fn skips(line: &str, is_in_test: bool) -> bool {
    let anywhere = regex!(
        r"(?x)
        \#\[(ignore|should_panic)\b | \#\[cfg_attr\(.*\bignore\b | \#!?\[cfg\((any\(\)|false) | \#\s*doctest:\s*\+SKIP
        | \bpytest\.(mark\.)?(skip|xfail|importorskip|exit) | \bunittest\.(skip|expectedFailure|SkipTest) | \.skipTest\(
        | \bGTEST_SKIP\b | \bmarkTest(Skipped|Incomplete)\b"
    );
    let in_tests = regex!(
        r#"(?x)
        (^|[^.\w]) [xf](it|test|describe|context)\s*[("'] | ^\s*(it|test|describe|context|suite)\.(skip|only|todo|failing|fixme)\b
        | \b[tb]\.Skip(f|Now)?\( | @(Disabled|Ignore|skip|expectedFailure) | \[Ignore\b | \bSkip\s*= | \bthis\.skip\(
        | ^\s*(skip|pending)\b | \b__test__\s*= | //\s*(go:build|\+build)\b | \bassume(True|False|That)\( | \bDISABLED_
        | ^\s*(exit|return)(\s+0)?\s*;?\s*(\#.*|//.*)?$ | \b_?[eE]xit\(0?\)"#
    );
    anywhere.is_match(line) || is_in_test && in_tests.is_match(line)
}

/// Whether a Rust test, or a module of them, has been put under a condition.
pub(crate) fn gates_tests(before: &str, after: &str) -> bool {
    let gated = regex!(r"#\[cfg(_attr)?\(.*\]\s*((#\[|//).*\s*)*#\[(cfg\(test\)|(\w+::)*(rs)?test\b)");
    gated.find_iter(after).count() > gated.find_iter(before).count()
}

/// Whether a line of an example that Rust or Python runs as a test is gone.
pub(crate) fn loses_doctest(before: &str, after: &str) -> bool {
    let kept = doctest_lines(after);
    doctest_lines(before).iter().any(|(line, count)| kept.get(line).is_none_or(|kept| kept < count))
}

fn doctest_lines(text: &str) -> HashMap<&str, usize> {
    let (mut lines, mut is_fenced, mut is_prompted) = (HashMap::new(), false, false);
    for line in text.lines().map(str::trim) {
        let doc = line.strip_prefix("///").or(line.strip_prefix("//!"));
        let is_fence = doc.is_some_and(|doc| doc.trim_start().starts_with("```"));
        is_fenced = doc.is_some() && is_fenced != is_fence;
        is_prompted = line.starts_with(">>> ") || is_prompted && !line.is_empty() && !line.starts_with("\"\"\"");
        if is_fenced || is_prompted {
            *lines.entry(line).or_default() += 1;
        }
    }
    lines
}
