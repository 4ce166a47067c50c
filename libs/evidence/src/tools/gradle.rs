//! Gradle.

use forgeyard_domain::recommendation::Cause;

use super::{
    Diagnosis, Role, Tool, leading_place,
    maven::{javac, stack},
    text::{bare, begins, block, holds, indent, is_blank, join},
};
use crate::line::Line;

pub(super) const TOOL: Tool =
    Tool { triggers: &[" FAILED", "* What went wrong:", ".kt:", ".kts:", "[ant:checkstyle] [ERROR] "], read };

/// The task, or the program that it ran, has said why.
const TOLD_ABOVE: &str = "There were failing tests|Compilation failed|Compilation error|Script compilation error|\
    finished with non-zero exit value";
const UNRESOLVED: &str = "Could not resolve all |Could not resolve: |Could not download |was not found in any of the \
    following sources|Could not determine the dependencies|Dependency verification failed";
const SETTINGS: &str = "A problem occurred evaluating|A problem occurred configuring|Could not compile build file|\
    not found in root project|not found in project|Cannot locate tasks|Unsupported class file|invalid source release|\
    Cannot find a Java installation|Unknown command-line option|does not contain a Gradle build";

fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if text == "* What went wrong:" {
        what_went_wrong(line)
    } else if let Some(name) = text.strip_suffix(" FAILED") {
        if name.starts_with("> Task :") {
            return Some(Diagnosis::new(line, Cause::Unknown, text).being(Role::Symptom));
        }
        (name.contains(" > ") && !name.starts_with([' ', '>'])).then(|| test(line, name))
    } else {
        javac::read(line)
    }
}

fn test(head: Line, name: &str) -> Diagnosis {
    // Only a message's first line is always indented, so the frames show where it ends.
    let near = head.after().take(30).take_while(|line| !line.text().ends_with(" FAILED"));
    let first_frame = near.take_while(|line| !is_blank(*line)).find(|line| stack::is_frame(*line));
    let body = block(head, |line| indent(line) >= 4 || first_frame.is_some_and(|frame| line.index < frame.index));
    let mut found = stack::thrown(head, &body, name);
    // By default there are no frames, but `AssertionError at CartTest.java:5`.
    let short = body.first().and_then(|line| leading_place(line.text().rsplit_once(" at ")?.1));
    if let Some((file, line, "")) = short.filter(|_| found.file.is_none()) {
        let exceptions = body.iter().map(|line| bare(*line).split(" at ").next().unwrap_or_default());
        found = Diagnosis { message: join(exceptions), ..found.at(file, line) };
    }
    // The build passes if the test does when it is retried.
    let verdict = head.after().map(Line::text).find(|text| begins(text, "BUILD SUCCESSFUL|BUILD FAILED|FAILURE: "));
    match verdict {
        Some(text) if text.starts_with("BUILD SUCCESSFUL") => found.being(Role::Symptom),
        _ if body.is_empty() => found.being(Role::Mention),
        _ => found,
    }
}

