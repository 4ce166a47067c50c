//! Terraform, and OpenTofu, which prints the same.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::{
    Diagnosis, Tool,
    text::{bare, begins, holds, is_blank, join},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool { triggers: &["Error: ", "--- old/", ".tf"], read };

/// Text is wrapped at 78 columns, so a sentence that ends well short of that ends its paragraph.
const SHORT_LINE: usize = 60;
/// A CI system may print a step's settings between its command and its output.
const MAX_LINES_FROM_COMMAND: usize = 30;

/// Errors about no part of the configuration in particular.
const PLACELESS: &str = "Failed to query available provider|Failed to install provider|Inconsistent dependency lock|\
    Error acquiring the state lock|Backend initialization required|Backend configuration changed|Saved plan is stale|\
    Failed to get existing workspaces|No configuration files|Required plugins are not installed|Cycle: |\
    Failed to load plugin schemas|Incompatible provider version|Failed to resolve provider|Failed to load state";

fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if let Some(summary) = text.strip_prefix("│ Error: ") {
        boxed(line, summary)
    } else if let Some(summary) = text.strip_prefix("Error: ") {
        plain(line, summary)
    } else if let Some(file) = text.strip_prefix("--- old/") {
        diff(line, file)
    } else {
        listed(line)
    }
}

fn boxed(head: Line, summary: &str) -> Option<Diagnosis> {
    let body: Vec<_> = head.after().take_while(|line| line.text().starts_with('│')).collect();
    let top = head.previous().filter(|line| line.text() == "╷");
    let bottom = body.last().unwrap_or(&head).next().filter(|line| line.text() == "╵");
    top.or(bottom)?;
    let texts = body.iter().map(|line| line.text().strip_prefix("│ ").unwrap_or_default());
    Some(error(head, summary, &texts.collect::<Vec<_>>()).through(top).through(bottom.or(body.last().copied())))
}

/// Without the box, only a place or a known summary tells this from any program's "Error:".
fn plain(head: Line, summary: &str) -> Option<Diagnosis> {
    let gap = head.after().take(4).find(|line| is_blank(*line))?;
    let placed = gap.after().take(2).any(|line| place(line.text()).is_some());
    if !placed && !begins(summary, PLACELESS) {
        return None;
    }
    let mut body: Vec<Line> = Vec::new();
    let mut explained = false;
    for line in head.after().take_while(|line| !begins(line.text(), "Error: |Warning: |##[")) {
        let (text, earlier) = (line.text(), body.last().map_or("", |line| line.text()));
        let is_prose = !text.is_empty() && !text.starts_with(' ') && line.index > gap.index;
        let has_ended = earlier.is_empty() || (earlier.ends_with('.') && earlier.len() < SHORT_LINE);
        // Nothing marks the end, so later paragraphs count only if they are advice.
        if is_prose && explained && has_ended && !begins(text, "To |Please |Did you |Terraform |OpenTofu ") {
            break;
        }
        explained |= is_prose;
        body.push(line);
    }
    let texts: Vec<_> = body.iter().map(|line| line.text()).collect();
    Some(error(head, summary, &texts).through(body.iter().copied().rfind(|line| !is_blank(*line))))
}

fn place(text: &str) -> Option<(&str, &str)> {
    let parts = regex!("^(.+?) line ([0-9]+)[,:]").captures(text.strip_prefix("  on ")?)?;
    Some((parts.get(1)?.as_str(), parts.get(2)?.as_str()))
}

fn error(head: Line, summary: &str, body: &[&str]) -> Diagnosis {
    let detail = body.iter().copied().skip_while(|text| text.is_empty() || text.starts_with(' '));
    let detail = join(detail.take_while(|text| !text.is_empty()));
    let message = if detail.is_empty() { summary.to_owned() } else { format!("{summary}: {detail}") };
    let mut found = Diagnosis::new(head, cause(summary), &message);
    // The command is on a line of its own, where it is not taken for advice.
    let command = body.iter().zip(body.iter().skip(1)).find(|(lead, _)| lead.ends_with("run:"));
    found.fix = command.map(|(_, command)| command.trim()).filter(|command| !command.is_empty()).map(str::to_owned);
    match body.iter().find_map(|text| place(text)) {
        Some((file, line)) => found.at(file, line),
        None => found,
    }
}

fn cause(summary: &str) -> Cause {
    let fetching = "available provider|install provider|resolve provider|dependency lock|download module|\
        provider version|module version|plugins are not installed";
    if holds(summary, fetching) { Cause::Dependency } else { Cause::Config }
}

