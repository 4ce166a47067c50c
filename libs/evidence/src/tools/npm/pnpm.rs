//! pnpm.

use forgeyard_domain::recommendation::Cause;

use crate::{
    line::Line,
    tools::{
        Diagnosis, Role,
        text::{bare, begins, block, holds, join},
    },
};

/// Nothing marks the end of an error, so its hints are known by how they begin.
const HINTS: &str = "This error happened|The latest release|Other releases|If you need the full list|\
    No authorization header|An authorization header|Your Node version|Your pnpm version|Expected version|Got: |\
    This is happening|To fix this|Note that in CI|Failure reason|specifiers in the lockfile|* |- |Command \"|\
    Exit status|at |Update your lockfile";

pub(super) fn read(head: Line) -> Option<Diagnosis> {
    let (code, said) = bare(head).split_once(char::is_whitespace)?;
    let code = code.trim_matches(['[', ']']);
    if code == "ELIFECYCLE" {
        return Some(Diagnosis::new(head, Cause::Unknown, said).being(Role::Symptom));
    }
    let code = code.strip_prefix("ERR_PNPM_")?;
    let hints = block(head, |line| begins(bare(line), HINTS) || line.text().contains(" is not in the npm registry"));
    let details = hints.iter().map(|line| bare(*line)).filter(|text| begins(text, "Expected version|Got: |- |Exit "));
    let message = join([said].into_iter().chain(details));
    let found = Diagnosis::new(head, cause(code), &message).through(hints.last().copied());
    let only_ran = code.ends_with("_FIRST_FAIL") && !said.ends_with("not found");
    Some(if only_ran { Diagnosis { cause: Cause::Unknown, ..found }.being(Role::Symptom) } else { found })
}

fn cause(code: &str) -> Cause {
    if holds(code, "ENGINE|SCRIPT|MANIFEST|BAD_PM_VERSION|JSON_PARSE|_FIRST_FAIL") {
        Cause::Config
    } else if holds(code, "LOCKFILE|VERSION|404|PEER_DEP|INTEGRITY|NOT_FOUND|PATCH") {
        Cause::Dependency
    } else {
        Cause::Unknown
    }
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn errors_with_their_hints() {
        assert_eq!(
            told(include_str!("../../../tests/logs/pnpm.log")),
            [
                "Account Dependency 1-7 | No matching version found for is-number@99.0.0 while fetching it from \
                 https://registry.example/",
                "Account Dependency 8-14 | GET https://registry.example/@shop%2Fabsent: Not Found - 404",
                "Account Config 15-23 | Unsupported environment (bad pnpm and/or Node.js version) Expected version: \
                 >=99 Got: v20.20.2",
                "Account Dependency 24-31 | Cannot install with \"frozen-lockfile\" because pnpm-lock.yaml is not \
                 up to date with <ROOT>/package.json - is-number (lockfile: 6.0.0, manifest: 7.0.0)",
                "Account Config 33-35 | Missing script: biuld",
                "Symptom Unknown 40-40 | Command failed with exit code 2.",
                "Symptom Unknown 46-47 | web@ build: `exit 2` Exit status 2"
            ]
        );
    }
}
