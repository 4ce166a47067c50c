//! MSBuild with the compilers under it, NuGet, and `dotnet test`.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::{
    Diagnosis, Role, Tool,
    text::{bare, begins, holds, indent, is_blank, join},
};
use crate::line::Line;

pub(super) const TOOL: Tool =
    Tool { triggers: &["): error ", " : error ", "Build FAILED.", "Error Message:", "[xUnit.net "], read };

fn read(line: Line) -> Option<Diagnosis> {
    match bare(line) {
        "Build FAILED." => summary(line),
        "Error Message:" => test(line),
        text if text.starts_with("[xUnit.net ") => {
            let name = text.strip_suffix(" [FAIL]")?.split_once(']')?.1;
            Some(Diagnosis::new(line, Cause::Test, "[FAIL]").of_test(name).being(Role::Mention))
        }
        _ => error(line),
    }
}

/// It lists every error again, which this report hides.
fn summary(head: Line) -> Option<Diagnosis> {
    let mut rest = head.after().take_while(|line| bare(*line) != "Build FAILED.");
    let totals = rest.find(|line| line.text().ends_with(" Error(s)"));
    Some(Diagnosis::new(head, Cause::Unknown, bare(head)).through(totals).being(Role::Symptom))
}

struct Error<'a> {
    origin: &'a str,
    line: &'a str,
    code: &'a str,
    message: &'a str,
    project: Option<&'a str>,
}

/// `origin(line,column): error CODE: message [project]`
fn parse(line: Line<'_>) -> Option<Error<'_>> {
    let (place, rest) = bare(line).split_once(": error ")?;
    let (code, message) = rest.split_once(": ")?;
    // MSVC's codes have one letter, and are another reader's.
    if !regex!("^(?:[A-Za-z]{2,}[0-9]+|[A-Z]{6,}|)$").is_match(code) {
        return None;
    }
    // A parallel build numbers its projects.
    let place = place.split_once('>').map_or(place, |(_, place)| place).trim_end();
    let (origin, numbers) = place.strip_suffix(')').and_then(|place| place.rsplit_once('(')).unwrap_or((place, ""));
    let project = message.strip_suffix(']').and_then(|text| text.rsplit_once(" ["));
    let project = project.filter(|(_, project)| holds(project, "proj|.sln"));
    Some(Error {
        origin,
        line: numbers.split([',', '-']).next()?,
        code,
        message: project.map_or(message, |(message, _)| message),
        project: project.and_then(|(_, project)| project.split("::").next()),
    })
}

fn error(head: Line) -> Option<Diagnosis> {
    let error = parse(head)?;
    // Each line of a long message has the whole heading.
    let goes_on = |next: &Error| {
        (next.origin, next.line, next.code) == (error.origin, error.line, error.code)
            && (next.message.starts_with(' ') || next.code.is_empty())
    };
    let more: Vec<_> = head.after().map_while(|line| Some((line, parse(line).filter(goes_on)?))).collect();
    let label = if error.code.is_empty() { String::new() } else { format!("{}:", error.code) };
    let message = join([&label, error.message].into_iter().chain(more.iter().map(|(_, next)| next.message)));
    let found = Diagnosis::new(head, cause(error.code), &message).through(more.last().map(|(line, _)| *line));
    // These say that a command failed, which has said why.
    let found =
        if matches!(error.code, "MSB3073" | "MSB4181" | "MSB6006") { found.being(Role::Symptom) } else { found };
    let in_sdk = error.origin.ends_with(".targets") && holds(error.origin, "sdk|Sdk|MSBuild|nuget");
    Some(match error.project {
        _ if error.origin.contains('.') && !in_sdk => found.at(error.origin, error.line),
        Some(project) => found.at(project, ""),
        None => found,
    })
}

fn cause(code: &str) -> Cause {
    match code.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "NU" => Cause::Dependency,
        "MSB" | "NETSDK" => Cause::Config,
        "CA" | "IDE" | "SA" | "RCS" | "xUnit" | "WHITESPACE" | "IMPORTS" | "CHARSET" | "ENDOFLINE" | "FINALNEWLINE" => {
            Cause::Lint
        }
        "" => Cause::Unknown,
        _ => Cause::Code,
    }
}

