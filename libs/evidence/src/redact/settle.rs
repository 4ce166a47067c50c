//! Leaving a second redaction nothing to do.
//!
//! A marker changes what stands beside its neighbours, so a rule may match only once it is there. The lines around
//! each secret are therefore masked on trial and searched again.

use std::ops::Range;

use super::{
    Secret,
    bytes::{line_around, line_end},
    marker,
};

/// How far around a secret to look again. Some rules read several lines.
const REACH: usize = 1024;
/// How much is tried at a time. A line much longer than this is not copied for the purpose.
const BATCH_BYTES: usize = 1 << 16;
/// A second look rarely finds anything. This bounds the work on a text that is built to go on giving.
const MAX_LOOKS: usize = 8;

/// Adds to `found`, which is tidy and stays so.
pub(super) fn settle(text: &str, found: &mut Vec<Secret>, find: impl Fn(&str) -> Vec<Secret>) {
    let (mut more, mut rest, mut done) = (Vec::new(), found.as_slice(), 0);
    while let Some((lines, count)) = batch(text.as_bytes(), rest, done) {
        let here;
        ((here, rest), done) = (rest.split_at(count), lines.end + 1);
        if lines.len() > 4 * BATCH_BYTES {
            continue;
        }
        let mut secrets: Vec<_> = here.iter().map(|secret| moved(secret, lines.start, 0)).collect();
        for _ in 0..MAX_LOOKS {
            let masked = marker::replace(text[lines.clone()].to_owned(), &secrets);
            let mut new = find(&masked);
            marker::tidy(&masked, &mut new);
            if new.is_empty() {
                break;
            }
            trace_back(&secrets, &mut new);
            more.extend(new.iter().map(|secret| moved(secret, 0, lines.start)));
            secrets.append(&mut new);
            secrets.sort_by_key(|secret| secret.range.start);
        }
    }
    if !more.is_empty() {
        found.append(&mut more);
        found.sort_unstable_by_key(|secret| secret.range.start);
    }
}

/// The whole lines after `done` that are around the first few secrets, and how many secrets they hold.
fn batch(text: &[u8], secrets: &[Secret], done: usize) -> Option<(Range<usize>, usize)> {
    let start = line_around(text, secrets.first()?.range.start.saturating_sub(REACH).max(done)).start;
    let (mut end, mut count) = (start, 0);
    for Secret { range, .. } in secrets {
        let is_full = end - start >= BATCH_BYTES;
        if count > 0 && range.start > end + if is_full { 0 } else { REACH } {
            break;
        }
        if !is_full && range.end + REACH > end {
            end = line_end(text, range.end + REACH);
        }
        count += 1;
    }
    Some((start..end, count))
}

/// Turns places in a text that has `masked` replaced into places in the text as it was.
fn trace_back(masked: &[Secret], found: &mut [Secret]) {
    let (mut masked, mut after, mut before) = (masked.iter().peekable(), 0, 0);
    for secret in found {
        while let Some(passed) = masked.next_if(|it| it.range.start - before + after < secret.range.start) {
            after += passed.range.start - before + marker::width(passed.kind);
            before = passed.range.end;
        }
        *secret = moved(secret, after, before);
    }
}

/// The same secret, where what was at `from` is at `to`.
fn moved(secret: &Secret, from: usize, to: usize) -> Secret {
    Secret { range: secret.range.start - from + to..secret.range.end - from + to, kind: secret.kind }
}
