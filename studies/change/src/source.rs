//! What can be told of source code from the few lines that a diff shows.

use std::collections::BTreeSet;

use regex::regex;

use crate::diff::{File, Line, Mark};

/// False for a blank line and a comment.
pub(crate) fn is_code(text: &str) -> bool {
    !regex!(r"^\s*($|//|/\*|\*/|\*( |$)|#( |$))").is_match(text)
}

/// Whether a match at that offset is inside a string, as in a linter's own source.
pub(crate) fn is_quoted(text: &str, at: usize) -> bool {
    let mut strings = regex!(r#""(?:[^"\\]|\\.)*"?|`[^`]*`|\B'(?:[^'\\]|\\.)*'\B"#).find_iter(text);
    strings.any(|string| string.start() < at && at < string.end())
}

/// The name of the function, or the title of the test, that a line begins.
pub(crate) fn declared(text: &str) -> Option<(&str, bool)> {
    let titled = regex!(r#"^\s*(?:x?it|x?test|specify|scenario)(?:\.\w+)?[ (]\s*(?:"([^"]+)"|'([^']+)'|`([^`]+)`)"#);
    if let Some(found) = titled.captures(text) {
        return found.iter().skip(1).flatten().next().map(|title| (title.as_str(), true));
    }
    let function = regex!(r"^\s*(?:[\w()]+ ){0,3}?(def|fn|func|fun|function|void|Task) (?:`([^`]+)`|(\w+))");
    let found = function.captures(text)?;
    let name = found.get(2).or(found.get(3))?.as_str();
    let is_test = match &found[1] {
        "def" => name.starts_with("test"),
        "func" => name.starts_with("Test") && name != "TestMain",
        _ => false,
    };
    Some((name, is_test))
}

fn is_test_attribute(text: &str) -> bool {
    regex!(
        r"^\s*(#\[(\w+::)?(test|rstest)\b|@(Parameterized|Repeated)?Test\b|\[(Fact|Theory|Test|TestMethod|TestCase)\b)"
    )
    .is_match(text)
}

/// The tests that the added lines declare, or the removed ones.
pub(crate) fn declared_tests(file: &File, mark: Mark) -> Vec<(&str, &Line)> {
    let (mut tests, mut is_announced) = (Vec::new(), false);
    for line in file.lines.iter().filter(|line| line.mark == mark || matches!(line.mark, Mark::Context | Mark::Heading))
    {
        is_announced = line.mark != Mark::Heading && (is_announced || is_test_attribute(&line.text));
        if let Some((name, is_test)) = declared(&line.text)
            && (std::mem::take(&mut is_announced) || is_test)
            && line.mark == mark
        {
            tests.push((name, line));
        }
    }
    tests
}

/// The functions and tests in which the change edits a line, as far as the diff shows where they begin.
pub(crate) fn edited_functions(file: &File) -> BTreeSet<&str> {
    let (mut edited, mut inside) = (BTreeSet::new(), None);
    for line in &file.lines {
        let indent = line.text.len() - line.text.trim_start().len();
        let is_annotation = line.text.trim_start().starts_with(['@', '#', '[']);
        match declared(&line.text) {
            Some((name, _)) => inside = Some((name, indent)),
            None if line.mark == Mark::Heading => inside = None,
            None if !is_code(&line.text) || is_annotation => continue,
            // C# puts the brace on a line of its own.
            None if line.text.trim_start().starts_with(['{', ')']) => {}
            None => inside = inside.filter(|(_, outer)| indent > *outer),
        }
        if matches!(line.mark, Mark::Added | Mark::Removed) {
            edited.extend(inside.map(|(name, _)| name));
        }
    }
    edited
}

/// In a Rust file, the first line that the diff shows to be in the module of its tests.
pub(crate) fn inline_tests_from(file: &File) -> Option<u32> {
    let begins = |line: &&Line| regex!(r"^mod tests? \{").is_match(&line.text) || is_test_attribute(&line.text);
    let mut lines = file.lines.iter().filter(|line| line.mark != Mark::Removed && file.path.ends_with(".rs"));
    lines.find(begins).map(|line| line.new)
}
