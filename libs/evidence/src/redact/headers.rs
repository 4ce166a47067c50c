//! Credentials in HTTP headers.

use std::ops::Range;

use super::{
    bytes::{byte, from, is_name, is_one_of, is_url_safe, skip, skip_blanks, skip_up_to},
    decode, looks, marker,
    scan::Scan,
    value::{self, after_quote, after_separator},
};

const SCHEMES: &[&str] =
    &["bearer", "basic", "token", "negotiate", "ntlm", "apikey", "api-key", "key", "bot", "oauth", "ssws", "splunk"];
const ATTRIBUTES: &[&str] = &["path", "domain", "expires", "max-age", "samesite", "priority"];

/// Past what is between a header's name and its value, on the wire or in a dump of a map.
fn header_value(text: &[u8], name_end: usize) -> Option<usize> {
    let closed = after_quote(text, name_end);
    let is_tuple = closed > name_end && byte(text, closed) == b',';
    let at = if is_tuple { skip_blanks(text, closed + 1) } else { after_separator(text, name_end)? };
    let is_list = byte(text, at) == b'[' && !from(text, at).starts_with(marker::OPEN.as_bytes());
    Some(after_quote(text, skip_blanks(text, at + usize::from(is_list))))
}

pub(super) fn authorization(scan: &mut Scan<'_>, name: Range<usize>) -> usize {
    let text = scan.text;
    let Some(start) = header_value(text, name.end) else { return 0 };
    let scheme = start..skip_up_to(text, start, 16, is_url_safe);
    let has_scheme = is_one_of(&text[scheme.clone()], SCHEMES) && byte(text, scheme.end) == b' ';
    let start = if has_scheme { after_quote(text, skip_blanks(text, scheme.end)) } else { start };
    let range = value::bare(text, start);
    let value = &text[range.clone()];
    let is_secret = if has_scheme {
        // A sentence can go on after "Authorization: Bearer".
        let is_prose = looks::plain(value) && value.len() < 16 && byte(text, range.end) == b' ';
        value.len() >= 4 && !is_prose && !is_one_of(value, &["token", "realm="])
    } else {
        looks::random(value) && !value.starts_with(b"AWS4-") && !looks::code(value)
    };
    if is_secret && !looks::stand_in(value) {
        scan.mask(range.clone(), marker::AUTHORIZATION);
    }
    range.end
}

pub(super) fn bearer(scan: &mut Scan<'_>, scheme: Range<usize>) -> usize {
    let range = value::bare(scan.text, scheme.end);
    let value = &scan.text[range.clone()];
    let is_token = value.iter().all(|byte| is_name(*byte) || b"+/=~%|".contains(byte));
    if is_token && (looks::random(value) || decode::login(value).is_some()) && !looks::place(value) {
        scan.mask(range.clone(), marker::AUTHORIZATION);
    }
    range.end
}

/// Keeps the cookies' names, and values that are only settings.
pub(super) fn cookies(scan: &mut Scan<'_>, name: Range<usize>) -> usize {
    let text = scan.text;
    let flag = text[..name.start].ends_with(b"--").then(|| after_quote(text, skip_blanks(text, name.end)));
    header_value(text, name.end).or(flag).map_or(0, |start| cookie_list(scan, start))
}

pub(super) fn cookie_list(scan: &mut Scan<'_>, mut at: usize) -> usize {
    let text = scan.text;
    loop {
        let name = at..skip_up_to(text, at, 128, is_name);
        if name.is_empty() || byte(text, name.end) != b'=' {
            return at;
        }
        let start = after_quote(text, name.end + 1);
        let end = skip(text, start, |byte| byte > b' ' && !b";,\"'\\".contains(&byte));
        let value = &text[start..end];
        let is_setting = value.len() < 8 || looks::plain(value) || is_one_of(&text[name], ATTRIBUTES);
        if !is_setting && !looks::stand_in(value) {
            scan.mask(start..end, marker::COOKIE);
        }
        let after = after_quote(text, end);
        if byte(text, after) != b';' {
            return end;
        }
        at = skip_blanks(text, after + 1);
    }
}
