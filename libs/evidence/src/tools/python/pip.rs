//! pip.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use crate::{
    line::Line,
    tools::{
        Diagnosis, Role,
        text::{bare, begins, block, holds, indent, join, section},
    },
};

const SUBPROCESS: &str = "error: subprocess-exited-with-error";

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    if bare(line) == SUBPROCESS {
        return build(line);
    }
    let message = bare(line).strip_prefix("ERROR: ")?;
    let found = Diagnosis::new(line, Cause::Dependency, message);
    if message.starts_with("Could not find a version that satisfies") {
        Some(unavailable(line, message))
    } else if message.starts_with("Cannot install ") && message.contains("conflicting dependencies") {
        Some(conflict(line, message))
    } else if begins(message, "No matching distribution|THESE PACKAGES DO NOT MATCH THE HASHES")
        || holds(message, "requires a different Python|is not a supported wheel")
    {
        Some(found)
    } else if begins(message, "Could not open requirements file|Invalid requirement: ") {
        Some(Diagnosis { cause: Cause::Config, ..found })
    } else {
        begins(message, "Failed building wheel|Could not build wheels|Failed to build |ResolutionImpossible")
            .then(|| found.being(Role::Symptom))
    }
}

fn unavailable(head: Line, message: &str) -> Diagnosis {
    // The list of versions grows with every release.
    let message = message.split(" (from versions: ").next().unwrap_or(message);
    let last = head.next().filter(|line| bare(*line).starts_with("ERROR: No matching distribution"));
    // pip says the same of an index that it could not reach.
    match head.before().take(3).find(|line| line.text().contains("after connection broken by")) {
        Some(retry) => Diagnosis::new(head, Cause::Network, &join([message, bare(retry)])).through(Some(retry)),
        None => Diagnosis::new(head, Cause::Dependency, message),
    }
    .through(last)
}

fn conflict(head: Line, message: &str) -> Diagnosis {
    let mut near = head.after().take(60);
    let last = near.clone().find(|line| bare(*line).starts_with("ERROR: ResolutionImpossible"));
    let label = near.find(|line| bare(*line) == "The conflict is caused by:");
    let reasons = label.map(|label| block(label, |line| indent(line) > indent(label))).unwrap_or_default();
    let message = join([message].into_iter().chain(reasons.iter().map(|line| bare(*line))));
    let fix = near.find_map(|line| bare(line).strip_prefix("1. ")).map(str::to_owned);
    Diagnosis { fix, ..Diagnosis::new(head, Cause::Dependency, &message) }.through(last)
}

/// A package's build, whose output pip quotes.
fn build(head: Line) -> Option<Diagnosis> {
    let title = head.after().take(2).find_map(|line| bare(line).strip_prefix("× "))?;
    let opening = head.after().take(5).find(|line| line.text().ends_with(" lines of output]"));
    let Some(opening) = opening else {
        return Some(Diagnosis::new(head, Cause::Dependency, title).being(Role::Symptom));
    };
    let output = section(opening, |line| indent(line) <= indent(opening) && !line.text().is_empty());
    let said = output.iter().copied().filter(|line| !begins(bare(*line), "[end of output]|note: |hint: "));
    let error = regex!(r"^(?:ERROR|error|Error|[A-Za-z.]*(?:Error|Exception)): .* ");
    let key = (said.clone().find(|line| holds(line.text(), ": fatal error: |: error: ")))
        .or_else(|| said.clone().rfind(|line| error.is_match(bare(*line))))
        .or_else(|| said.clone().next_back())
        .unwrap_or(head);
    let found = Diagnosis::new(key, Cause::Dependency, &join([title, bare(key)]));
    let found = found.through(Some(head)).through(output.last().copied());
    // Older versions go on to install a package without its wheel.
    let mut later = output.last().unwrap_or(&head).after().map(bare).take_while(|text| *text != SUBPROCESS);
    let falls_back = title.contains("bdist_wheel") && later.any(|text| text.starts_with("Running setup.py install"));
    Some(if falls_back { found.being(Role::Symptom) } else { found })
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn versions_conflicts_and_builds() {
        assert_eq!(
            told(include_str!("../../../tests/logs/pip.log")),
            [
                "Account Dependency 1-2 | Could not find a version that satisfies the requirement shop-tax==9",
                "Account Dependency 7-17 | Cannot install shop-a==1.0 and shop-b==1.0 because these package \
                 versions have conflicting dependencies. shop-a 1.0 depends on shop-tax<2 shop-b 1.0 depends on \
                 shop-tax>=2 | fix: loosen the range of package versions you've specified",
                "Account Dependency 21-32 | python setup.py egg_info did not run successfully. RuntimeError: libtax \
                 is too old",
                "Account Config 42-42 | Could not open requirements file: [Errno 2] No such file or directory: \
                 'absent.txt'"
            ]
        );
    }

    #[test]
    fn an_index_out_of_reach_is_no_missing_package() {
        let log = "WARNING: Retrying after connection broken by 'ProxyError': /simple/tax/\n\
                   ERROR: Could not find a version that satisfies the requirement tax (from versions: none)\n";
        assert_eq!(
            told(log),
            ["Account Network 1-2 | Could not find a version that satisfies the requirement tax WARNING: \
                 Retrying after connection broken by 'ProxyError': /simple/tax/"]
        );
    }

    #[test]
    fn a_conflict_among_installed_packages_is_only_a_notice() {
        assert_eq!(told("ERROR: pip's dependency resolver does not currently take into account all\n"), [""; 0]);
    }
}
