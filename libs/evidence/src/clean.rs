//! The text that a terminal would leave of a log, less what CI systems add, with every line in its place.
//!
//! This comes before redaction, since a colour code or a continued line can split a secret.

use std::borrow::Cow;

use forgeyard_domain::text::is_hidden;

/// No real run has this many steps. Later lines count as the last one's.
const MAX_SECTIONS: usize = 20_000;

#[derive(Default)]
pub(crate) struct Cleaned {
    /// Every line ends in a line feed.
    pub(crate) text: String,
    pub(crate) sections: Vec<Section>,
}

/// Lines that `gh run view` puts under one job and step.
pub(crate) struct Section {
    pub(crate) first_line: usize,
    pub(crate) job: String,
    pub(crate) step: String,
}

/// The lines of an input, each with its line end. Only a file with no line feed at all is parted at carriage returns.
pub(crate) fn raw_lines(text: &str) -> impl Iterator<Item = &str> {
    let end = if memchr::memchr(b'\n', text.as_bytes()).is_some() { b'\n' } else { b'\r' };
    let mut rest = text;
    std::iter::from_fn(move || {
        let length = memchr::memchr(end, rest.as_bytes()).map_or(rest.len(), |at| at + 1);
        let line;
        (line, rest) = rest.split_at(length);
        (!line.is_empty()).then_some(line)
    })
}

pub(crate) fn clean(raw: &str) -> Cleaned {
    let mut cleaned = Cleaned { text: String::with_capacity(raw.len() + 1), sections: Vec::new() };
    let mut label = None;
    let mut lines = raw_lines(raw).enumerate().peekable();
    while let Some((index, line)) = lines.next() {
        if let Some((whole, job, step)) = gh_label(line).filter(|(whole, ..)| Some(*whole) != label) {
            label = Some(whole);
            if cleaned.sections.len() < MAX_SECTIONS {
                cleaned.sections.push(Section { first_line: index, job: job.to_owned(), step: step.to_owned() });
            }
        }
        let mut text = Cow::Borrowed(unstamped(label.and_then(|label| line.strip_prefix(label)).unwrap_or(line)));
        let mut ends = 1;
        // GitLab's continuations join the line that they continue, and leave their own lines empty.
        while let Some((_, more)) = lines.next_if(|(_, next)| is_continuation(next)) {
            text.to_mut().push_str(unstamped(more));
            ends += 1;
        }
        draw(&text, &mut cleaned.text);
        cleaned.text.extend(std::iter::repeat_n('\n', ends));
    }
    cleaned
}

/// `job⇥step⇥` before a timestamp.
pub(crate) fn gh_label(line: &str) -> Option<(&str, &str, &str)> {
    let mut tabs = memchr::memchr_iter(b'\t', line.as_bytes());
    let (first, second) = (tabs.next().filter(|at| *at > 0)?, tabs.next()?);
    after_stamp(&line[second + 1..])?;
    Some((&line[..=second], &line[..first], &line[first + 1..second]))
}

/// What follows an RFC 3339 time, bare or in Jenkins's brackets.
fn after_stamp(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}');
    let inner = line.strip_prefix('[').unwrap_or(line);
    let [b'1'..=b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', _, _, b':', ..] = inner.as_bytes() else {
        return None;
    };
    let rest = inner.get(17..)?.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let rest = match rest.as_bytes() {
        [b'Z', ..] => &rest[1..],
        [b'+' | b'-', _, _, b':', _, _, ..] => rest.get(6..)?,
        _ => return None,
    };
    let rest = if inner.len() < line.len() { rest.strip_prefix(']')? } else { rest };
    rest.strip_prefix(' ').or_else(|| rest.trim_ascii().is_empty().then_some(rest))
}

/// What follows GitLab's stream number, and whether it continues the line before.
fn after_stream(text: &str) -> Option<(&str, bool)> {
    match text.as_bytes() {
        [b'0'..=b'9', low, b'O' | b'E', mark @ (b' ' | b'+' | b'\r' | b'\n'), ..] if low.is_ascii_hexdigit() => {
            Some((&text[4..], *mark == b'+'))
        }
        _ => None,
    }
}

pub(crate) fn is_continuation(line: &str) -> bool {
    after_stamp(line).and_then(after_stream).is_some_and(|(_, continues)| continues)
}

fn unstamped(line: &str) -> &str {
    let text = after_stamp(line).map_or(line, |text| after_stream(text).map_or(text, |(text, _)| text));
    // Jenkins keeps the runner's own stamp when it relays a log.
    after_stamp(text).or_else(|| after_clock(text)).unwrap_or(text).trim_end_matches(['\n', '\r'])
}

/// What follows the time of day that Jenkins shows before each line of a pipeline.
fn after_clock(line: &str) -> Option<&str> {
    let (clock, rest) = line.split_at_checked(8)?;
    let [b'0'..=b'2', _, b':', _, _, b':', _, b'0'..=b'9'] = clock.as_bytes() else { return None };
    rest.strip_prefix("  ")
}

