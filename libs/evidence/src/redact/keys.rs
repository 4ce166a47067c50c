//! Private keys, whatever a log puts before, after or between their lines.

use std::ops::Range;

use memchr::memmem;

use super::{
    bytes::{before, byte, from, is_base64, line_end, skip, skip_back, skip_up_to},
    looks,
    marker::PRIVATE_KEY,
    scan::Scan,
};

/// Headers, blank lines and another process's output can come between a key's lines.
const MAX_GAP_LINES: usize = 8;
/// A run of base64 this long, near a key's boundary, is part of the key.
const MATERIAL_BYTES: usize = 40;
const LABEL: &str = "PRIVATE KEY";

/// `-----BEGIN RSA PRIVATE KEY-----`, or its END.
struct Boundary {
    range: Range<usize>,
    begins: bool,
}

fn boundary(text: &[u8], label: usize) -> Option<Boundary> {
    let words = skip_back(text, label, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    let title = text[words..label].trim_ascii_start();
    let start = words - text[..words].iter().rev().take(5).take_while(|byte| **byte == b'-').count();
    let after = skip_up_to(text, label + LABEL.len(), 6, |byte| b" BLOCK".contains(&byte));
    let range = start..skip_up_to(text, after, 5, |byte| byte == b'-');
    let begins = title.starts_with(b"BEGIN ");
    (words - start >= 3 && (begins || title.starts_with(b"END "))).then_some(Boundary { range, begins })
}

/// The next boundary on this line, or else where the line ends.
fn next_boundary(text: &[u8], mut at: usize) -> Result<Boundary, usize> {
    loop {
        at += memchr::memchr2(b'P', b'\n', from(text, at)).ok_or(text.len())?;
        if text[at] == b'\n' {
            return Err(at);
        }
        if text[at..].starts_with(LABEL.as_bytes())
            && let Some(found) = boundary(text, at)
        {
            return Ok(found);
        }
        at += 1;
    }
}

/// The runs of base64 in a stretch of a line. The `n` of an escaped line end is not part of one.
fn runs(text: &[u8], within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (text, mut at) = (&text[..within.end], within.start);
    std::iter::from_fn(move || {
        loop {
            let mut start = skip(text, at, |byte| !is_base64(byte));
            start += usize::from(before(text, start) == b'\\' && b"nrt".contains(&byte(text, start)));
            at = skip(text, start, is_base64);
            while from(text, at).starts_with(br"\/") {
                at = skip(text, at + 1, is_base64);
            }
            if at > start {
                at = skip_up_to(text, at, 2, |byte| byte == b'=');
                return Some(start..at);
            } else if at >= text.len() {
                return None;
            }
        }
    })
}

fn is_material(text: &[u8], run: &Range<usize>, least: usize) -> bool {
    // A package's integrity hash is base64 too.
    let is_digest = ["sha512-", "sha256-", "h1:"].iter().any(|name| text[..run.start].ends_with(name.as_bytes()));
    run.len() >= least && !is_digest && looks::key_material(&text[run.clone()])
}

pub(super) fn pem(scan: &mut Scan<'_>, label: Range<usize>) -> usize {
    let text = scan.text;
    let Some(found) = boundary(text, label.start) else { return 0 };
    if !found.begins {
        return tail(scan, found.range);
    }
    let header = found.range;
    let next = next_boundary(text, header.end);
    let stop = next.as_ref().map_or_else(|end| *end, |next| next.range.start.max(header.end));
    let inline = inline(text, header.end..stop);
    match (next, inline) {
        (Ok(Boundary { range, begins: false }), Some(_)) => {
            scan.mask(header.start..range.end, PRIVATE_KEY);
            range.end
        }
        (Ok(_), end) => {
            scan.mask(header.start..end.unwrap_or(header.start), PRIVATE_KEY);
            stop
        }
        (Err(_), end) => {
            let (lines, done) = body(text, stop + 1);
            if end.is_some() || !lines.is_empty() {
                scan.mask(header.start..end.unwrap_or(header.end), PRIVATE_KEY);
            }
            let done = lines.last().map_or(stop, |_| done);
            lines.into_iter().for_each(|line| scan.mask(line, PRIVATE_KEY));
            done
        }
    }
}

/// Where the key ends that is on the same line as its BEGIN.
fn inline(text: &[u8], within: Range<usize>) -> Option<usize> {
    let mut runs = runs(text, within.clone());
    let mut end = runs.find(|run| is_material(text, run, 16)).filter(|run| run.start - within.start < 160)?.end;
    for run in runs {
        let is_on_next_line = matches!(text[end..run.start], [b'\\', .., b'n']);
        if run.start - end > 8 || !(is_on_next_line || is_material(text, &run, 8)) {
            break;
        }
        end = run.end;
    }
    Some(end)
}

/// The lines of a key after its BEGIN, with its END, and where the last of them ends.
fn body(text: &[u8], mut at: usize) -> (Vec<Range<usize>>, usize) {
    let (mut lines, mut gap) = (Vec::new(), 0);
    // The last words of the lines since the last sure one, with their columns. An END shows them to be the key's.
    let mut unsure: Vec<(Range<usize>, usize)> = Vec::new();
    let mut column = None;
    while at < text.len() && gap <= MAX_GAP_LINES {
        let end = match next_boundary(text, at) {
            Ok(Boundary { begins: true, .. }) => break,
            Ok(Boundary { range, .. }) => {
                let indent = range.start.saturating_sub(at);
                lines.extend(unsure.into_iter().filter(|(_, it)| it.abs_diff(indent) <= 1).map(|(run, _)| run));
                lines.extend(runs(text, at..at + indent).filter(|run| is_material(text, run, 16)));
                if !lines.is_empty() {
                    lines.push(range.clone());
                }
                return (lines, range.end);
            }
            Err(end) => end,
        };
        let count = lines.len();
        lines.extend(runs(text, at..end).filter(|run| is_material(text, run, MATERIAL_BYTES)));
        if let Some(first) = lines.get(count) {
            (column, gap) = (Some(first.start - at), 0);
        } else if let Some(run) = short_line(text, at..end, column) {
            let is_padded = before(text, run.end) == b'=' && run.len() % 4 == 0;
            if gap == 0 && column.is_some() && (is_padded || is_material(text, &run, 8)) {
                lines.push(run);
            } else {
                // A key can be wrapped narrowly.
                gap += usize::from(!is_material(text, &run, 16));
                unsure.push((run.clone(), run.start - at));
            }
        } else {
            gap += 1;
        }
        at = end + 1;
    }
    let done = lines.last().map_or(0, |line| line.end);
    (lines, done)
}

/// The word where the key's lines have started so far, or else the last, if it ends its line or string.
fn short_line(text: &[u8], line: Range<usize>, column: Option<usize>) -> Option<Range<usize>> {
    let aligned = column.and_then(|column| runs(text, line.clone()).find(|run| run.start - line.start == column));
    let run = aligned.or_else(|| runs(text, line).last())?;
    b"\r\n\\\"'".contains(&byte(text, run.end)).then_some(run)
}

/// The lines before an END whose BEGIN was cut off.
fn tail(scan: &mut Scan<'_>, footer: Range<usize>) -> usize {
    let text = scan.text;
    let mut start = skip_back(text, footer.start, |byte| byte != b'\n');
    let (mut lines, mut has_material) = (Vec::new(), false);
    while start > 0 && before(text, start) == b'\n' {
        let end = start - 1;
        start = skip_back(text, end, |byte| byte != b'\n');
        let Some(run) = short_line(text, start..end, None) else { break };
        let is_sure = is_material(text, &run, MATERIAL_BYTES);
        if (!is_sure && !lines.is_empty()) || memmem::find(&text[start..end], LABEL.as_bytes()).is_some() {
            break;
        }
        has_material |= is_sure;
        lines.push(run);
    }
    if has_material {
        lines.into_iter().chain([footer.clone()]).for_each(|line| scan.mask(line, PRIVATE_KEY));
    }
    footer.end
}

/// PuTTY's files count their private lines.
pub(super) fn putty(scan: &mut Scan<'_>, field: Range<usize>) -> usize {
    let text = scan.text;
    let digits = &text[field.end..skip_up_to(text, field.end, 3, |byte| byte.is_ascii_digit())];
    let count = digits.iter().fold(0, |count, digit| count * 10 + usize::from(digit - b'0'));
    let mut end = line_end(text, field.end);
    for _ in 0..count {
        let line = text.len().min(end + 1)..line_end(text, end + 1);
        let Some(run) = short_line(text, line.clone(), None).filter(|run| run.len() >= 4) else { break };
        scan.mask(run, PRIVATE_KEY);
        end = line.end;
    }
    end
}