fn test(label: Line) -> Option<Diagnosis> {
    let head = label.previous()?;
    let title = bare(head).strip_prefix("Failed ").or_else(|| bare(head).strip_prefix("X "))?;
    let name = title.strip_suffix("s]").and_then(|title| title.rsplit_once(" [")).map_or(title, |(name, _)| name);
    const NEXT: &str = "Failed |Failed!|Passed |Skipped |X |Standard Output|Test Run |Total tests|Results File";
    let body: Vec<_> = label.after().take_while(|line| !begins(bare(*line), NEXT)).collect();
    let trace = body.iter().position(|line| bare(*line) == "Stack Trace:");
    let end = trace.or_else(|| body.iter().position(|line| is_blank(*line))).unwrap_or(body.len());
    let (said, rest) = body.split_at_checked(end)?;
    let is_frame = |line: &&Line| begins(bare(**line), "at |---|1) ") || (indent(**line) > 0 && !is_blank(**line));
    let frames: Vec<_> = rest.iter().skip(1).take_while(is_frame).copied().filter(|_| trace.is_some()).collect();

    let message = join(said.iter().map(|line| bare(*line)).filter(|text| !begins(text, "↓|↑|---")));
    let found = Diagnosis::new(*said.first()?, Cause::Test, &message).of_test(name).through(Some(head));
    let found = found.through(frames.last().or(said.last()).copied());
    let places = frames.iter().filter(|line| !begins(bare(**line), "at Xunit.|at NUnit.|at System.|at Microsoft."));
    let mut places = places.filter_map(|line| line.text().split_once(") in ")?.1.rsplit_once(":line "));
    Some(match places.next() {
        Some((file, line)) => found.at(file, line),
        None => found,
    })
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn errors_are_told_once() {
        assert_eq!(
            told(include_str!("../../tests/logs/dotnet.log")),
            [
                "Account Code 3-3 | /build/shop/Cart.cs:2 | CS0029: Cannot implicitly convert type 'string' to 'int'",
                "Account Code 5-5 | /build/shop/Cart.cs:3 | CS0103: The name 'rate' does not exist in the current \
                 context",
                "Symptom Unknown 7-13 | Build FAILED."
            ]
        );
    }

    #[test]
    fn packages_and_projects() {
        assert_eq!(
            told(include_str!("../../tests/logs/dotnet-restore.log")),
            [
                "Account Dependency 2-2 | /build/shop/Shop.csproj | NU1101: Unable to find package Shop.Absent. No \
                 packages exist with this id in source(s): feed",
                "Symptom Unknown 5-9 | Build FAILED.",
                "Account Config 13-13 | /build/shop/Shop.csproj | NETSDK1045: The current .NET SDK does not support \
                 targeting .NET 99.0. Either target .NET 10.0 or lower, or use a version of the .NET SDK that \
                 supports .NET 99.0. Download the .NET SDK from https://aka.ms/dotnet/download",
                "Symptom Unknown 15-19 | Build FAILED.",
                "Account Config 22-22 | MSB1009: Project file does not exist."
            ]
        );
    }

    #[test]
    fn warnings_are_no_failures() {
        assert_eq!(told(include_str!("../../tests/logs/dotnet-green.log")), [""; 0]);
    }

    #[test]
    fn a_long_message_is_one_error() {
        let log = "
  1>/build/Shop.csproj : error NU1102: Unable to find package Tax with version (>= 9.0.0) [/build/Shop.sln]
  1>/build/Shop.csproj : error NU1102:   - Found 3 version(s) in feed [/build/Shop.sln]
/build/Cart.cs(4,1): error WHITESPACE: Fix whitespace formatting. [/build/Shop.csproj]
";
        assert_eq!(
            told(log),
            [
                "Account Dependency 2-3 | /build/Shop.csproj | NU1102: Unable to find package Tax with version (>= \
                 9.0.0) - Found 3 version(s) in feed",
                "Account Lint 4-4 | /build/Cart.cs:4 | WHITESPACE: Fix whitespace formatting."
            ]
        );
    }

    #[test]
    fn failed_tests() {
        let log = "
[xUnit.net 00:00:00.31]     Shop.CartTests.AddsTax [FAIL]
  Failed Shop.CartTests.AddsTax [4 ms]
  Error Message:
   Assert.Equal() Failure: Values differ
Expected: 12
Actual:   10
  Stack Trace:
     at Xunit.Assert.Equal[T](T expected, T actual) in /_/src/EqualityAsserts.cs:line 40
   at Shop.CartTests.AddsTax() in /build/shop/CartTests.cs:line 9
  Skipped Shop.CartTests.Ships [1 ms]
  Failed Counts(2) [< 1 ms]
  Error Message:
   Test timed out

Failed!  - Failed:     2, Passed:     0, Skipped:     1, Total:     3, Duration: 9 ms - Shop.dll (net8.0)
";
        assert_eq!(
            told(log),
            [
                "Mention Test 2-2 | Shop.CartTests.AddsTax | [FAIL]",
                "Account Test 3-10 | Shop.CartTests.AddsTax | /build/shop/CartTests.cs:9 | Assert.Equal() Failure: \
                 Values differ Expected: 12 Actual: 10",
                "Account Test 12-14 | Counts(2) | Test timed out"
            ]
        );
    }
}
