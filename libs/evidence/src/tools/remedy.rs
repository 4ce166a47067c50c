//! The sentence in which a tool tells its user how to put things right.

use super::text::{begins, holds};

/// Begin advice, whatever follows.
const OPENERS: &str = "did you mean|perhaps you meant|maybe you meant|did you forget|have you run|hint: |help: |\
    to fix this|to fix it|to resolve this|please run|please re-run|please rerun|please install|please update|\
    please upgrade|please set|please add|please use|please commit|you need to run|you may need to|you might need to|\
    you should run|you must run|try running|try installing|try adding|make sure |\
    run the following|run this command";

/// Begin advice only with a quoted command or a purpose, since CI systems title each step "Run …".
const VERBS: &str = "run |re-run |rerun |try |execute ";
const PURPOSES: &str = " to fix| to update| to regenerate| to install| to resolve| to correct| to format| to sync";

/// Advice that is printed whatever went wrong.
const BOILERPLATE: &str = "--stacktrace|--debug|--info|--scan|--verbose|--help|--explain|--trace|backtrace|\
    for more|more info|for details|see above|see the |a bug|bug report|an issue|npm fund|npm audit|npm help|\
    latest version|upgrade pip|log file|the log|logging|try again|initial branch|default branch|defaultbranch|\
    git branch -m|suppress this|commonly chosen|just-created branch|disable this message|autoremove|\
    correct access rights";

/// End a sentence such as "To add an exception, call:".
const CALLS: &str = " run| call| execute| use| try";
/// Purposes that put nothing right.
const ASIDES: &str = "to see|to learn|to view|to list|to show|to get |to debug|to start|to use ";

/// A line without the sides of a box that is drawn around it.
pub(crate) fn unboxed(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '║' | '│' | '┃'))
}

/// Advice that ends in a colon, given without it, and the command below it.
pub(crate) fn remedy_with(heading: &str, command: &str) -> Option<String> {
    let purpose = || {
        let sentence = sentences(heading).last()?;
        let lower = sentence.to_ascii_lowercase();
        let calls = lower.starts_with("to ") && CALLS.split('|').any(|verb| lower.ends_with(verb));
        (calls && !begins(&lower, ASIDES) && !holds(&lower, BOILERPLATE)).then_some(sentence)
    };
    let advice = remedy(heading).filter(|advice| heading.ends_with(advice));
    let advice = advice.or_else(|| purpose().filter(|_| !holds(command, BOILERPLATE)))?;
    Some(format!("{advice}: {command}"))
}

pub(crate) fn remedy(line: &str) -> Option<&str> {
    if line.contains("notice") || line.contains("[group]") {
        return None;
    }
    sentences(line.trim()).find_map(|sentence| {
        let lower = sentence.to_ascii_lowercase();
        let start = advice_start(&lower)?;
        let advice = sentence.get(start..)?;
        let advice = if lower.get(..start)?.ends_with('(') { advice.trim_end_matches(['.', ')']) } else { advice };
        // After a colon, the advice itself is on the lines that follow.
        (!advice.ends_with(':') && !BOILERPLATE.split('|').any(|words| lower.contains(words))).then_some(advice)
    })
}

/// Parts a line at full stops, but not inside a quoted command.
fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let (mut quoted, mut previous) = (false, ' ');
    let ends = move |c: char| {
        quoted ^= matches!(c, '`' | '"');
        let end = c == ' ' && !quoted && matches!(previous, '.' | '?' | '!');
        previous = if c == '.' && previous == ' ' { '/' } else { c };
        end
    };
    line.split(ends).map(str::trim)
}

fn advice_start(sentence: &str) -> Option<usize> {
    let has_purpose = PURPOSES.split('|').any(|purpose| sentence.contains(purpose));
    let gives_command = |text: &str| {
        let object = VERBS.split('|').find_map(|verb| text.strip_prefix(verb));
        object.is_some_and(|object| has_purpose || (object.starts_with(['`', '\'', '"']) && !object.contains('$')))
    };
    let mut words = sentence.char_indices().filter_map(|(at, _)| {
        let (before, text) = sentence.split_at_checked(at)?;
        (at == 0 || before.ends_with([' ', '('])).then_some((before, text))
    });
    let opening = words.clone().find(|(before, text)| {
        let after_label = before.trim_end().strip_suffix("error").is_some_and(|tool| tool.len() <= "npm ".len());
        let begins = after_label || !before.trim_end().ends_with(|c: char| c.is_alphanumeric());
        begins && (OPENERS.split('|').any(|opener| text.starts_with(opener)) || gives_command(text))
    });
    let (before, _) =
        opening.or_else(|| words.find(|(_, text)| has_purpose && gives_command(text) && text.contains('`')))?;
    Some(before.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_sentence() {
        for (line, advice) in [
            ("[warn] Code style issues found. Run Prettier with --write to fix.", "Run Prettier with --write to fix."),
            ("error: stale files, please run `make gen` and commit. Thanks", "please run `make gen` and commit."),
            ("NameError: name 'prnt' is not defined. Did you mean: 'print'?", "Did you mean: 'print'?"),
            ("No types. Try `npm i -D @types/a` if it exists", "Try `npm i -D @types/a` if it exists"),
            ("Unformatted (run 'black . -q')", "run 'black . -q'"),
            ("hint: use 'git pull' before pushing again.", "hint: use 'git pull' before pushing again."),
            ("Inspect your changes or run `npm test -- -u` to update them.", "run `npm test -- -u` to update them."),
            ("npm error Did you mean this one?", "Did you mean this one?"),
        ] {
            assert_eq!(remedy(line), Some(advice));
        }
    }

    #[test]
    fn boilerplate_and_titles_are_no_remedy() {
        for line in [
            "note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace",
            "> Run with --stacktrace option to get the stack trace.",
            "For more information about this error, try `rustc --explain E0308`.",
            "  run `npm fund` for details",
            "Run `npm audit fix` to fix them.",
            "[notice] To update, run: pip install --upgrade pip",
            "hint: Using 'master' as the name for the initial branch. This default branch name",
            "Try 'cp --help' for more information.",
            "Run npm test",
            "npm error Did you mean this?:",
            "İ é. (",
        ] {
            assert_eq!(remedy(line), None, "{line}");
        }
    }
}
