//! The address, leak, memory, thread and undefined behaviour sanitizers.

use forgeyard_domain::recommendation::Cause;
use regex::regex;

use super::is_own;
use crate::{
    line::Line,
    tools::{Diagnosis, Role, leading_place, places, text::bare},
};

pub(super) fn read(head: Line) -> Option<Diagnosis> {
    let text = head.text();
    if let Some((file, number, rest)) = leading_place(text) {
        // By default the program carries on.
        let (_, message) = rest.split_once(": runtime error: ").filter(|_| super::is_source(file))?;
        return Some(Diagnosis::new(head, Cause::Code, message).at(file, number).being(Role::Trace));
    }
    let title = title(head)?;
    // Addresses and process ids differ in every run.
    let message = title.split(" on ").next()?.split(" (pid=").next()?;
    let rest = head.after().take_while(|line| self::title(*line).is_none());
    let summary = rest.clone().find(|line| line.text().starts_with("SUMMARY: "));
    let body = rest.take_while(|line| summary.is_none_or(|summary| line.index < summary.index));
    let mut frames = body.filter(|line| bare(*line).starts_with('#')).flat_map(|line| places(line.text()));
    let found = Diagnosis::new(head, Cause::Code, message).through(summary);
    Some(match frames.find(|(file, _)| is_own(file)) {
        Some((file, line)) => found.at(file, line),
        None => found,
    })
}

fn title(line: Line<'_>) -> Option<&str> {
    let text = Some(line.text()).filter(|text| text.contains("Sanitizer: "))?;
    let parts = regex!("^(?:==[0-9]+== ?)?(?:ERROR|WARNING): ([A-Za-z]+Sanitizer: .+)").captures(text)?;
    Some(parts.get(1)?.as_str())
}

#[cfg(test)]
mod tests {
    use crate::tools::told;

    #[test]
    fn the_place_is_the_first_frame_of_the_projects() {
        assert_eq!(
            told(include_str!("../../../tests/logs/sanitizers.log")),
            [
                "Account Code 2-20 | /builds/shop/free.c:5 | AddressSanitizer: heap-use-after-free",
                "Account Code 55-62 | /builds/shop/leak.c:2 | LeakSanitizer: detected memory leaks",
                "Trace Code 63-63 | ub.c:1 | signed integer overflow: 1 + 2147483647 cannot be represented in type \
                 'int'"
            ]
        );
    }
}
