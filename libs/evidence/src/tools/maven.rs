//! Maven's own errors, and those of the plugins that check a build.

pub(super) mod javac;
pub(super) mod stack;
mod surefire;

use forgeyard_domain::recommendation::Cause;

use super::{
    Diagnosis, Role, Tool,
    text::{begins, holds, join},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    triggers: &[
        "[ERROR] ",
        "[FATAL] ",
        ": error: ",
        "<<< FAILURE!",
        "<<< ERROR!",
        "Failed tests:",
        "Tests in error:",
        "Test): ",
        "Testcase: ",
        " failed with message:",
    ],
    read: |line| surefire::read(line).or_else(|| javac::read(line)).or_else(|| own(line)),
};

const GOAL: &str = "Failed to execute goal ";
const UNRESOLVED: &str = "Could not resolve dependencies|could not be resolved|Failed to collect dependencies|\
    Could not find artifact|Could not transfer artifact|Non-resolvable ";
const CRASH: &str = "The forked VM terminated without properly saying goodbye";
const TIMEOUT: &str = "There was a timeout";
/// The plugin, or the program that it ran, has said why.
const TOLD_ABOVE: &str = "Compilation failure|There are test failures|Enforcer rules have failed|\
    Command execution failed|Failed to run task";

/// A line without its level.
fn said(line: Line<'_>) -> &str {
    let text = line.text();
    let levels = ["[ERROR]", "[WARNING]", "[INFO]", "[FATAL]"];
    levels.iter().find_map(|level| text.strip_prefix(level)).map_or(text, |rest| rest.strip_prefix(' ').unwrap_or(rest))
}

fn error(line: Line<'_>) -> Option<&str> {
    begins(line.text(), "[ERROR]|[FATAL]").then(|| said(line))
}

/// The lines that go on with an error, down to the advice that follows every one.
fn details(head: Line) -> Vec<Line> {
    let is_last = |line: Line| line.text().contains("-> [Help ");
    let goes_on = |line: &Line| !line.previous().is_some_and(is_last) && !said(*line).starts_with(GOAL);
    head.after().take_while(|line| error(*line).is_some() && goes_on(line)).collect()
}

fn without_help(text: &str) -> &str {
    text.split("-> [Help ").next().unwrap_or(text).trim()
}

fn own(line: Line) -> Option<Diagnosis> {
    if said(line).starts_with("Rule ") && line.text().ends_with(" failed with message:") {
        return rule(line);
    }
    let text = error(line)?.trim_start();
    if let Some(goal) = text.strip_prefix(GOAL) {
        Some(failed_goal(line, goal))
    } else if text.starts_with("The project ") && text.contains(") has ") {
        project(line, text)
    } else if text.starts_with("Plugin ") && holds(text, UNRESOLVED) {
        Some(Diagnosis::new(line, Cause::Dependency, without_help(text)))
    } else {
        begins(
            text,
            "Unknown lifecycle phase|No plugin found for prefix|The goal you specified requires|Could not find goal",
        )
        .then(|| Diagnosis::new(line, Cause::Config, without_help(text).split(". ").next().unwrap_or(text)))
    }
}

fn failed_goal(head: Line, goal: &str) -> Diagnosis {
    let after_project = goal.split_once("on project ").and_then(|(_, rest)| rest.split_once(':'));
    let reason = without_help(after_project.map_or(goal, |(_, reason)| reason));
    let more = details(head);
    let words = more.iter().map(|line| without_help(said(*line)));
    if let Some(crash) = [head].iter().chain(&more).find(|line| line.text().contains(CRASH)) {
        return Diagnosis::new(*crash, Cause::Test, CRASH).through(Some(head)).through(more.last().copied());
    }
    let points_above = |text: &str| text.starts_with("Rule ") || text.ends_with("for the individual test results.");
    if holds(reason, TOLD_ABOVE) || (!reason.contains(TIMEOUT) && words.clone().any(points_above)) {
        return Diagnosis::new(head, Cause::Unknown, reason).being(Role::Symptom);
    }
    let message = join([reason].into_iter().chain(words.clone().take(4)));
    let found = Diagnosis::new(head, Cause::Unknown, &message).through(more.last().copied());
    if reason.starts_with("The following files had format violations") {
        let file = words.clone().next().map(str::to_owned);
        let fix = words.clone().find(|text| text.starts_with("Run '")).map(str::to_owned);
        Diagnosis { cause: Cause::Lint, message: reason.trim_end_matches(':').to_owned(), file, fix, ..found }
    } else if holds(reason, "Checkstyle violation|PMD violation|checkstyle execution") {
        Diagnosis { cause: Cause::Lint, ..found }.being(Role::Mention)
    } else if holds(&message, UNRESOLVED) {
        Diagnosis { cause: Cause::Dependency, ..found }
    } else if reason.contains(TIMEOUT) {
        Diagnosis { cause: Cause::Timeout, ..found }
    } else if holds(reason, "invalid target release|invalid source release|release version ") {
        Diagnosis { cause: Cause::Config, ..found }
    } else {
        found
    }
}