fn is_file(line: Line) -> bool {
    let text = line.text();
    !text.contains(' ') && [".tf", ".tfvars"].iter().any(|end| text.ends_with(end))
}

fn unformatted(line: Line, file: &str, number: &str) -> Diagnosis {
    Diagnosis::new(line, Cause::Lint, "fmt would change this file").at(file, number)
}

fn diff(head: Line, file: &str) -> Option<Diagnosis> {
    let name = head.previous().filter(|line| is_file(*line) && line.text() == file)?;
    let hunks = head.after().take_while(|line| is_blank(*line) || line.text().starts_with([' ', '+', '-', '@', '\\']));
    let start = head.after().nth(1).filter(|line| line.text().starts_with("@@ -"))?;
    let first: usize = start.text().split(['-', ',', ' ']).nth(2)?.parse().ok()?;
    let changed = start.after().find(|line| line.text().starts_with(['-', '+']))?;
    let number = first.saturating_add(changed.index - start.index - 1).to_string();
    Some(unformatted(changed, file, &number).through(Some(name)).through(hunks.filter(|line| !is_blank(*line)).last()))
}

/// Without `-diff`, only the command shows what a bare list of files means.
fn listed(head: Line) -> Option<Diagnosis> {
    if !is_file(head) || head.next().is_some_and(|line| line.text().starts_with("--- old/")) {
        return None;
    }
    let mut earlier = head.before().take(MAX_LINES_FROM_COMMAND).map(bare);
    let command = earlier.find(|text| begins(text, "+ |$ |##[group]Run ") || holds(text, "terraform fmt|tofu fmt"))?;
    let last = head.after().take_while(|line| is_file(*line)).last();
    (command.contains(" fmt") && command.contains("-check")).then(|| unformatted(head, head.text(), "").through(last))
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn boxed_errors() {
        assert_eq!(
            told(include_str!("../../tests/logs/terraform.log")),
            [
                "Account Config 1-8 | main.tf:2 | Unsupported argument: An argument named \"inptu\" is not expected \
                 here. Did you mean \"input\"?",
                "Account Config 9-17 | main.tf:5 | Reference to undeclared input variable: An input variable with \
                 the name \"region\" has not been declared. This variable can be declared with a variable \
                 \"region\" {} block.",
                "Account Config 21-30 | main.tf:7 | Resource precondition failed: The size must be positive.",
                "Account Dependency 34-42 | Failed to query available provider packages: Could not retrieve the \
                 list of available versions for provider registry.example/shop/absent: provider \
                 registry.example/shop/absent was not found in any of the search locations"
            ]
        );
    }

    #[test]
    fn errors_without_colour() {
        assert_eq!(
            told(include_str!("../../tests/logs/terraform-plain.log")),
            [
                "Account Config 2-7 | main.tf:2 | Unsupported argument: An argument named \"inptu\" is not expected \
                 here. Did you mean \"input\"?",
                "Account Config 9-15 | main.tf:5 | Reference to undeclared input variable: An input variable with \
                 the name \"region\" has not been declared. This variable can be declared with a variable \
                 \"region\" {} block.",
                "Account Config 20-27 | main.tf:7 | Resource precondition failed: The size must be positive.",
                "Account Dependency 32-38 | Failed to query available provider packages: Could not retrieve the \
                 list of available versions for provider registry.example/shop/absent: provider \
                 registry.example/shop/absent was not found in any of the search locations",
                "Account Dependency 40-48 | Inconsistent dependency lock file: The following dependency selections \
                 recorded in the lock file are inconsistent with the current configuration: - provider \
                 registry.example/shop/absent: required by this configuration but no version is selected | fix: \
                 terraform init"
            ]
        );
    }

    #[test]
    fn a_diff_of_formatting() {
        assert_eq!(
            told(include_str!("../../tests/logs/terraform-fmt.log")),
            ["Account Lint 1-12 | main.tf:7 | fmt would change this file"]
        );
    }

    #[test]
    fn warnings_are_no_failures() {
        assert_eq!(told(include_str!("../../tests/logs/terraform-green.log")), [""; 0]);
    }

    #[test]
    fn a_list_of_files_counts_only_after_a_check() {
        let log = "
+ terraform fmt -check -recursive
main.tf
network/vpc.tf
+ ls
main.tf
";
        assert_eq!(told(log), ["Account Lint 3-4 | main.tf | fmt would change this file"]);
    }
}
