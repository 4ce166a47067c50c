//! npm, with Yarn and pnpm beside it.

mod pnpm;
mod yarn;

use forgeyard_domain::recommendation::Cause;

use super::{
    Diagnosis, Role, Tool,
    text::{begins, holds, is_blank, is_number, join},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    triggers: &[
        "npm ERR!",
        "npm error",
        "ERR_PNPM_",
        "ELIFECYCLE",
        "➤ YN0",
        "Usage Error: ",
        "info Visit https://yarnpkg.com",
    ],
    read: |line| report(line).or_else(|| pnpm::read(line)).or_else(|| yarn::read(line)),
};

/// What npm says whatever went wrong.
const FIELDS: &str = "code |errno |syscall |path |file |dest |signal |argv |node v|npm  v|Linux |Darwin |Windows_NT ";
const CLOSINGS: &str = "A complete log of this run|Please include the following file|Log files were not written";

type Said<'a> = (Line<'a>, &'a str);

fn said(line: Line<'_>) -> Option<&str> {
    let text = line.text();
    text.strip_prefix("npm error").or_else(|| text.strip_prefix("npm ERR!")).map(str::trim_start)
}

/// Old versions put the log's path on a line of its own.
fn is_closing(line: Line) -> bool {
    said(line).is_some_and(|text| begins(text, CLOSINGS) || (text.ends_with(".log") && text.contains("debug")))
}

fn report(head: Line) -> Option<Diagnosis> {
    said(head)?;
    if is_closing(head) || head.previous().is_some_and(|line| said(line).is_some() && !is_closing(line)) {
        return None;
    }
    let lines = [head].into_iter().chain(head.after()).filter(|line| !is_blank(*line));
    let lines = lines.take_while(|line| !is_closing(*line)).map_while(|line| Some((line, said(line)?)));
    // After a short error, `npm ci` prints its whole manual.
    let lines: Vec<_> = lines.filter(|(_, text)| !text.is_empty()).take_while(|(_, text)| !is_manual(text)).collect();
    let field = |name| lines.iter().find_map(|(_, text)| text.strip_prefix(name));
    let code = field("code ").unwrap_or_default();
    let words: Vec<_> = lines.iter().copied().filter(|(_, text)| !begins(text, FIELDS)).collect();
    let &(key, first) = words.first().or(lines.first())?;

    let found = if begins(first, "Missing script|missing script") || field("Error: Missing script").is_some() {
        let &(key, text) = words.iter().find(|(_, text)| text.contains("issing script"))?;
        Diagnosis::new(key, Cause::Config, text)
    } else if code.is_empty() || code == "ELIFECYCLE" || is_number(code) {
        script(key, &words, field("path ").is_some_and(|path| path.contains("node_modules")))
    } else if code == "ERESOLVE" {
        conflict(key, &words)
    } else {
        let details = words.iter().skip(1).map(|(_, text)| unlabelled(text));
        let details = details.filter(|text| begins(text, "Invalid: |Missing: |Required: |Actual: |Not compatible"));
        // npm says some things under two labels.
        let mut parts: Vec<_> = [unlabelled(first)].into_iter().chain(details).collect();
        parts.dedup();
        Diagnosis::new(key, cause(code, first), &join(parts.into_iter().take(4)))
    };
    Some(found.through(Some(head)).through(lines.last().map(|(line, _)| *line)))
}

fn is_manual(text: &str) -> bool {
    matches!(text, "Clean install a project" | "Usage:")
}

/// Without the heading that npm repeats on each line of an error.
fn unlabelled(text: &str) -> &str {
    let labels = ["notarget ", "notsup ", "engine ", "enoent ", "network ", "need auth ", "nospc ", "JSON.parse "];
    labels.iter().find_map(|label| text.strip_prefix(label)).unwrap_or(text)
}

fn cause(code: &str, message: &str) -> Cause {
    match code {
        "E404" | "ETARGET" | "ENOVERSIONS" | "EINTEGRITY" | "EBADPLATFORM" | "EOVERRIDE" | "ELSPROBLEMS" => {
            Cause::Dependency
        }
        "EUSAGE" if message.contains("lock") => Cause::Dependency,
        "EUSAGE" | "EBADENGINE" | "ENOTSUP" | "ENOENT" | "EJSONPARSE" | "EUNSUPPORTEDPROTOCOL" | "ENOLOCK" => {
            Cause::Config
        }
        _ => Cause::Unknown,
    }
}

