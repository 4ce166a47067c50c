//! Cargo's own errors, with the compiler, the formatter and the test runners under it.

mod libtest;
mod nextest;
mod rustc;

use forgeyard_domain::recommendation::Cause;

use super::{
    Diagnosis, Role, Tool,
    text::{bare, begins, block, holds, indent, join},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    triggers: &[
        "error: ",
        "error[E",
        "Diff in ",
        " stdout ----",
        " panicked at ",
        "FAIL",
        "TIMEOUT [",
        " SIG",
        "ABORT [",
    ],
    read: |line| {
        rustc::read(line)
            .or_else(|| error(line))
            .or_else(|| unformatted(line))
            .or_else(|| libtest::read(line))
            .or_else(|| nextest::read(line))
    },
};

const SYMPTOMS: &str = "could not compile `|could not document `|aborting due to |test failed, to rerun|\
    doctest failed, to rerun|test run failed";
const DEPENDENCIES: &str = "no matching package |failed to select a version |failed to get `|failed to download |\
    failed to load source for dependency|cyclic package dependency|the lock file |cannot update the lock file|\
    cannot create the lock file|failed to parse lock file|checksum for `";
const SETTINGS: &str = "failed to parse manifest|failed to load manifest|could not find `Cargo.toml`|\
    no such command: `|package ID specification|none of the selected packages contains|no test target named|\
    no bin target named";

fn error(head: Line) -> Option<Diagnosis> {
    let message = head.text().strip_prefix("error: ")?;
    if begins(message, SYMPTOMS) {
        return Some(Diagnosis::new(head, Cause::Unknown, message).being(Role::Symptom));
    }
    if message.starts_with("failed to run custom build command") {
        return Some(build_script(head, message));
    }
    let cause = if begins(message, DEPENDENCIES) {
        Cause::Dependency
    } else if begins(message, SETTINGS)
        || holds(message, "it requires rustc |is not supported by the following package")
    {
        Cause::Config
    } else {
        return None;
    };
    const DETAILS: &str = "Caused by:|location searched|required by package|candidate versions|versions that meet|\
        all possible versions|the package `|failed to select|help: |If you want to try|As a reminder|perhaps ";
    let body = block(head, |line| begins(line.text(), DETAILS) || (indent(line) > 0 && !is_progress(line)));
    let root = body.iter().rposition(|line| line.text() == "Caused by:").and_then(|at| body.get(at + 1));
    let detail = root.or_else(|| body.iter().find(|line| begins(line.text(), "candidate versions|the package `")));
    let fix = body.iter().find_map(|line| line.text().strip_prefix("help: ")).map(str::to_owned);
    let message = join([message].into_iter().chain(detail.map(|line| bare(*line))));
    Some(Diagnosis { fix, ..Diagnosis::new(head, cause, &message) }.through(body.last().copied()))
}

fn is_progress(line: Line) -> bool {
    begins(bare(line), "Compiling |Checking |Updating |Downloading |Downloaded |Finished |Running ")
}

fn build_script(head: Line, title: &str) -> Diagnosis {
    let is_quoted = |line: Line| indent(line) >= 2 && !is_progress(line);
    let body = block(head, |line| is_quoted(line) || begins(line.text(), "Caused by:|note: "));
    let stderr = body.iter().position(|line| bare(*line) == "--- stderr");
    let said = body.iter().skip(stderr.map_or(1, |at| at + 1)).take(3).map(|line| bare(*line));
    let found = body.iter().find_map(|line| libtest::panic(*line));
    let found = found.unwrap_or_else(|| Diagnosis::new(head, Cause::Code, &join(said)));
    // Only a package of the project's has a path after its version.
    let cause = if title.ends_with(")`") && !title.contains("://") { Cause::Code } else { Cause::Dependency };
    let message = format!("{title}: {}", found.message);
    Diagnosis { cause, message, ..found }.through(Some(head)).through(body.last().copied())
}

/// One hunk of rustfmt's.
fn unformatted(head: Line) -> Option<Diagnosis> {
    let place = head.text().strip_prefix("Diff in ")?.strip_suffix(':')?;
    let (file, number) = place.split_once(" at line ").or_else(|| place.rsplit_once(':'))?;
    let hunk = block(head, |line| line.text().starts_with([' ', '+', '-']));
    let last = hunk.into_iter().rfind(|line| line.text().starts_with(['+', '-']));
    Some(Diagnosis::new(head, Cause::Lint, "Diff in formatting").at(file, number).through(last))
}

fn is_own(file: &str) -> bool {
    !holds(file, r"/rustc/|/rustlib/|/registry/src/|\registry\src\|/git/checkouts/") && !file.starts_with("library/")
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn resolver_lock_file_manifest_build_script_and_linker() {
        assert_eq!(
            told(include_str!("../../tests/logs/cargo-setup.log")),
            [
                "Account Dependency 1-4 | no matching package named `shop-absent` found",
                "Account Dependency 5-9 | failed to select a version for the requirement `tax = \"^2\"` candidate \
                 versions found which didn't match: 0.1.0",
                "Account Dependency 10-11 | cannot update the lock file /builds/shop/Cargo.lock because --locked \
                 was passed to prevent this | fix: to generate the lock file without accessing the network, remove \
                 the --locked flag and use --offline instead.",
                "Account Config 12-16 | Cargo.toml:7 | string values must be quoted, expected literal string",
                "Account Code 18-29 | build.rs:1 | failed to run custom build command for `shop v0.1.0 \
                 (/builds/shop)`: protoc is missing",
                "Account Code 31-38 | src/main.rs:1 | linking with `cc` failed: exit status: 1 rust-lld: error: \
                 undefined symbol: rate",
                "Symptom Unknown 41-41 | could not compile `shop` (bin \"shop\") due to 1 previous error"
            ]
        );
    }

    #[test]
    fn the_root_of_a_chain_of_causes() {
        let log = "error: failed to get `tax` as a dependency of package `shop v0.1.0`\n\nCaused by:\n  \
                   download of config.json failed\n\nCaused by:\n  [6] Could not resolve hostname\n";
        assert_eq!(
            told(log),
            ["Account Dependency 1-7 | failed to get `tax` as a dependency of package `shop v0.1.0` [6] Could \
                 not resolve hostname"]
        );
    }

    #[test]
    fn lints_and_formatting() {
        assert_eq!(
            told(include_str!("../../tests/logs/cargo-lint.log")),
            [
                "Account Lint 2-9 | src/lib.rs:2 | unused variable: `unused` | fix: if this is intentional, prefix \
                 it with an underscore: `_unused`",
                "Account Lint 11-24 | src/lib.rs:3 | unneeded `return` statement | fix: remove `return`: \
                 `prices.iter().sum()`",
                "Account Lint 26-39 | src/lib.rs:1 | writing `&Vec` instead of `&[_]` involves a new object where a \
                 slice will do | fix: change this to: `pub fn total(prices: &[u32]) -> u32 {`",
                "Symptom Unknown 41-41 | could not compile `shop` (lib) due to 3 previous errors",
                "Account Lint 42-49 | /builds/shop/src/lib.rs:2 | Diff in formatting"
            ]
        );
    }

    #[test]
    fn warnings_and_other_tools_errors_are_not_read() {
        assert_eq!(told(include_str!("../../tests/logs/cargo-green.log")), [""; 0]);
        assert_eq!(told("error: pathspec 'main' did not match\n"), [""; 0]);
    }
}
