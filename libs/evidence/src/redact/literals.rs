//! Secrets whose text is known, and the forms that encoding gives them.

use std::{
    collections::{BTreeSet, HashSet},
    fmt::Write,
    ops::Range,
};

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError, Input, Span, packed};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};

use super::{
    Secret,
    bytes::{byte, is_alphanumeric, skip, skip_back, skip_up_to, starts_word},
    decode, looks, marker,
};

/// A shorter secret turns up by chance within words, and its encoded forms anywhere.
const LEAST_BYTES: usize = 6;
/// These bound the automaton that a text can have us build. Secrets past them are still masked where they are named.
const MAX_LEARNED_BYTES: usize = 1 << 17;
const MAX_LEARNED_ENCODED: usize = 32;
const MAX_LEARNED_SECRET_BYTES: usize = 2048;
/// Up to here, the fastest automaton is also small.
const MAX_DFA_BYTES: usize = 1 << 12;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edges {
    Anywhere,
    Word,
    /// The digits on both sides hold some of the secret's bits.
    Base64,
}

#[derive(Clone, Default)]
pub(super) struct Literals {
    automaton: Option<AhoCorasick>,
    /// Finds where a form could start, several times faster than the automaton. There is none for many forms.
    starts: Option<packed::Searcher>,
    forms: Vec<(Edges, &'static str)>,
}

#[derive(Default)]
struct Builder {
    seen: HashSet<String>,
    texts: Vec<String>,
    forms: Vec<(Edges, &'static str)>,
    bytes: usize,
}

impl Literals {
    pub(super) fn known(secrets: &[String]) -> Result<Self, BuildError> {
        let mut builder = Builder::default();
        for secret in secrets.iter().map(|secret| secret.trim()) {
            let is_short = secret.len() < LEAST_BYTES;
            builder.add(secret.to_owned(), if is_short { Edges::Word } else { Edges::Anywhere }, marker::KNOWN);
            if !is_short {
                builder.add_encoded(secret, marker::KNOWN);
            }
            // A log puts its own prefix before each line. The short ones are a file's punctuation.
            for line in secret.lines().map(str::trim).filter(|line| line.len() >= 8) {
                builder.add(line.to_owned(), Edges::Anywhere, marker::KNOWN);
            }
        }
        builder.build()
    }

    /// The secrets that a text gave away by their surroundings, to find where it repeats them without.
    pub(super) fn learn(text: &str, found: &[Secret]) -> Self {
        let (mut builder, mut count) = (Builder::default(), 0);
        for Secret { range, kind } in found.iter().filter(|secret| marker::is_contextual(secret.kind)) {
            if builder.bytes >= MAX_LEARNED_BYTES {
                break;
            }
            let Some(value) = text.get(range.clone()).filter(|it| it.len() <= MAX_LEARNED_SECRET_BYTES) else {
                continue;
            };
            if builder.seen.contains(value) || marker::touches(text.as_bytes(), range) {
                continue;
            }
            let inner = decode::login(value.as_bytes()).and_then(|password| String::from_utf8(password).ok());
            for secret in [Some(value.to_owned()), inner, unescaped(value)].into_iter().flatten() {
                if looks::distinctive(secret.as_bytes()) {
                    let edges = if looks::wordy(secret.as_bytes()) { Edges::Word } else { Edges::Anywhere };
                    builder.add(secret.clone(), edges, kind);
                    count += 1;
                    if count <= MAX_LEARNED_ENCODED {
                        builder.add_encoded(&secret, kind);
                    }
                }
            }
        }
        // Building fails only past a size that the bounds above rule out.
        builder.build().unwrap_or_default()
    }

    pub(super) fn find(&self, text: &[u8], mut found: impl FnMut(Secret)) {
        let Some(automaton) = &self.automaton else { return };
        let mut last: Option<Secret> = None;
        let stretches = self.stretches(text, automaton.max_pattern_len());
        for hit in stretches.flat_map(|stretch| automaton.find_overlapping_iter(Input::new(text).range(stretch))) {
            let ((edges, kind), mut range) = (self.forms[hit.pattern()], hit.range());
            if last.as_ref().is_some_and(|last| last.range.start <= range.start && range.end <= last.range.end) {
                continue;
            }
            match edges {
                Edges::Word if !starts_word(text, range.start) || is_alphanumeric(byte(text, range.end)) => continue,
                Edges::Base64 => {
                    let end = skip_up_to(text, skip(text, range.end, is_alphanumeric), 2, |byte| byte == b'=');
                    range = skip_back(text, range.start, is_alphanumeric)..end;
                }
                _ => {}
            }
            match &mut last {
                Some(Secret { range: last, .. }) if range.start < last.end && last.start < range.end => {
                    *last = last.start.min(range.start)..last.end.max(range.end);
                }
                _ => last.replace(Secret { range, kind }).into_iter().for_each(&mut found),
            }
        }
        last.into_iter().for_each(found);
    }

