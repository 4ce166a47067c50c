//! Yarn, both classic and from version 2 on.

use forgeyard_domain::recommendation::Cause;

use crate::{
    line::Line,
    tools::{
        Diagnosis, Role,
        text::{begins, holds, join},
    },
};

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if text.starts_with("info Visit https://yarnpkg.com") {
        classic(line)
    } else if let Some(message) = text.strip_prefix("Usage Error: ") {
        Some(Diagnosis::new(line, Cause::Config, message))
    } else {
        berry(line)
    }
}

/// Any program may begin a line with "error", so these are found from the pointer that Yarn prints after them.
fn classic(pointer: Line) -> Option<Diagnosis> {
    let mut run = pointer.before().take_while(|line| !begins(line.text(), "info Visit |yarn run v|yarn install v"));
    let is_error = |line: &Line| line.text().starts_with("error ");
    let last = run.find(is_error)?;
    // The last may only sum up, as "Found incompatible module" does.
    let earlier = last.before().take_while(is_error).last().filter(|_| last.text().contains("incompatible module"));
    let key = earlier.unwrap_or(last);
    let message = key.text().strip_prefix("error ")?;
    let (cause, role) = if message.starts_with("Command failed") {
        (Cause::Unknown, Role::Symptom)
    } else if holds(message, "The engine \"|Command \"|package.json") {
        (Cause::Config, Role::Account)
    } else if holds(message, "Couldn't find|lockfile|Not found|Not Found|Integrity check|node_modules") {
        (Cause::Dependency, Role::Account)
    } else {
        (Cause::Unknown, Role::Account)
    };
    Some(Diagnosis::new(key, cause, message).through(pointer.previous()).being(role))
}

/// The code and text of `➤ YN0028: │ text`.
fn coded(line: Line<'_>) -> Option<(&str, &str)> {
    let (code, text) = line.text().strip_prefix("➤ YN")?.split_once(": ")?;
    Some((code, text.strip_prefix("│ ").unwrap_or(text)))
}

/// Only colour sets an error apart from a warning, so errors are known by their codes.
fn berry(head: Line) -> Option<Diagnosis> {
    let (code, text) = coded(head)?;
    let cause = match code {
        "0000" if text.contains("Failed with errors") => {
            return Some(Diagnosis::new(head, Cause::Unknown, text.trim_start_matches('·')).being(Role::Symptom));
        }
        // The lockfile's diff has this code too.
        "0028" if text.starts_with("The lockfile") => Cause::Dependency,
        "0009" | "0010" | "0011" | "0012" | "0016" | "0018" | "0020" | "0035" | "0082" => Cause::Dependency,
        "0041" => Cause::Permission,
        "0001" if !text.starts_with(' ') => Cause::Unknown,
        _ => return None,
    };
    let more = |line: &Line| {
        coded(*line).map_or(line.text().starts_with("    at "), |(other, text)| other == code && text.starts_with(' '))
    };
    let details: Vec<_> = head.after().take_while(more).collect();
    let status = details.iter().filter_map(|line| coded(*line)).find(|(_, text)| text.contains("Response Code"));
    let message = join([text].into_iter().chain(status.map(|(_, text)| text)));
    Some(Diagnosis::new(head, cause, &message).through(details.last().copied()))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn classic() {
        assert_eq!(
            told(include_str!("../../../tests/logs/yarn.log")),
            [
                r#"Account Dependency 4-4 | Couldn't find any versions for "is-number" that matches "99.0.0""#,
                r#"Account Dependency 9-9 | Couldn't find package "@shop/absent" on the "npm" registry."#,
                "Account Config 14-15 | shop@1.0.0: The engine \"node\" is incompatible with this module. Expected \
                 version \">=99\". Got \"20.20.2\"",
                "Account Dependency 19-19 | Your lockfile needs to be updated, but yarn was run with \
                 `--frozen-lockfile`.",
                r#"Account Config 22-22 | Command "biuld" not found."#,
                "Symptom Unknown 26-26 | Command failed with exit code 2."
            ]
        );
    }

    #[test]
    fn berry() {
        assert_eq!(
            told(include_str!("../../../tests/logs/yarn-berry.log")),
            [
                "Account Dependency 3-3 | is-number@npm:99.0.0: No candidates found",
                "Symptom Unknown 5-5 | Failed with errors in 0s 97ms",
                "Account Dependency 8-11 | @shop/absent@npm:1.0.0: Package not found Response Code: 404 (Not Found)",
                "Symptom Unknown 13-13 | Failed with errors in 0s 183ms",
                r#"Account Config 14-14 | Couldn't find a script named "biuld"."#,
                "Account Dependency 52-52 | The lockfile would have been modified by this install, which is \
                 explicitly forbidden.",
                "Symptom Unknown 54-54 | Failed with errors in 0s 61ms"
            ]
        );
    }
}
