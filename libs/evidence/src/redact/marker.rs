//! Markers: the kinds they name, the stretches they stand for, and writing them into a text.

use std::ops::Range;

use memchr::memmem;

use super::{Secret, bytes::from, issuers::ISSUERS};

pub(super) const OPEN: &str = "[REDACTED:";
const MAX_WIDTH: usize = 40;

pub(super) const PRIVATE_KEY: &str = "private-key";
pub(super) const JWT: &str = "jwt";
pub(super) const TERRAFORM: &str = "terraform-token";
pub(super) const AZURE: &str = "azure-secret";
pub(super) const WEBHOOK: &str = "webhook";
pub(super) const KNOWN: &str = "known-secret";
pub(super) const CUSTOM: &str = "custom";
pub(super) const URL_PASSWORD: &str = "url-password";
pub(super) const AUTHORIZATION: &str = "authorization";
pub(super) const COOKIE: &str = "cookie";
pub(super) const SIGNATURE: &str = "signature";
pub(super) const PASSWORD: &str = "password";
pub(super) const TOKEN: &str = "token";
pub(super) const SECRET: &str = "secret";
pub(super) const EMAIL: &str = "email";

/// The kinds that say what a secret is, beside the issuers'.
const EXACT: [&str; 5] = [PRIVATE_KEY, JWT, TERRAFORM, AZURE, WEBHOOK];
/// The kinds that say only how it was found. Of overlapping matches, an exact kind wins, and then the first of these.
const VAGUE: [&str; 10] =
    [KNOWN, CUSTOM, URL_PASSWORD, AUTHORIZATION, COOKIE, SIGNATURE, PASSWORD, TOKEN, SECRET, EMAIL];

pub(super) fn rank(kind: &str) -> usize {
    if kind == PRIVATE_KEY { 0 } else { VAGUE.iter().position(|vague| *vague == kind).map_or(1, |at| at + 2) }
}

/// Whether only its surroundings gave a secret away.
pub(super) fn is_contextual(kind: &str) -> bool {
    [URL_PASSWORD, AUTHORIZATION, COOKIE, PASSWORD, TOKEN, SECRET].contains(&kind)
}

pub(super) fn width(kind: &str) -> usize {
    OPEN.len() + kind.len() + 1
}

/// Past the marker at `at`, if there is one. Only our own kinds count, or anything could pass in a marker's shape.
pub(super) fn skip(text: &[u8], at: usize) -> usize {
    let Some(rest) = from(text, at).strip_prefix(OPEN.as_bytes()) else { return at };
    let mut kinds = VAGUE.into_iter().chain(EXACT).chain(ISSUERS.iter().map(|issuer| issuer.kind));
    let kind = kinds.find(|kind| rest.strip_prefix(kind.as_bytes()).is_some_and(|it| it.starts_with(b"]")));
    at + kind.map_or(0, width)
}

pub(super) fn touches(text: &[u8], range: &Range<usize>) -> bool {
    let near = range.start.saturating_sub(MAX_WIDTH);
    let mut markers = markers(&text[near..text.len().min(range.end + MAX_WIDTH)]);
    markers.any(|marker| near + marker.start < range.end && range.start < near + marker.end)
}

fn markers(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(text, OPEN).map(|at| at..skip(text, at)).filter(|marker| !marker.is_empty())
}

/// Sorts matches and joins those that overlap, then takes line ends and earlier markers out of them.
pub(super) fn tidy(text: &str, found: &mut Vec<Secret>) {
    if found.is_empty() {
        return;
    }
    for Secret { range, .. } in found.iter_mut() {
        *range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
    }
    found.sort_unstable_by_key(|secret| (secret.range.start, rank(secret.kind), secret.kind));
    found.dedup_by(|next, last| {
        let overlaps = next.range.start < last.range.end;
        if overlaps {
            last.range.end = last.range.end.max(next.range.end);
            last.kind = std::cmp::min_by_key(last.kind, next.kind, |kind| rank(kind));
        }
        overlaps
    });
    let mut markers = markers(text.as_bytes()).peekable();
    let mut pieces = Vec::new();
    found.retain(|Secret { range, kind }| {
        while markers.next_if(|marker| marker.end <= range.start).is_some() {}
        let has_marker = markers.peek().is_some_and(|marker| marker.start < range.end);
        if !has_marker && !text[range.clone()].contains(['\n', '\r']) {
            return true;
        }
        let mut at = range.start;
        while let Some(marker) = markers.peek().filter(|marker| marker.start < range.end).cloned() {
            push_lines(text, at..marker.start.max(at), kind, &mut pieces);
            at = marker.end.min(range.end);
            // One that reaches past this match may reach into the next.
            if markers.next_if(|marker| marker.end <= range.end).is_none() {
                break;
            }
        }
        push_lines(text, at..range.end, kind, &mut pieces);
        false
    });
    if !pieces.is_empty() {
        found.append(&mut pieces);
        found.sort_unstable_by_key(|secret| secret.range.start);
    }
}

fn push_lines(text: &str, range: Range<usize>, kind: &'static str, pieces: &mut Vec<Secret>) {
    let mut at = range.start;
    for line in text[range].split(['\n', '\r']) {
        if !line.trim_ascii().is_empty() {
            pieces.push(Secret { range: at..at + line.len(), kind });
        }
        at += line.len() + 1;
    }
}

/// Works within the text's own buffer, since a log can be a large share of the memory there is.
pub(super) fn replace(text: String, secrets: &[Secret]) -> String {
    if secrets.is_empty() {
        return text;
    }
    // The text first moves right by the most that writing ever gets ahead of reading.
    let (mut added, mut removed, mut room) = (0, 0, 0);
    for Secret { range, kind } in secrets {
        (added, removed) = (added + width(kind), removed + range.len());
        room = room.max(added.saturating_sub(removed));
    }
    let mut bytes = text.into_bytes();
    let length = bytes.len();
    bytes.reserve_exact(room);
    bytes.resize(length + room, 0);
    bytes.copy_within(..length, room);
    let (mut read, mut written) = (0, 0);
    for Secret { range, kind } in secrets {
        bytes.copy_within(room + read..room + range.start, written);
        written += range.start - read;
        for part in [OPEN, kind, "]"] {
            bytes[written..written + part.len()].copy_from_slice(part.as_bytes());
            written += part.len();
        }
        read = range.end;
    }
    bytes.copy_within(room + read.., written);
    bytes.truncate(written + length - read);
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