    /// Every match lies whole in one of these, and no byte is in more than two.
    fn stretches(&self, text: &[u8], longest: usize) -> impl Iterator<Item = Range<usize>> {
        let mut at = Some(0);
        std::iter::from_fn(move || {
            let rest = at.take()?..text.len();
            let Some(starts) = &self.starts else { return Some(rest) };
            let start = starts.find_in(text, Span::from(rest))?.start();
            at = Some(text.len().min(start + longest));
            Some(start..text.len().min(start + 2 * longest))
        })
    }
}

impl Builder {
    fn add(&mut self, text: String, edges: Edges, kind: &'static str) {
        if !text.is_empty() && self.seen.insert(text.clone()) {
            self.bytes += text.len();
            self.texts.push(text);
            self.forms.push((edges, kind));
        }
    }

    fn add_encoded(&mut self, secret: &str, kind: &'static str) {
        for offset in 0..3 {
            let bytes = [&[0; 2][..offset], secret.as_bytes()].concat();
            // Only the digits that what stands around the secret has no part in.
            let digits = &BASE64_STANDARD_NO_PAD.encode(&bytes)[(offset * 8).div_ceil(6)..bytes.len() * 8 / 6];
            self.add(digits.to_owned(), Edges::Base64, kind);
            self.add(digits.replace('+', "-").replace('/', "_"), Edges::Base64, kind);
        }
        let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
        let mut forms = vec![hex.to_uppercase(), hex];
        if !secret.bytes().all(is_alphanumeric) {
            forms.extend(percent_forms(secret).chain(escaped_forms(secret)));
        }
        forms.into_iter().for_each(|form| self.add(form, Edges::Anywhere, kind));
    }

    fn build(self) -> Result<Literals, BuildError> {
        if self.texts.is_empty() {
            return Ok(Literals::default());
        }
        let starts: BTreeSet<_> = self.texts.iter().map(|text| &text.as_bytes()[..text.len().min(8)]).collect();
        let starts = packed::Searcher::new(starts);
        // A DFA is slow to build, and pays only if it is to read the whole text.
        let is_dfa = starts.is_none() && self.bytes <= MAX_DFA_BYTES;
        let kind = if is_dfa { AhoCorasickKind::DFA } else { AhoCorasickKind::ContiguousNFA };
        let automaton = AhoCorasick::builder().kind(Some(kind)).prefilter(false).build(&self.texts)?;
        Ok(Literals { automaton: Some(automaton), starts, forms: self.forms })
    }
}

/// Encoders differ in what they leave alone, in the case of their digits, and in how they write a blank.
fn percent_forms(secret: &str) -> impl Iterator<Item = String> {
    ["-_.~", "-_.~/", "-_.~!*'()", "-_.*", "-_.", ""].into_iter().flat_map(move |kept| {
        let encode = |escape: fn(u8) -> String| -> String {
            let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte);
            secret.bytes().map(|byte| if is_kept(byte) { char::from(byte).into() } else { escape(byte) }).collect()
        };
        let forms = [encode(|byte| format!("%{byte:02X}")), encode(|byte| format!("%{byte:02x}"))];
        forms.into_iter().flat_map(|form| [form.replace("%20", "+"), form])
    })
}

/// As JSON writers, a shell and XML escape it.
fn escaped_forms(secret: &str) -> [String; 8] {
    let json = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let plain = json(secret);
    let by_number = |is_escaped: fn(char) -> bool| {
        plain.chars().fold(String::new(), |mut out, c| {
            if is_escaped(c) {
                c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}"));
            } else {
                out.push(c);
            }
            out
        })
    };
    let xml = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    [
        json(&plain),
        plain.replace('/', r"\/"),
        by_number(|c| !c.is_ascii()),
        by_number(|c| matches!(c, '<' | '>' | '&')),
        plain,
        secret.replace('\'', r"'\''"),
        xml.replace('"', "&quot;"),
        xml,
    ]
}

/// The secret itself, if it was found in a URL's or JSON's escapes.
fn unescaped(value: &str) -> Option<String> {
    if value.contains('\\') {
        return serde_json::from_str(&format!("\"{value}\"")).ok();
    }
    let (first, rest) = value.split_once('%')?;
    let mut bytes = first.as_bytes().to_vec();
    for part in rest.split('%') {
        let (digits, text) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(text.bytes());
    }
    String::from_utf8(bytes).ok()
}
