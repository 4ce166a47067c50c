//! The path that a diff's headers mean.

use regex::regex;

/// A name as it follows `+++` or `rename to`: Git quotes an odd one, and `diff` puts a time after it.
pub(super) fn name(written: &str) -> String {
    match written.strip_prefix('"') {
        Some(quoted) => unquoted(quoted).0,
        None => {
            let name = written.split('\t').next().unwrap_or(written);
            // An editor may have turned the tab into spaces.
            let name = regex!(r" +\d{4}-\d\d-\d\d \d\d:.*$").replace(name, "");
            name.trim_end().replace('\\', "/")
        }
    }
}

/// Undoes C's escapes up to the closing quote, and gives what follows that.
fn unquoted(quoted: &str) -> (String, &str) {
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, more) = match rest {
            [] => break,
            [b'"', more @ ..] => {
                rest = more;
                break;
            }
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', more @ ..] => {
                ((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), more)
            }
            [b'\\', b't' | b'n' | b'r', more @ ..] => (b' ', more),
            [b'\\', byte, more @ ..] | [byte, more @ ..] => (*byte, more),
        };
        bytes.push(byte);
        rest = more;
    }
    (String::from_utf8_lossy(&bytes).into_owned(), quoted.get(quoted.len() - rest.len()..).unwrap_or_default())
}

/// From what follows `diff --git`. Both names may hold spaces, so they are parted where they agree.
pub(super) fn of_git_header(both: &str) -> Option<String> {
    let both = both.trim_end();
    if let Some(quoted) = both.strip_prefix('"') {
        let (old, rest) = unquoted(quoted);
        return Some(of_pair(&old, &name(rest.trim_start())));
    }
    let pairs = || both.match_indices(' ').take(64).map(|(at, _)| (&both[..at], &both[at + 1..]));
    let agree = |(old, new): &(&str, &str)| {
        old == new || old.split_once('/').zip(new.split_once('/')).is_some_and(|(old, new)| old.1 == new.1)
    };
    let (old, new) =
        pairs().find(agree).or_else(|| pairs().find(|(_, new)| new.starts_with("b/"))).or(pairs().next())?;
    Some(of_pair(old, &name(new)))
}

/// What both names end in, which leaves out `a/` and `b/`, or the two folders that were compared.
pub(super) fn of_pair(old: &str, new: &str) -> String {
    let shared = old.rsplit('/').zip(new.rsplit('/')).take_while(|(old, new)| old == new);
    let length: usize = shared.map(|(part, _)| part.len() + 1).sum();
    let path = match (old, new) {
        ("/dev/null", new) => new.strip_prefix("b/").unwrap_or(new),
        (old, "/dev/null") => old.strip_prefix("a/").unwrap_or(old),
        _ if old.starts_with("a/") && new.starts_with("b/") => &new[2..],
        _ if length > 0 => &new[new.len() + 1 - length..],
        _ => new,
    };
    path.trim_start_matches("./").to_owned()
}
