//! Credentials in URLs. Their parameters are pairs like any other.

use std::ops::Range;

use memchr::{memchr, memrchr};

use super::{
    bytes::{byte, from, is_name, is_url_safe, skip, skip_back, skip_up_to, starts_with},
    looks, marker,
    scan::Scan,
};

/// After these, the rest of the path is the credential.
pub(super) const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "hooks.slack.com/workflows/",
    "hooks.slack.com/triggers/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "office.com/webhook",
    "hooks.zapier.com/hooks/catch/",
    "api.telegram.org/bot",
];

/// How far after a `/` a password that was not escaped may go on.
const MAX_PASSWORD_BYTES: usize = 100;

fn is_in_url(byte: u8) -> bool {
    byte > b' ' && !b"\"`\\".contains(&byte)
}

/// `scheme://user:password@host`, or a token in place of the user.
pub(super) fn user(scan: &mut Scan<'_>, slashes: Range<usize>) -> usize {
    let (text, start) = (scan.text, slashes.end);
    let user = start..skip(text, marker::skip(text, start), |byte| is_in_url(byte) && !b":/?#,'<>".contains(&byte));
    let mut end = user.end;
    // An IPv6 address has colons of its own.
    if byte(text, user.end) == b':' && (byte(text, start) != b'[' || text[start..user.end].contains(&b']')) {
        let port = skip(text, user.end + 1, |byte| byte.is_ascii_digit());
        let is_port = port > user.end + 1 && b"/,?".contains(&byte(text, port));
        if !is_port && byte(text, user.end + 1) != b'/' {
            end = skip(text, user.end, |byte| is_in_url(byte) && byte != b'/');
            if memchr(b'@', &text[user.end..end]).is_none() {
                let further = skip_up_to(text, end, MAX_PASSWORD_BYTES, |byte| is_in_url(byte) && byte != b'@');
                // A scoped package or a pinned module has an `@` in its path.
                if byte(text, further) == b'@' && !looks::wordy(&text[end..further]) {
                    end = further + 1;
                }
            }
        }
    }
    let Some(at) = memrchr(b'@', &text[start..end]).map(|at| start + at) else { return 0 };
    if !starts_with(from(text, at), "@sha256:") {
        credentials(scan, start..user.end.min(at), at.min(user.end + 1)..at);
    }
    0
}

fn credentials(scan: &mut Scan<'_>, user: Range<usize>, password: Range<usize>) {
    let (name, word) = (&scan.text[user.clone()], &scan.text[password.clone()]);
    let is_filler = matches!(word, b"" | b"x" | b"x-oauth-basic");
    if is_filler && name.len() >= 20 && looks::random(name) && !looks::stand_in(name) {
        scan.mask(user, marker::URL_PASSWORD);
    } else if !is_filler && !looks::stand_in(word) {
        scan.mask(password, marker::URL_PASSWORD);
    }
}

/// The same, in a URL that is another's parameter.
pub(super) fn encoded_user(scan: &mut Scan<'_>, slashes: Range<usize>) -> usize {
    let text = scan.text;
    let (mut at, mut colon) = (slashes.end, None);
    while (is_name(byte(text, at)) || byte(text, at) == b'%') && !starts_with(from(text, at), "%2F") {
        if starts_with(from(text, at), "%3A") {
            colon = colon.or(Some(at));
        } else if let Some(colon) = colon.filter(|_| starts_with(from(text, at), "%40")) {
            credentials(scan, slashes.end..colon, colon + 3..at);
            break;
        }
        at += 1;
    }
    0
}

/// `user:password@tcp(host)`.
pub(super) fn go_dsn(scan: &mut Scan<'_>, protocol: Range<usize>) -> usize {
    let start = skip_back(scan.text, protocol.start, is_in_url);
    let colon = memchr(b':', &scan.text[start..protocol.start]).map(|at| start + at);
    if let Some(colon) = colon.filter(|colon| !marker::touches(scan.text, &(*colon..colon + 1))) {
        let password = skip_up_to(scan.text, colon + 1, 2, |byte| byte == b'/');
        // With a scheme before it, it is a URL.
        if password < colon + 3 {
            credentials(scan, start..colon, colon + 1..protocol.start);
        }
    }
    0
}

/// `jdbc:oracle:thin:user/password@host`.
pub(super) fn oracle(scan: &mut Scan<'_>, driver: Range<usize>) -> usize {
    let slash = skip(scan.text, driver.end, is_name);
    let at = skip_up_to(scan.text, slash, MAX_PASSWORD_BYTES, |byte| is_in_url(byte) && byte != b'@');
    if byte(scan.text, slash) == b'/' && byte(scan.text, at) == b'@' {
        credentials(scan, driver.end..slash, slash + 1..at);
    }
    0
}

pub(super) fn webhook(scan: &mut Scan<'_>, base: Range<usize>) -> usize {
    let text = scan.text;
    let start = if from(text, base.end).starts_with(b"b2/") { base.end + 3 } else { base.end };
    let end = skip(text, start, |byte| is_url_safe(byte) || b"/@:".contains(&byte));
    let end = skip_back(text, end, |byte| byte == b':').max(start);
    if end - start >= 14 && text[start..end].iter().any(u8::is_ascii_digit) {
        scan.mask(start..end, marker::WEBHOOK);
    }
    end
}
