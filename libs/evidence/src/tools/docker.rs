//! Docker's two builders, and its pulls and pushes.

use forgeyard_domain::recommendation::Cause;

use super::{
    Diagnosis, Role, Tool,
    text::{bare, begins, holds, is_number},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    triggers: &[
        " > [",
        "failed to solve",
        "executor failed running",
        "returned a non-zero code",
        "COPY failed: ",
        "ADD failed: ",
        "Error response from daemon: ",
        "pull access denied for ",
        "manifest for ",
        "denied: ",
        "unauthorized: ",
        "toomanyrequests: ",
        "An image does not exist locally",
        "invalid reference format",
        "unable to prepare context: ",
    ],
    read,
};

/// BuildKit repeats ten lines of each step that failed, and quotes its instruction.
const MAX_RECAP_LINES: usize = 100;

fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if text.starts_with(" > [") {
        recap(line)
    } else if let Some(message) = verdict(text) {
        Some(solve(line, message))
    } else if text.contains("he command '") && text.contains("' returned a non-zero code") {
        Some(Diagnosis::new(line, Cause::Unknown, text).being(Role::Symptom))
    } else if let Some((before, message)) = text.split_once("Error response from daemon: ") {
        daemon(line, before, message)
    } else if begins(text, "COPY failed: |ADD failed: |An image does not exist|unable to prepare context")
        || (begins(text, "docker: |invalid |ERROR: ") && holds(text, "invalid reference format|unable to prepare"))
    {
        Some(Diagnosis::new(line, Cause::Config, text.trim_start_matches("ERROR: ")))
    } else {
        // The client prints a registry's answer bare, so the lines above must show that it is one.
        const TRANSFERS: &str = ": Preparing|: Waiting|: Pushed|: Layer already exists|The push refers to|: Pulling|\
            : FROM |docker push|docker pull";
        let answer = begins(text, "denied: |unauthorized: |toomanyrequests: |pull access denied for |manifest for ");
        (answer && line.before().take(5).any(|line| holds(line.text(), TRANSFERS)))
            .then(|| Diagnosis::new(line, cause(text), text))
    }
}

/// What BuildKit's last line says, by itself or through Compose.
fn verdict(text: &str) -> Option<&str> {
    if text.starts_with("executor failed running") {
        return Some(text);
    }
    let (before, message) = text.split_once("failed to solve")?;
    let ours = before.is_empty() || begins(before, "ERROR: |error: |target |Error: |buildx ");
    Some(message.split_once(": ")?.1.trim_start_matches("rpc error: code = Unknown desc = ")).filter(|_| ours)
}

/// The repeated output is part of this report, or its errors would be read twice.
fn recap(head: Line) -> Option<Diagnosis> {
    let rule = head.previous().filter(|line| line.text() == "------")?;
    let (last, message) = head.after().take(MAX_RECAP_LINES).find_map(|line| Some((line, verdict(line.text())?)))?;
    Some(solve(last, message).through(Some(rule)))
}

fn solve(line: Line, message: &str) -> Diagnosis {
    let mut found = Diagnosis::new(line, cause(message), message);
    if holds(message, "did not complete successfully|executor failed running") {
        found = Diagnosis { cause: Cause::Unknown, ..found }.being(Role::Symptom);
    }
    // GitHub's action says the verdict again.
    if holds(line.text(), "buildx failed with|buildx call failed with|buildx bake failed with") {
        found = found.being(Role::Symptom);
    }
    let is_quote = |line: &Line| {
        matches!(line.text(), "" | "--------------------")
            || bare(*line).split_once(" |").is_some_and(|(n, _)| is_number(n))
    };
    let heading = line.before().take(MAX_RECAP_LINES).find(|line| !is_quote(line));
    let quoted = heading.filter(|heading| heading.after().take(2).any(|line| line.text() == "--------------------"));
    match quoted.and_then(|heading| heading.text().rsplit_once(':')).filter(|(_, number)| is_number(number)) {
        Some((file, number)) => found.at(file, number).through(quoted),
        None => found,
    }
}

