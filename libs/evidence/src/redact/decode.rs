//! Base64 that has a secret inside.

use std::ops::Range;

use super::{
    Secret,
    bytes::{byte, ends_line, from, is_alphanumeric, is_base64, is_name, is_url_safe, skip, skip_blanks, skip_up_to},
    literals::Literals,
    looks, marker, scan,
};

/// Shorter runs are mostly words, and hold at most eleven bytes.
const LEAST_RUN: usize = 16;
/// Only the start of a longer run is decoded, which bounds the memory it takes.
const MAX_DECODED_BYTES: usize = 1 << 18;
/// A Kubernetes Secret holds a Docker configuration, which holds a login.
const MAX_DEPTH: usize = 2;

pub(super) fn find(text: &[u8], known: &Literals, found: &mut Vec<Secret>) {
    find_within(text, known, MAX_DEPTH, found);
}

fn find_within(text: &[u8], known: &Literals, depth: usize, found: &mut Vec<Secret>) {
    let mut at = 0;
    while let Some(mut start) = next_run(text, at) {
        start += usize::from(text[..start].ends_with(b"\\") && b"nrt".contains(&text[start]));
        if !starts_as_text(&text[start..]) {
            at = skip(text, start, is_alphanumeric);
            continue;
        }
        let lines = wrapped(text, start);
        at = lines.last().map_or(text.len(), |line| line.end);
        let decoded: Vec<_> =
            decode(lines.iter().flat_map(|line| &text[line.clone()])).take(MAX_DECODED_BYTES).collect();
        let mut inside = scan::scan(&decoded);
        known.find(&decoded, |secret| inside.push(secret));
        if depth > 1 {
            find_within(&decoded, known, depth - 1, &mut inside);
        }
        let kind = inside.iter().map(|secret| secret.kind).min_by_key(|kind| marker::rank(kind));
        if let Some(kind) = kind.or_else(|| password(&decoded).map(|_| marker::AUTHORIZATION)) {
            found.extend(lines.into_iter().map(|range| Secret { range, kind }));
        }
    }
}

/// The start of the next long run of letters and digits.
fn next_run(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        let window: &[u8; LEAST_RUN] = from(text, at).first_chunk()?;
        match window.iter().rposition(|byte| DIGITS[usize::from(*byte)] >= 62) {
            Some(other) => at += other + 1,
            None => return Some(at),
        }
    }
}

/// What each byte stands for in either alphabet, or 255.
const DIGITS: [u8; 256] = {
    let (mut digits, mut at) = ([u8::MAX; 256], 0);
    while at < 64 {
        digits[b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[at] as usize] = at as u8;
        at += 1;
    }
    (digits[b'-' as usize], digits[b'_' as usize]) = (62, 63);
    digits
};

fn starts_as_text(run: &[u8]) -> bool {
    decode(run).take(9).all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
}

/// A run, and the lines that go on with it where `base64` wrapped it.
fn wrapped(text: &[u8], mut start: usize) -> Vec<Range<usize>> {
    let mut lines: Vec<Range<usize>> = Vec::new();
    loop {
        let digits = skip(text, start, |byte| is_base64(byte) || is_url_safe(byte));
        let line = start..skip_up_to(text, digits, 2, |byte| byte == b'=');
        if let Some(first) = lines.first() {
            let fits = line.len() % 4 == 0 && (4..=first.len()).contains(&line.len()) && ends_line(text, line.end);
            if !fits {
                return lines;
            }
        }
        let goes_on = matches!(digits - start, 60 | 64 | 76) && byte(text, digits) == b'\n';
        lines.push(line);
        if !goes_on {
            return lines;
        }
        start = skip_blanks(text, digits + 1);
    }
}

/// Takes either alphabet and any length, since a log can cut a run short.
fn decode<'a>(run: impl IntoIterator<Item = &'a u8>) -> impl Iterator<Item = u8> {
    let (mut bits, mut count) = (0u32, 0);
    run.into_iter().map(|byte| DIGITS[usize::from(*byte)]).take_while(|digit| *digit < 64).filter_map(move |digit| {
        (bits, count) = (bits << 6 | u32::from(digit), count + 6);
        (count >= 8).then(|| {
            count -= 8;
            (bits >> count) as u8
        })
    })
}

/// The password, if a value is the base64 of `user:password`.
pub(super) fn login(value: &[u8]) -> Option<Vec<u8>> {
    password(&decode(value).take(MAX_DECODED_BYTES).collect::<Vec<_>>()).map(<[u8]>::to_vec)
}

fn password(decoded: &[u8]) -> Option<&[u8]> {
    let decoded = decoded.trim_ascii_end();
    let colon = skip(decoded, 0, |byte| is_name(byte) || b"@$+".contains(&byte));
    let (user, password) = (&decoded[..colon], decoded.get(colon..)?.strip_prefix(b":")?);
    // Digests, URLs, and the IDs and cursors of GraphQL have a colon too.
    let is_other = [&b"sha"[..], b"cursor", b"arn", b"urn"].iter().any(|name| user.starts_with(name) && colon <= 6)
        || byte(user, 0).is_ascii_digit()
        || password.starts_with(b"//")
        || password.iter().all(u8::is_ascii_digit);
    let is_login = !user.is_empty() && password.len() >= 4 && password.iter().all(u8::is_ascii_graphic);
    (is_login && !is_other && !looks::stand_in(password)).then_some(password)
}