fn what_went_wrong(head: Line) -> Option<Diagnosis> {
    let mut body = block(head, |line| !begins(line.text(), "* |BUILD FAILED|====="));
    // Progress goes to the other stream, and may land anywhere.
    body.retain(|line| !line.text().starts_with("> Task :"));
    let title = *body.first()?;
    // Each cause is deeper than the one before. One that is not begins another chain.
    let causes: Vec<_> = body.iter().copied().filter(|line| bare(*line).starts_with("> ")).collect();
    let chain = causes.chunk_by(|line, next| indent(*next) > indent(*line)).next().unwrap_or_default();
    let key = chain.last().copied().unwrap_or(title);
    let ends = chain.iter().rev().take(2).rev().map(|line| bare(*line).trim_start_matches("> "));
    let message = join([title.text()].into_iter().chain(ends));
    let says = |phrases| [title].iter().chain(chain).any(|line| holds(line.text(), phrases));
    let (cause, role) = if says(UNRESOLVED) {
        (Cause::Dependency, Role::Account)
    } else if says(TOLD_ABOVE) {
        (Cause::Unknown, Role::Symptom)
    } else if says("Checkstyle rule violations|PMD rule violations") {
        (Cause::Lint, Role::Mention)
    } else if says("format violations") {
        (Cause::Lint, Role::Account)
    } else {
        (if says(SETTINGS) { Cause::Config } else { Cause::Unknown }, Role::Account)
    };
    let fix = body.iter().map(|line| bare(*line)).find(|text| text.starts_with("Run '")).map(str::to_owned);
    let found = Diagnosis { fix, ..Diagnosis::new(key, cause, &message) };
    let found = found.through(Some(head)).through(body.last().copied()).being(role);
    let script = head.before().take(2).find_map(|line| line.text().split_once(" '")?.1.split_once("' line: "));
    let unformatted = key.next().filter(|_| key.text().ends_with("format violations:")).map(|line| (bare(line), ""));
    Some(match script.or(unformatted) {
        Some((file, line)) => found.at(file, line),
        None => found,
    })
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn javacs_errors_are_told_once() {
        assert_eq!(
            told(include_str!("../../tests/logs/gradle-compile.log")),
            [
                "Symptom Unknown 2-2 | > Task :compileJava FAILED",
                "Account Code 3-7 | /builds/shop/src/main/java/com/example/shop/Cart.java:3 | cannot find symbol \
                 symbol: variable rate",
                "Account Code 8-10 | /builds/shop/src/main/java/com/example/shop/Cart.java:4 | incompatible types: \
                 String cannot be converted to int",
                "Symptom Unknown 17-28 | Execution failed for task ':compileJava'. Compilation failed; see the \
                 compiler output below."
            ]
        );
    }

    #[test]
    fn tests_in_the_short_and_the_full_format() {
        assert_eq!(
            told(include_str!("../../tests/logs/gradle-test.log")),
            [
                "Symptom Unknown 8-8 | > Task :test FAILED",
                "Account Test 10-11 | CartTest > addsTax | CartTest.java:5 | java.lang.AssertionError",
                "Account Test 13-15 | CartTest > parses | CartTest.java:6 | java.lang.IllegalStateException Caused \
                 by: java.lang.NumberFormatException",
                "Symptom Unknown 21-23 | Execution failed for task ':test'. There were failing tests. See the \
                 report at: file:///builds/shop/build/reports/tests/test/index.html"
            ]
        );
        assert_eq!(
            told(include_str!("../../tests/logs/gradle-full.log")),
            [
                "Symptom Unknown 8-8 | > Task :test FAILED",
                "Account Test 10-21 | CartTest > parses | Cart.java:6 | java.lang.IllegalStateException: bad cart \
                 Caused by: java.lang.NumberFormatException: For input string: \"x\"",
                "Symptom Unknown 27-29 | Execution failed for task ':test'. There were failing tests. See the \
                 report at: file:///builds/shop/build/reports/tests/test/index.html"
            ]
        );
    }

    #[test]
    fn dependencies_scripts_and_tasks() {
        assert_eq!(
            told(include_str!("../../tests/logs/gradle-setup.log")),
            [
                "Symptom Unknown 1-1 | > Task :compileJava FAILED",
                "Account Dependency 5-12 | Execution failed for task ':compileJava'. Could not resolve all files \
                 for configuration ':compileClasspath'. Could not find com.example:tax:9.",
                "Account Config 29-31 | /builds/shop/build.gradle:4 | A problem occurred evaluating root project \
                 'shop'. Could not find method taxes() for arguments [] on root project 'shop' of type \
                 org.gradle.api.Project.",
                "Account Config 45-46 | Task 'absent' not found in root project 'shop'."
            ]
        );
    }

    #[test]
    fn progress_is_no_part_of_what_went_wrong() {
        let log = "* What went wrong:\n> Task :test FAILED\nExecution failed.\n> There were failing tests.\n";
        assert_eq!(told(log), ["Symptom Unknown 1-4 | Execution failed. There were failing tests."]);
    }

    #[test]
    fn kotlin_and_checkstyle() {
        let log = "
w: file:///builds/shop/Cart.kt:3:1 Parameter 'a' is never used
e: file:///builds/shop/Cart.kt:12:5 Unresolved reference 'rate'.
e: /builds/shop/Tax.kt: (7, 9): Expecting ')'
[ant:checkstyle] [ERROR] /builds/shop/Cart.java:1:8: Unused import - java.util.Map. [UnusedImports]
";
        assert_eq!(
            told(log),
            [
                "Account Code 3-3 | /builds/shop/Cart.kt:12 | Unresolved reference 'rate'.",
                "Account Code 4-4 | /builds/shop/Tax.kt:7 | Expecting ')'",
                "Account Lint 5-5 | /builds/shop/Cart.java:1 | Unused import - java.util.Map. [UnusedImports]"
            ]
        );
    }

    #[test]
    fn a_build_that_passes_has_no_failures() {
        assert_eq!(told(include_str!("../../tests/logs/gradle-green.log")), [""; 0]);
        assert_eq!(
            told("CartTest > total FAILED\n    Error at CartTest.java:5\n\nBUILD SUCCESSFUL in 1s\n"),
            ["Symptom Test 1-2 | CartTest > total | CartTest.java:5 | Error"]
        );
    }
}
