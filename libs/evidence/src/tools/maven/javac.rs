//! javac, kotlinc and Checkstyle, alone or as a build tool passes them on.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::{GOAL, error, said};
use crate::{
    line::Line,
    tools::{
        Diagnosis, Role,
        text::{begins, holds, join},
    },
};

const LONG_LIST: usize = 50;

pub(in crate::tools) fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if !holds(text, ".java:|.kt:|.kts:") {
        return None;
    }
    if let Some(problem) = text.strip_prefix("[ant:checkstyle] [ERROR] ") {
        return audited(line, problem);
    }
    let marked = error(line).or_else(|| text.strip_prefix("e: "));
    let found = marked.and_then(|text| bracketed(line, text).or_else(|| kotlin(line, text)));
    let found = found.or_else(|| plain(line, marked.unwrap_or(text))).or_else(|| {
        // Checkstyle's own listing fails the build only if it is set to.
        let fails = || line.after().any(|later| later.text().contains("Failed during checkstyle execution"));
        audited(line, marked?).filter(|_| fails())
    })?;
    // Maven lists the errors again as it ends.
    let mut above = line.before().map_while(error);
    let is_repeat = above.any(|text| text.starts_with(GOAL) && text.contains("Compilation failure"));
    Some(if is_repeat && line.before().any(is_listing) { found.being(Role::Mention) } else { found })
}

fn is_listing(line: Line) -> bool {
    said(line).starts_with("COMPILATION ERROR")
}

/// `Cart.java:[3,26] cannot find symbol`
fn bracketed(head: Line, text: &str) -> Option<Diagnosis> {
    let parts = regex!(r"^(.+?\.(?:java|kt)):\[([0-9]+)[,0-9]*\] (?:error: )?(.+)").captures(text)?;
    let message = &parts[3];
    let is_rule = regex!(r"^\([a-z]+\) [A-Za-z]+").is_match(message);
    let found = detailed(head, if is_rule { Cause::Lint } else { Cause::Code }, message);
    // javac calls this an error, but may carry on.
    let is_harmless = message.starts_with("unmappable character") && !head.before().any(is_listing);
    let is_warning = is_harmless || begins(message, "warning: |[deprecation]|[unchecked]|[removal]");
    (!is_warning).then(|| found.at(&parts[1], &parts[2]))
}

/// `Cart.java:3: error: cannot find symbol`
fn plain(head: Line, text: &str) -> Option<Diagnosis> {
    let parts = regex!(r"^((?:[A-Z]:)?[^ :][^:]*\.java):([0-9]+): error: (.+)").captures(text)?;
    let found = detailed(head, Cause::Code, &parts[3]).at(&parts[1], &parts[2]);
    // Tests that compile code print its errors too, but no total follows. A long list's total is out of reach.
    let is_total = |line: Line| regex!("^ *[0-9]+ errors?$").is_match(said(line)) || is_failure(line);
    let is_long = || head.after().filter(|line| line.text().contains(".java:")).nth(LONG_LIST).is_some();
    Some(if head.after().any(is_total) || is_long() { found } else { found.being(Role::Trace) })
}

fn is_failure(line: Line) -> bool {
    begins(said(line), "BUILD FAIL|FAILURE: Build")
}

/// `file:///Cart.kt:12:5 Unresolved reference`, or the older `/Cart.kt: (12, 5): Unresolved reference`.
fn kotlin(head: Line, text: &str) -> Option<Diagnosis> {
    let error = regex!(r"^(?:file://)?(.+?\.kts?):(?:([0-9]+):[0-9]+:?| \(([0-9]+), [0-9]+\):?) (.+)");
    let parts = error.captures(text)?;
    let cause = if parts[1].ends_with(".gradle.kts") { Cause::Config } else { Cause::Code };
    Some(Diagnosis::new(head, cause, &parts[4]).at(&parts[1], parts.get(2).or(parts.get(3))?.as_str()))
}

/// `Cart.java:1:8: Unused import - java.util.Map. [UnusedImports]`
fn audited(head: Line, text: &str) -> Option<Diagnosis> {
    let parts = regex!(r"^(.+?\.java):([0-9]+)(?::[0-9]+)?: (.+ \[[A-Za-z]+\])$").captures(text)?;
    Some(Diagnosis::new(head, Cause::Lint, &parts[3]).at(&parts[1], &parts[2]))
}

/// Adds the lines under an error, of which those with a label complete its message.
fn detailed(head: Line, cause: Cause, message: &str) -> Diagnosis {
    let is_source = |line: Line| line.next().is_some_and(|next| said(next).trim_start() == "^");
    let body: Vec<_> =
        head.after().take(12).take_while(|line| said(*line).starts_with([' ', '\t']) || is_source(*line)).collect();
    let labelled = body.iter().map(|line| said(*line).trim_start());
    let labelled =
        labelled.filter(|text| begins(text, "symbol:|symbol :|required:|found:|reason:|class file has wrong"));
    Diagnosis::new(head, cause, &join([message].into_iter().chain(labelled))).through(body.last().copied())
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn an_error_that_a_test_prints_is_only_a_trace() {
        assert_eq!(
            told("Cart.java:1: error: ';' expected\n[INFO] BUILD SUCCESS\n"),
            ["Trace Code 1-1 | Cart.java:1 | ';' expected"]
        );
    }

    #[test]
    fn errors_are_told_and_then_repeated() {
        assert_eq!(
            told(include_str!("../../../tests/logs/maven-compile.log")),
            [
                "Account Code 16-18 | /builds/shop/src/main/java/com/example/shop/Cart.java:3 | cannot find symbol \
                 symbol: variable rate",
                "Account Code 19-19 | /builds/shop/src/main/java/com/example/shop/Cart.java:4 | incompatible types: \
                 java.lang.String cannot be converted to int",
                "Symptom Unknown 28-28 | Compilation failure: Compilation failure:",
                "Mention Code 29-31 | /builds/shop/src/main/java/com/example/shop/Cart.java:3 | cannot find symbol \
                 symbol: variable rate",
                "Mention Code 32-32 | /builds/shop/src/main/java/com/example/shop/Cart.java:4 | incompatible types: \
                 java.lang.String cannot be converted to int"
            ]
        );
    }
}
