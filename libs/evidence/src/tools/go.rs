//! The Go compiler, modules, vet, Staticcheck and golangci-lint.

mod crash;
mod json;
mod test;

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::{
    Diagnosis, Role, Tool, leading_place,
    text::{bare, begins, holds, is_number, join},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    triggers: &[
        ".go:",
        "go: ",
        " FAIL: ",
        "FAIL\t",
        "panic: ",
        "fatal error: ",
        "WARNING: DATA RACE",
        ": checksum mismatch",
        json::FAIL,
    ],
    read: |line| if line.text().starts_with("{\"") { json::read(line) } else { read(line) },
};

const MISSING: &str = "no required module provides|missing go.sum entry|cannot find package|cannot find module|\
    updates to go.mod needed|updates to go.sum needed|inconsistent vendoring|unknown revision|invalid version|\
    no matching versions|: reading |: checksum mismatch|unrecognized import path|but does not contain package|\
    module declares its path|ambiguous import|module lookup disabled|: Get \"|is not in std|is not in GOROOT";
const SETTINGS: &str = "errors parsing go.mod|go.mod file not found|cannot find main module|requires go >= |\
    go.mod file indicates go ";

fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if text.starts_with("FAIL\t") {
        Some(Diagnosis::new(line, Cause::Unknown, &join([text])).being(Role::Symptom))
    } else if begins(text, "go: |verifying ") {
        module(line)
    } else {
        test::read(line).or_else(|| crash::read(line)).or_else(|| error(line))
    }
}

/// The lines that go on with a message.
fn continued(head: Line) -> Vec<Line> {
    head.after().take_while(|line| line.text().starts_with('\t')).collect()
}

/// The command that follows `to add it:` and its like.
fn advised(found: Diagnosis, more: &[Line]) -> Diagnosis {
    let fix = more.iter().map(|line| bare(*line)).find(|text| text.starts_with("go ")).map(str::to_owned);
    Diagnosis { fix, ..found }.through(more.last().copied())
}

fn module(head: Line) -> Option<Diagnosis> {
    if begins(head.text(), "go: downloading |go: finding |go: found |go: warning|go: added |go: upgraded ") {
        return None;
    }
    let mut more = continued(head);
    if head.text().ends_with("errors parsing go.mod:") {
        more.extend(head.next().filter(|_| more.is_empty()));
    }
    let title = head.text().trim_start_matches("go: ");
    let message = join([title].into_iter().chain(more.iter().map(|line| bare(*line))));
    let cause = if holds(&message, SETTINGS) { Cause::Config } else { Cause::Dependency };
    (cause == Cause::Config || holds(&message, MISSING)).then(|| advised(Diagnosis::new(head, cause, &message), &more))
}

/// `cart.go:7:36: undefined: tax`. A program's own log has no column.
fn error(head: Line) -> Option<Diagnosis> {
    let (file, number, rest) = leading_place(head.text().trim_start_matches("vet: "))?;
    let rest = rest.strip_prefix(':').filter(|_| file.ends_with(".go"))?;
    let after_column = rest.split_once(": ").filter(|(column, _)| is_number(column)).map(|(_, message)| message);
    let message = after_column.unwrap_or(rest).trim_start();
    let is_linted = regex!(r" \([a-zA-Z][a-zA-Z0-9_]+\)$").is_match(message) && is_linter(head, message);
    const NOTICES: &str = "warning: |note: |can inline |inlining call |leaking param|moved to heap";
    if (after_column.is_none() && !is_linted) || begins(message, NOTICES) {
        return None;
    }
    let more = continued(head);
    if holds(message, ": Get \"|: reading ") {
        // A download failed, which is said again at every import of the module.
        return Some(Diagnosis::new(head, Cause::Dependency, message).through(more.last().copied()));
    }
    let cause = if holds(message, MISSING) {
        Cause::Dependency
    } else if (is_linted && !message.ends_with("(typecheck)")) || is_vetted(head) {
        Cause::Lint
    } else {
        Cause::Code
    };
    // A linter's further lines quote the source.
    let said = more.iter().filter(|_| !is_linted).map(|line| bare(*line));
    Some(advised(Diagnosis::new(head, cause, &join([message].into_iter().chain(said))), &more).at(file, number))
}

/// The compiler ends messages with a word in brackets too, but does not quote the source.
fn is_linter(head: Line, message: &str) -> bool {
    head.after().take(2).any(|line| bare(line) == "^")
        || regex!(r"\((?:SA|ST|S|U|QF)[0-9]{4}\)$").is_match(message)
        || holds(
            message,
            "(gofmt)|(gofumpt)|(goimports)|(gci)|(lll)|(errcheck)|(govet)|(staticcheck)|(unused)|(revive)",
        )
}

/// vet names the package in square brackets.
fn is_vetted(head: Line) -> bool {
    let heading = head.before().take(40).find(|line| leading_place(line.text()).is_none());
    heading.is_some_and(|line| line.text().starts_with("# [")) && !head.text().starts_with("vet: ")
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn the_compiler_vet_and_linters() {
        assert_eq!(
            told(include_str!("../../tests/logs/go-build.log")),
            [
                "Account Code 2-2 | bad/bad.go:3 | imported and not used: \"os\"",
                "Account Code 3-5 | bad/bad.go:7 | not enough arguments in call to rate have () want (int)",
                "Account Code 6-6 | bad/bad.go:7 | undefined: tax",
                "Account Code 8-8 | vet/vet.go:9 | fmt.Printf format %d has arg \"x\" of wrong type string",
                "Account Dependency 9-10 | miss/miss.go:3 | no required module provides package example.com/tax; to \
                 add it: go get example.com/tax | fix: go get example.com/tax",
                "Account Lint 11-13 | vet/vet.go:10 | Error return value of `os.Chdir` is not checked (errcheck)",
                "Account Lint 14-16 | vet/vet.go:9 | printf: fmt.Printf format %d has arg \"x\" of wrong type \
                 string (govet)"
            ]
        );
    }

    #[test]
    fn modules() {
        assert_eq!(
            told(include_str!("../../tests/logs/go-modules.log")),
            [
                "Account Dependency 1-2 | updates to go.mod needed; to update it: go mod tidy | fix: go mod tidy",
                "Account Dependency 3-4 | miss/miss.go:3 | missing go.sum entry for module providing package \
                 example.com/tax (imported by example.com/shop/miss); to add: go get example.com/shop/miss | fix: go \
                 get example.com/shop/miss",
                "Account Dependency 5-5 | module lookup disabled by GOPROXY=off",
                "Account Config 6-7 | errors parsing go.mod: /builds/shop/go.mod:4: unknown directive: requires"
            ]
        );
    }

    #[test]
    fn a_failed_download_and_staticcheck() {
        let log = "cart.go:3:8: example.com/tax@v1.0.0: Get \"https://example.com/tax.zip\": EOF\n\
                   cart.go:9:6: func rate is unused (U1000)\n";
        assert_eq!(
            told(log),
            [
                "Account Dependency 1-1 | example.com/tax@v1.0.0: Get \"https://example.com/tax.zip\": EOF",
                "Account Lint 2-2 | cart.go:9 | func rate is unused (U1000)"
            ]
        );
    }

    #[test]
    fn what_passing_tests_log_is_no_failure() {
        assert_eq!(told(include_str!("../../tests/logs/go-green.log")), [""; 0]);
        assert_eq!(told("go: downloading example.com/tax v1.0.0\nmain.go:9: cart: 2 items (cached)\n"), [""; 0]);
    }
}
