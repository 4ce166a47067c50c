//! make, ninja and CMake.

use forgeyard_domain::recommendation::Cause;

use crate::{
    line::Line,
    tools::{
        Diagnosis, Role,
        text::{bare, begins, block, holds, indent, is_number, join},
    },
};

pub(super) fn read(line: Line) -> Option<Diagnosis> {
    let text = line.text();
    if let Some(rest) = text.strip_prefix("CMake Error") {
        cmake(line, rest)
    } else if let Some(message) = text.strip_prefix("ninja: error: ") {
        Some(Diagnosis::new(line, Cause::Config, message))
    } else if text.starts_with("ninja: build stopped") || is_failed_target(line) {
        Some(Diagnosis::new(line, Cause::Unknown, text).being(Role::Symptom))
    } else {
        make(line)
    }
}

/// Many things print `FAILED: `, but ninja does so under its count of targets.
fn is_failed_target(line: Line) -> bool {
    let count = line.previous().and_then(|above| above.text().strip_prefix('[')?.split_once('/'));
    line.text().starts_with("FAILED: ") && count.is_some_and(|(done, _)| is_number(done))
}

fn make(line: Line) -> Option<Diagnosis> {
    let (origin, said) = line.text().split_once(": *** ").filter(|(origin, _)| !origin.contains(' '))?;
    let place = origin.rsplit_once(':').filter(|(_, number)| is_number(number));
    if let Some(message) = said.strip_suffix(".  Stop.").or(said.starts_with("No rule to make").then_some(said)) {
        let found = Diagnosis::new(line, Cause::Config, message);
        return Some(match place {
            Some((file, number)) => found.at(file, number),
            None => found,
        });
    }
    let found = origin.contains("make").then(|| Diagnosis::new(line, Cause::Unknown, said).being(Role::Symptom))?;
    // `[Makefile:2: cart.o] Error 1`
    let recipe = said.strip_prefix('[').and_then(|rest| rest.split_once(": ")?.0.rsplit_once(':'));
    Some(match recipe.filter(|(file, _)| !file.contains("CMakeFiles/")) {
        Some((file, number)) => found.at(file, number),
        None => found,
    })
}

fn cmake(head: Line, rest: &str) -> Option<Diagnosis> {
    let body = block(head, |line| indent(line) >= 2 || line.text().starts_with("Call Stack"));
    let stack = body.iter().position(|line| line.text().starts_with("Call Stack")).unwrap_or(body.len());
    let (said, calls) = body.split_at(stack);
    // The first paragraph, and what a colon at its end leads to.
    let paragraphs = said.chunk_by(|line, next| line.index + 1 == next.index || line.text().ends_with(':'));
    let first = paragraphs.clone().next().unwrap_or_default().iter().map(|line| bare(*line));
    let message = join(rest.strip_prefix(": ").into_iter().chain(first));
    let is_missing = rest.contains("(find_package)") || holds(&message, "Could NOT find|required package");
    let mut advice = paragraphs.skip(1).filter(|lines| begins(bare(lines[0]), "Add the |Please |Try |Set "));
    let fix = advice.next().map(|lines| join(lines.iter().map(|line| bare(*line))));
    let fix = fix.and_then(|fix| fix.split_inclusive(". ").next().map(|first| first.trim_end().to_owned()));
    let found = Diagnosis::new(head, if is_missing { Cause::Dependency } else { Cause::Config }, &message);
    let found = Diagnosis { fix, ..found }.through(body.last().copied());
    let origin = rest.trim_start_matches(" (dev)").strip_prefix(" at ");
    let places = origin.into_iter().chain(calls.iter().map(|line| bare(*line)));
    let mut places = places.filter_map(|text| text.split(" (").next()?.trim_end_matches(':').rsplit_once(':'));
    (!message.is_empty()).then(|| match places.find(|(file, _)| !file.contains("/Modules/")) {
        Some((file, number)) => found.at(file, number),
        None => found,
    })
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn cmake_and_ninja() {
        assert_eq!(
            told(include_str!("../../../tests/logs/cmake.log")),
            [
                "Account Dependency 1-14 | CMakeLists.txt:3 | By not providing \"FindTax.cmake\" in \
                 CMAKE_MODULE_PATH this project has asked CMake to find a package configuration file provided by \
                 \"Tax\", but CMake did not find one. | fix: Add the installation prefix of \"Tax\" to \
                 CMAKE_PREFIX_PATH or set \"Tax_DIR\" to a directory containing one of the above files.",
                "Account Config 21-24 | CMakeLists.txt:3 | Cannot find source file: absent.c",
                "Account Config 27-28 | CMakeLists.txt:3 | No SOURCES given to target: cart",
                "Symptom Unknown 34-34 | FAILED: CMakeFiles/cart.dir/cart.c.o",
                "Account Code 37-41 | /builds/shop/cart.c:4 | ‘cout’ undeclared (first use in this function); did \
                 you mean ‘count’? | fix: did you mean ‘count’?",
                "Symptom Unknown 42-42 | ninja: build stopped: subcommand failed."
            ]
        );
    }

    #[test]
    fn a_makefile_that_does_not_parse() {
        assert_eq!(
            told("Makefile:2: *** missing separator.  Stop.\n"),
            ["Account Config 1-1 | Makefile:2 | missing separator"]
        );
    }
}