/// One of the enforcer's. Older versions give it as a warning, whether or not it fails the build.
fn rule(head: Line) -> Option<Diagnosis> {
    error(head).or_else(|| head.after().map(Line::text).find(|text| text.contains("Enforcer rules have failed")))?;
    let is_message = |line: &Line| {
        !begins(line.text(), "[INFO]|[WARNING]") && !begins(said(*line), "Rule |Failed to execute|-> [Help")
    };
    let body: Vec<_> = head.after().take_while(is_message).collect();
    let name = said(head).split(' ').nth(2)?.rsplit('.').next()?;
    let message = format!("{name}: {}", join(body.iter().map(|line| said(*line)).take(4)));
    let cause = if holds(name, "Dep|Duplicate") { Cause::Dependency } else { Cause::Config };
    Some(Diagnosis::new(head, cause, &message).through(body.last().copied()))
}

/// `The project com.example:shop:1.0 (/builds/shop/pom.xml) has 1 error`
fn project(head: Line, text: &str) -> Option<Diagnosis> {
    let (file, _) = text.split_once('(')?.1.rsplit_once(") has ")?;
    let problem = head.next()?;
    let words = without_help(error(problem)?);
    let (message, place) = words.rsplit_once(" @ ").unwrap_or((words, ""));
    let number = place.rsplit_once("line ").and_then(|(_, rest)| rest.split(',').next()).unwrap_or_default();
    let cause = if holds(message, UNRESOLVED) { Cause::Dependency } else { Cause::Config };
    Some(Diagnosis::new(problem, cause, message).at(file, number).through(Some(head)))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn dependencies_the_project_and_the_enforcer() {
        assert_eq!(
            told(include_str!("../../tests/logs/maven-setup.log")),
            [
                "Account Dependency 1-1 | Could not resolve dependencies for project com.example:shop:jar:1.0: \
                 Cannot access central (https://repo.example.com/maven2) in offline mode and the artifact \
                 com.example:tax:jar:9 has not been downloaded from it before.",
                "Account Config 13-14 | /builds/shop/pom.xml:3 | 'dependencies.dependency.version' for \
                 com.example:tax:jar is missing.",
                "Account Config 21-22 | RequireJavaVersion: Detected JDK Version: 17.0.15 is not in the allowed \
                 range 99.",
                "Symptom Unknown 23-23 | Some Enforcer rules have failed. Look above for specific messages \
                 explaining why the rule failed."
            ]
        );
    }

    #[test]
    fn checkstyle_and_spotless() {
        assert_eq!(
            told(include_str!("../../tests/logs/maven-lint.log")),
            [
                "Account Lint 4-4 | src/main/java/Cart.java:1 | (imports) UnusedImports: Unused import - \
                 java.util.Map.",
                "Mention Lint 6-6 | You have 1 Checkstyle violation.",
                "Account Lint 9-15 | src/main/java/Cart.java | The following files had format violations | fix: Run \
                 'mvn spotless:apply' to fix these violations."
            ]
        );
    }

    #[test]
    fn surefires_goal_fails_for_its_tests_unless_its_process_died() {
        let goal = "[ERROR] Failed to execute goal a:b:3:test (default-test) on project shop:\n[ERROR]\n\
                    [ERROR] Please refer to target/surefire-reports for the individual test results.\n";
        let log = format!("{goal}{goal}[ERROR] The forked VM terminated without properly saying goodbye. VM crash?\n");
        assert_eq!(
            told(&log),
            ["Symptom Unknown 1-1 | ", "Account Test 4-7 | The forked VM terminated without properly saying goodbye"]
        );
    }

    #[test]
    fn warnings_and_a_programs_own_errors_are_no_failures() {
        let log = "[WARNING] /builds/Cart.java:[3,9] [deprecation] old\n[ERROR] no stock\n\
                   [WARNING] Rule 0: a.RequireUpperBoundDeps failed with message:\nold\n[INFO] BUILD SUCCESS\n";
        assert_eq!(told(log), [""; 0]);
    }
}
