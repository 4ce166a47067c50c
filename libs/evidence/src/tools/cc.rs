//! C and C++ compilers and linkers.

mod ctest;
mod make;
mod sanitizer;

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::{
    Diagnosis, Role, Tool, leading_place,
    text::{bare, begins, holds, is_number, join},
};
use crate::line::Line;

pub(super) const TOOL: Tool = Tool {
    triggers: &[
        ": error: ",
        "fatal error",
        "): error C",
        "undefined reference to ",
        "multiple definition of ",
        "Undefined symbols for ",
        "ld: ",
        ": *** ",
        "FAILED: ",
        "ninja: ",
        "CMake Error",
        "***Failed",
        "***Exception",
        "***Timeout",
        "***Not Run",
        "The following tests FAILED:",
        "Sanitizer: ",
        ": runtime error: ",
    ],
    read: |line| {
        compiler(line)
            .or_else(|| msvc(line))
            .or_else(|| linker(line))
            .or_else(|| make::read(line))
            .or_else(|| ctest::read(line))
            .or_else(|| sanitizer::read(line))
    },
};

/// How many lines of notes, and of the includes and instantiations before an error, belong to its report.
const MAX_CONTEXT_LINES: usize = 20;

fn is_own(file: &str) -> bool {
    !begins(file, "/usr/include/|/usr/local/include/|/usr/lib|/Library/|/Applications/")
        && !holds(file, "/include/c++/|/libsanitizer/|/compiler-rt/|/sysdeps/|/csu/|/_deps/")
}

fn is_source(file: &str) -> bool {
    let extension = file.rsplit('.').next().unwrap_or_default();
    ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "m", "mm", "cu", "S"].contains(&extension)
}

fn compiler(head: Line) -> Option<Diagnosis> {
    let (file, number, rest) = leading_place(head.text())?;
    let (column, said) = rest.split_once(": ")?;
    let message = said.strip_prefix("error: ").or_else(|| said.strip_prefix("fatal error: "))?;
    // A program's own log has no column, and `configure` learns from errors in its `conftest`.
    if !(is_source(file) || column.strip_prefix(':').is_some_and(is_number)) || file.starts_with("conftest.") {
        return None;
    }
    let is_detail = |line: &Line| {
        line.text().starts_with([' ', '\t', '^'])
            || line.text().contains(": note: ")
            || (line.next().is_some_and(|next| bare(next).starts_with(['^', '~'])) && !line.text().contains("error: "))
    };
    let notes = head.after().take(MAX_CONTEXT_LINES).take_while(is_detail);
    let cause = if message.contains("[-Werror") { Cause::Lint } else { Cause::Code };
    let fix = message.split_once("; ").map(|(_, advice)| advice).filter(|advice| advice.starts_with("did you mean"));
    let fix = fix.or_else(|| notes.clone().find_map(advice));
    let found = Diagnosis { fix: fix.map(str::to_owned), ..Diagnosis::new(head, cause, message) };
    // An error in a template is the fault of the code that used it.
    let uses = |line: &Line| holds(line.text(), "required from|in instantiation of|in expansion of|expanded from");
    let context = head.before().take(MAX_CONTEXT_LINES).take_while(|line| !line.text().contains("error: "));
    let user = context.chain(notes.clone()).filter(|_| !is_own(file)).filter(uses).find_map(|line| {
        leading_place(line.text()).filter(|(file, ..)| is_own(file)).map(|(file, number, _)| (line, file, number))
    });
    let (line, file, number) = user.unwrap_or((head, file, number));
    Some(found.at(file, number).through(Some(line)).through(notes.last()))
}

/// A note that says what to change. Most only say where something was declared.
fn advice(line: Line<'_>) -> Option<&str> {
    let (_, note) = line.text().split_once(": note: ")?;
    let is_advice = begins(note, "include |did you mean|suggested alternative: ");
    (is_advice || holds(note, "did you forget|probably fixable by")).then_some(note)
}

/// `cart.cpp(4,12): error C2065: 'cout': undeclared identifier [shop.vcxproj]`
fn msvc(line: Line) -> Option<Diagnosis> {
    let text = Some(bare(line)).filter(|text| text.contains("error C"))?;
    let error = regex!(r"^(?:[0-9]+>)?(.+?)\(([0-9]+)[,0-9]*\): (?:fatal )?error (C[0-9]+: .*?)(?: \[[^\[]*proj\])?$");
    let parts = error.captures(text)?;
    Some(Diagnosis::new(line, Cause::Code, &parts[3]).at(&parts[1], &parts[2]))
}