/// Adds the last thing that was drawn on a line, as a progress bar leaves it.
fn draw(line: &str, out: &mut String) {
    let start = out.len();
    // Not `any`, which stops early and so is not vectorised.
    if line.bytes().fold(false, |care, byte| care | needs_care(byte)) {
        for drawn in line.rsplit('\r') {
            push_visible(drawn, out);
            if !is_blank(&out[start..]) {
                break;
            }
            out.truncate(start);
        }
    } else if !is_blank(line) {
        out.push_str(line);
    }
    out.truncate(start + out[start..].trim_end().len());
}

fn needs_care(byte: u8) -> bool {
    ((byte < b' ') & (byte != b'\t')) | (byte >= 0x7f) | (byte == b'^')
}

fn is_blank(text: &str) -> bool {
    const MARKERS: [&str; 4] = ["travis_time:", "travis_fold:", "section_start:", "section_end:"];
    text.trim_ascii_start().is_empty() || (MARKERS.iter().any(|marker| text.starts_with(marker)) && !text.contains(' '))
}

fn push_visible(mut text: &str, out: &mut String) {
    while let Some(at) = text.bytes().position(needs_care) {
        out.push_str(&text[..at]);
        let mut chars = text[at..].chars();
        text = match (chars.next(), chars.as_str()) {
            (Some('\x1b'), rest) => after_escape(rest),
            // `gh` prints an escape as these two characters.
            (Some('^'), rest) if let Some(rest) = rest.strip_prefix('[').and_then(after_literal) => rest,
            (c, rest) => {
                out.extend(c.filter(|c| !is_hidden(*c)));
                rest
            }
        };
    }
    out.push_str(text);
}

fn after_escape(text: &str) -> &str {
    if let Some(note) = text.strip_prefix("[8mha:") {
        // Jenkins hides its notes between "conceal" and "reset".
        return note.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '='));
    }
    match text.as_bytes() {
        [b'[', ..] => {
            let rest = text[1..].trim_start_matches(|c| matches!(c, '0'..='?'));
            rest.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(rest)
        }
        // A title or link runs to a bell or the next escape. One that never ends must not hide the line.
        [b']', ..] => text.find(['\x07', '\x1b']).map_or(text, |end| &text[end..]),
        [b'(' | b')', b'0'..=b'Z', ..] => &text[2..],
        [b'7' | b'8' | b'=' | b'>' | b'\\' | b'M' | b'c', ..] => &text[1..],
        _ => text,
    }
}

/// Only colours and cursor moves count, since `^[[:alpha:]]` is a regular expression.
fn after_literal(text: &str) -> Option<&str> {
    let Some(text) = text.strip_prefix('[') else { return text.strip_prefix("(B") };
    let rest = text.trim_start_matches(|c| matches!(c, '0'..='9' | ';' | '?'));
    rest.strip_prefix(|c| matches!(c, 'm' | 'K') || (rest.len() < text.len() && matches!(c, 'A'..='J' | 'h' | 'l')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_terminals_and_runners_add_is_dropped() {
        for raw in [
            "\x1b[1;31merror\x1b(B\x1b[m: x\r\n",
            "^[[38;5;9merror^[[0m: x",
            "10%\r50%\rerror: x\r   \r\n",
            "err\u{200b}or: \x1b]8;;https://a.example\x1b\\x\x1b]8;;\x07\0",
            "\u{feff}2026-04-23T09:06:21.7015596Z error: x",
            "[2026-04-23T09:06:21.701Z] error: x",
            "09:06:21  error: x",
            "2026-04-23T09:06:21+01:00 error: x",
            "test (3.12)\tRun tests\t\u{feff}2026-04-23T09:06:21.7015596Z error: x",
            "2026-04-23T09:06:21.701559Z 01E error: x",
            "\x1b[0Ksection_start:1700000000:unit[collapsed=true]\r\x1b[0Kerror: x\n",
            "error: x\rtravis_time:end:0a:start=1\r\x1b[0K\n",
            "\x1b[8mha:////4Kx+AAAAlh+LCAAA==\x1b[0merror: x",
        ] {
            assert_eq!(clean(raw).text, "error: x\n", "{raw:?}");
        }
    }

    #[test]
    fn text_that_only_looks_like_framing_stays() {
        for line in
            ["grep '^[[:alpha:]]' ^~~~", "a\tb\tc", "2026-04-23T09:06:21 local", "[2026-04-23T09:06:21Z INFO a] b"]
        {
            assert_eq!(clean(line).text, format!("{line}\n"));
        }
    }

    #[test]
    fn a_continued_line_is_joined_and_later_lines_keep_their_numbers() {
        let raw = ["01O to", "01O+ke", "01O+n", "01O next"].map(|text| format!("2026-04-23T09:06:21.7Z {text}\n"));
        assert_eq!(clean(&raw.concat()).text, "token\n\n\nnext\n");
    }

    #[test]
    fn ghs_labels_become_sections() {
        let cleaned = clean("a\tone\t2026-04-23T09:06:21Z x\na\tone\tno stamp\nb\ttwo\t2026-04-23T09:06:21Z\n");
        assert_eq!(cleaned.text, "x\nno stamp\n\n");
        let sections: Vec<_> = cleaned.sections.iter().map(|it| (it.first_line, &*it.job, &*it.step)).collect();
        assert_eq!(sections, [(0, "a", "one"), (2, "b", "two")]);
    }
}