fn daemon(line: Line, before: &str, message: &str) -> Option<Diagnosis> {
    // Scripts clear away what may not be there, and go on.
    const TIDYING: &str = "No such container|No such image|No such network|is not running|unable to remove|\
        unable to delete|no such volume|removal of container|already exists";
    let ours = matches!(before, "" | "docker: " | "Error: " | "ERROR: ");
    let role = if holds(message, TIDYING) { Role::Symptom } else { Role::Account };
    ours.then(|| Diagnosis::new(line, cause(message), message).being(role))
}

fn cause(message: &str) -> Cause {
    if holds(message, "checksum of ref|cache key|read dockerfile|parse error|target stage|invalid reference") {
        Cause::Config
    } else if holds(message, "toomanyrequests") {
        Cause::Network
    } else if holds(message, "manifest|pull access denied|: not found") {
        Cause::Dependency
    } else if holds(message, "denied|unauthorized") {
        Cause::Permission
    } else {
        Cause::Unknown
    }
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn a_failed_run_is_a_symptom_with_a_place() {
        let log = r#"
#8 [build 4/4] RUN npx tsc
#8 1.204 src/cart.ts(3,7): error TS2304: Cannot find name 'rate'.
#8 ERROR: process "/bin/sh -c npx tsc" did not complete successfully: exit code: 2
------
 > [build 4/4] RUN npx tsc:
1.204 src/cart.ts(3,7): error TS2304: Cannot find name 'rate'.
------
Dockerfile:6
--------------------
   5 |     COPY . .
   6 | >>> RUN npx tsc
   7 |
--------------------
ERROR: failed to build: failed to solve: process "/bin/sh -c npx tsc" did not complete successfully: exit code: 2
"#;
        assert_eq!(
            told(log),
            [
                "Account Code 3-3 | src/cart.ts:3 | TS2304: Cannot find name 'rate'.",
                "Symptom Unknown 5-15 | Dockerfile:6 | process \"/bin/sh -c npx tsc\" did not complete \
                 successfully: exit code: 2"
            ]
        );
    }

    #[test]
    fn buildkits_own_errors_are_accounts() {
        let log = r#"
web.Dockerfile:1
--------------------
   1 | >>> FROM registry.example/node:99
--------------------
ERROR: failed to solve: registry.example/node:99: not found
##[error]buildx failed with: ERROR: failed to solve: registry.example/node:99: not found
target web: failed to solve: failed to compute cache key: "/dist" not found: not found
"#;
        assert_eq!(
            told(log),
            [
                "Account Dependency 2-6 | web.Dockerfile:1 | registry.example/node:99: not found",
                "Symptom Dependency 7-7 | registry.example/node:99: not found",
                r#"Account Config 8-8 | failed to compute cache key: "/dist" not found: not found"#
            ]
        );
    }

    #[test]
    fn the_classic_builder() {
        let log = "
Step 1/3 : FROM node:99
manifest for node:99 not found: manifest unknown: manifest unknown
COPY failed: file not found in build context or excluded by .dockerignore: stat dist: file does not exist
The command '/bin/sh -c make' returned a non-zero code: 2
";
        assert_eq!(
            told(log),
            [
                "Account Dependency 3-3 | manifest for node:99 not found: manifest unknown: manifest unknown",
                "Account Config 4-4 | COPY failed: file not found in build context or excluded by .dockerignore: \
                 stat dist: file does not exist",
                "Symptom Unknown 5-5 | The command '/bin/sh -c make' returned a non-zero code: 2"
            ]
        );
    }

    #[test]
    fn pulls_and_pushes() {
        let log = "
docker: Error response from daemon: manifest unknown.
The push refers to repository [registry.example/shop]
5f70bf18a086: Preparing
denied: requested access to the resource is denied
Error response from daemon: No such container: db
";
        assert_eq!(
            told(log),
            [
                "Account Dependency 2-2 | manifest unknown.",
                "Account Permission 5-5 | denied: requested access to the resource is denied",
                "Symptom Unknown 6-6 | No such container: db"
            ]
        );
    }

    #[test]
    fn a_missing_cache_is_no_failure() {
        let log = "
#4 importing cache manifest from registry.example/shop:cache
#4 ERROR: failed to configure registry cache importer: registry.example/shop:cache: not found
#9 naming to registry.example/shop:1 done
------
 > importing cache manifest from registry.example/shop:cache:
------
";
        assert_eq!(told(log), [""; 0]);
    }
}