fn linker(head: Line) -> Option<Diagnosis> {
    let text = head.text();
    if text.starts_with("Undefined symbols for architecture") {
        let list = head.after().take_while(|line| line.text().starts_with(' '));
        let symbols = list.clone().filter_map(|line| bare(line).strip_suffix(", referenced from:"));
        return Some(Diagnosis::new(head, Cause::Code, &join([text].into_iter().chain(symbols))).through(list.last()));
    }
    if let Some(start) = text.find(": undefined reference to ").or_else(|| text.find(": multiple definition of ")) {
        // The rest names temporary files.
        let message = text[start + 2..].split("; ").next()?;
        let heading = head.previous().filter(|line| line.text().contains("n function "));
        let found = Diagnosis::new(head, Cause::Code, message).through(heading);
        let origin = text[..start].rsplit(": ").next()?;
        let (file, number) = origin.split_once(':').unwrap_or((origin, ""));
        return Some(if is_source(file) { found.at(file, number) } else { found });
    }
    let (program, said) = text.split_once(": ")?;
    let message = said.trim_start_matches("fatal ").trim_start_matches("error: ");
    let program = program.rsplit(['/', '-']).next()?;
    if holds(message, "ld returned |linker command failed|symbol(s) not found") {
        Some(Diagnosis::new(head, Cause::Unknown, message).being(Role::Symptom))
    } else if !["ld", "ld.lld", "ld.gold", "ld.bfd", "ld.exe", "lld", "mold"].contains(&program) {
        None
    } else if begins(message, "cannot find -l|unable to find library|library not found|library '") {
        Some(Diagnosis::new(head, Cause::Dependency, message))
    } else {
        let references = head.after().take(MAX_CONTEXT_LINES).take_while(|line| line.text().starts_with(">>> "));
        (message != said).then(|| Diagnosis::new(head, Cause::Code, message).through(references.last()))
    }
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn gcc() {
        assert_eq!(
            told(include_str!("../../tests/logs/gcc.log")),
            [
                "Account Code 3-7 | cart.c:4 | ‘cout’ undeclared (first use in this function); did you mean \
                 ‘count’? | fix: did you mean ‘count’?",
                "Account Lint 8-10 | cart.c:3 | unused variable ‘count’ [-Werror=unused-variable]",
                "Account Lint 11-13 | cart.c:3 | unused variable ‘unused’ [-Werror=unused-variable]",
                "Symptom Unknown 15-15 | Makefile:2 | [Makefile:2: cart.o] Error 1",
                "Account Code 16-18 | tax.c:1 | absent.h: No such file or directory",
                "Account Code 23-26 | max.cpp:3 | no match for ‘operator<’ (operand types are ‘const Item’ and \
                 ‘const Item’)",
                "Account Code 64-65 | /builds/shop/link.c:2 | undefined reference to `rate'",
                "Account Code 66-66 | /builds/shop/link.c:2 | undefined reference to `rate'",
                "Symptom Unknown 67-67 | ld returned 1 exit status",
                "Account Config 68-68 | No rule to make target 'absent'"
            ]
        );
    }

    #[test]
    fn clang() {
        assert_eq!(
            told(include_str!("../../tests/logs/clang.log")),
            [
                "Account Code 2-8 | cart.c:4 | use of undeclared identifier 'cout'; did you mean 'count'? | fix: \
                 did you mean 'count'?",
                "Symptom Unknown 10-10 | Makefile:2 | [Makefile:2: cart.o] Error 1",
                "Account Code 11-12 | link.c | undefined reference to `rate'",
                "Account Code 13-13 | link.c | undefined reference to `rate'",
                "Symptom Unknown 14-14 | linker command failed with exit code 1 (use -v to see invocation)"
            ]
        );
    }

    #[test]
    fn a_note_can_be_the_fix() {
        let log = "a.c:4:2: error: no ‘printf’\n    4 |  printf();\na.c:1:1: note: include ‘<stdio.h>’\n";
        assert_eq!(told(log), ["Account Code 1-3 | a.c:4 | no ‘printf’ | fix: include ‘<stdio.h>’"]);
    }

    #[test]
    fn other_linkers_and_msvc() {
        let log = r#"/usr/bin/ld: cannot find -ltax: No such file or directory
ld.lld: error: undefined symbol: rate
>>> referenced by link.c
Undefined symbols for architecture arm64:
  "_rate", referenced from:
      _main in link.o
C:\shop\cart.cpp(4,12): error C2065: 'cout': undeclared identifier [C:\shop\shop.vcxproj]
"#;
        assert_eq!(
            told(log),
            [
                "Account Dependency 1-1 | cannot find -ltax: No such file or directory",
                "Account Code 2-3 | undefined symbol: rate",
                "Account Code 4-6 | Undefined symbols for architecture arm64: \"_rate\"",
                "Account Code 7-7 | C:\\shop\\cart.cpp:4 | C2065: 'cout': undeclared identifier"
            ]
        );
    }

    #[test]
    fn warnings_and_probes_are_no_failures() {
        assert_eq!(told(include_str!("../../tests/logs/gcc-green.log")), [""; 0]);
        let log = "conftest.c:9:10: fatal error: a.h: No such file\nld: warning: old\nmake: [all] Error 1 (ignored)\n";
        assert_eq!(told(log), [""; 0]);
    }
}