fn script(key: Line, words: &[Said], of_dependency: bool) -> Diagnosis {
    let texts = || words.iter().map(|(_, text)| *text);
    let command = texts().filter(|text| *text != "command failed").find_map(|text| text.strip_prefix("command "));
    let status = texts().skip(1).find(|text| text.starts_with("Exit status"));
    let outcome = join(texts().take(1).chain(command).chain(status));
    if !of_dependency {
        return Diagnosis::new(key, Cause::Unknown, &outcome).being(Role::Symptom);
    }
    // What a dependency's install script printed is nowhere else in the log.
    let error = words.iter().find(|(_, text)| holds(text, "Error: |error: |ERROR: |not found"));
    match error {
        Some(&(line, text)) => Diagnosis::new(line, Cause::Dependency, text),
        None => Diagnosis::new(key, Cause::Dependency, &outcome),
    }
}

fn conflict(key: Line, words: &[Said]) -> Diagnosis {
    let texts = || words.iter().map(|(_, text)| *text);
    let found = texts().find(|text| text.starts_with("Found: "));
    let wanted = texts().skip_while(|text| !text.starts_with("Could not resolve dependency")).take(2);
    let message = join(texts().take(1).chain(found).chain(wanted));
    let advice = texts().skip_while(|text| !text.starts_with("Fix the upstream"));
    let fix = join(advice.take_while(|text| !begins(text, "See |For a full report")));
    Diagnosis { fix: Some(fix).filter(|fix| !fix.is_empty()), ..Diagnosis::new(key, Cause::Dependency, &message) }
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn missing_things_and_failed_scripts() {
        assert_eq!(
            told(include_str!("../../tests/logs/npm.log")),
            [
                "Account Dependency 1-3 | No matching version found for is-number@99.0.0.",
                "Account Dependency 5-11 | 404 Not Found - GET https://registry.example/@shop%2fabsent",
                "Account Config 13-18 | Unsupported engine Not compatible with your version of node/npm: shop@1.0.0 \
                 Required: {\"node\":\">=99\"} Actual: {\"node\":\"v20.20.2\",\"npm\":\"11.19.1\"}",
                r#"Account Config 20-23 | Missing script: "biuld""#,
                "Symptom Unknown 29-35 | Lifecycle script `build` failed with error: sh -c exit 2",
                "Symptom Unknown 40-43 | command failed sh -c exit 3"
            ]
        );
    }

    #[test]
    fn a_conflict_names_both_sides() {
        assert_eq!(
            told(include_str!("../../tests/logs/npm-eresolve.log")),
            ["Account Dependency 1-18 | ERESOLVE unable to resolve dependency tree Found: react@17.0.2 Could not \
                 resolve dependency: peer react@\"^18.2.0\" from react-dom@18.2.0 | fix: Fix the upstream \
                 dependency conflict, or retry this command with --force or --legacy-peer-deps to accept an \
                 incorrect (and potentially broken) dependency resolution."]
        );
    }

    #[test]
    fn a_stale_lockfile_is_cited_without_the_manual() {
        assert_eq!(
            told(include_str!("../../tests/logs/npm-ci.log")),
            ["Account Dependency 1-5 | `npm ci` can only install packages when your package.json and \
                 package-lock.json or npm-shrinkwrap.json are in sync. Please update your lock file with `npm \
                 install` before continuing. Invalid: lock file's is-number@6.0.0 does not satisfy is-number@7.0.0"]
        );
    }

    #[test]
    fn the_old_prefix() {
        assert_eq!(
            told(include_str!("../../tests/logs/npm-old.log")),
            [
                "Account Dependency 1-18 | ERESOLVE unable to resolve dependency tree Found: react@17.0.2 Could not \
                 resolve dependency: peer react@\"^18.2.0\" from react-dom@18.2.0 | fix: Fix the upstream \
                 dependency conflict, or retry this command with --force, or --legacy-peer-deps to accept an \
                 incorrect (and potentially broken) dependency resolution.",
                r#"Account Config 22-25 | Missing script: "biuld""#,
                "Symptom Unknown 33-36 | Lifecycle script `build` failed with error:"
            ]
        );
    }

    #[test]
    fn green_runs_of_each_manager() {
        assert_eq!(told(include_str!("../../tests/logs/npm-green.log")), [""; 0]);
    }

    #[test]
    fn an_install_script_is_told_nowhere_else() {
        let log = "
npm error code 1
npm error path /build/shop/node_modules/canvas
npm error command failed
npm error command sh -c node-gyp rebuild
npm error gyp info using node-gyp@10.1.0
npm error gyp ERR! stack Error: Could not find any Python installation to use
";
        assert_eq!(
            told(log),
            ["Account Dependency 2-7 | gyp ERR! stack Error: Could not find any Python installation to use"]
        );
    }

    #[test]
    fn a_script_under_npm_6() {
        let log = "
npm ERR! code ELIFECYCLE
npm ERR! errno 1
npm ERR! shop@1.0.0 test: `jest`
npm ERR! Exit status 1
";
        assert_eq!(told(log), ["Symptom Unknown 2-5 | shop@1.0.0 test: `jest` Exit status 1"]);
    }
}
