//! E-mail addresses, and not the packages, images and remotes that are written like them.

use super::{
    Secret,
    bytes::{before, byte, contains, is_name, is_one_of, skip_back, skip_up_to},
    marker,
};

const FILES: &[&str] = &["png", "jpg", "jpeg", "gif", "svg", "webp", "js", "json", "service", "tgz", "patch"];

pub(super) fn find(text: &[u8], found: &mut Vec<Secret>) {
    for at in memchr::memchr_iter(b'@', text) {
        let end = skip_up_to(text, at + 1, 253, |byte| is_name(byte) && byte != b'_');
        let end = skip_back(text, end, |byte| matches!(byte, b'.' | b'-'));
        let Some(dot) = memchr::memrchr(b'.', &text[at..end]) else { continue };
        let top = &text[at + dot + 1..end];
        let mut start = skip_back(text, at, |byte| is_name(byte) || matches!(byte, b'+' | b'%'));
        start += usize::from(before(text, start) == b'\\' && b"nrt".contains(&text[start]));
        let word = &text[skip_back(text, start, |byte| byte > b' ' && !b"?&=\"'".contains(&byte))..start];
        let is_remote = &text[start..at] == b"git" || contains(word, "://") || word.ends_with(b"/");
        let is_domain = dot > 1 && top.len() >= 2 && top.iter().all(u8::is_ascii_alphabetic) && !is_one_of(top, FILES);
        let is_version =
            byte(text, at + 1).is_ascii_digit() && text[at..end].iter().filter(|it| **it == b'.').count() > 2;
        if start < at && is_domain && !is_remote && !is_version {
            found.push(Secret { range: start..end, kind: marker::EMAIL });
        }
    }
}
