//! Passwords on command lines, where only the program says what a short flag means.

use std::ops::Range;

use memchr::memmem;

use super::{
    bytes::{
        before, byte, contains, ends_line, from, lead, line_end, previous_line, skip, skip_blanks, skip_up_to,
        starts_word,
    },
    headers, looks, marker,
    scan::Scan,
    value::{self, after_quote},
};

pub(super) struct Tool {
    /// How the program's name starts.
    pub(super) names: &'static [&'static str],
    flags: &'static [(&'static str, Takes)],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    Password,
    /// Only with no blank between, since the next word is a database's name.
    Joined,
    /// Only the first, since the rest of the line is another program's.
    Once,
    /// `user:password`.
    Login,
    Cookies,
}

use Takes::{Cookies, Joined, Login, Once, Password};

pub(super) const TOOLS: &[Tool] = &[
    Tool { names: &["mysql", "mariadb"], flags: &[("-p", Joined)] },
    Tool { names: &["login"], flags: &[("-p", Password)] },
    Tool { names: &["mongo", "twine"], flags: &[("-p", Password)] },
    Tool { names: &["sshpass"], flags: &[("-p", Once)] },
    Tool {
        names: &["curl"],
        flags: &[("-u", Login), ("-U", Login), ("--user", Login), ("--proxy-user", Login), ("-b", Cookies)],
    },
    Tool { names: &["redis-cli", "valkey-cli"], flags: &[("-a", Password)] },
    Tool { names: &["sqlcmd"], flags: &[("-P", Password)] },
    Tool { names: &["ldapsearch", "ldapadd", "ldapmodify"], flags: &[("-w", Password)] },
    Tool { names: &["-keychain"], flags: &[("-p", Password)] },
    Tool { names: &["security import"], flags: &[("-P", Password)] },
    Tool { names: &["ssh-keygen"], flags: &[("-N", Password), ("-P", Password)] },
    Tool { names: &["gh secret set"], flags: &[("--body", Password), ("-b", Password)] },
    Tool { names: &["signtool"], flags: &[("/p", Password)] },
    Tool { names: &["nuget"], flags: &[("-k", Password)] },
    Tool { names: &["codecov"], flags: &[("-t", Password)] },
    Tool { names: &["openssl"], flags: &[("-k", Password), ("-K", Password), ("-passin", Login), ("-passout", Login)] },
];

impl Tool {
    pub(super) fn read(&self, scan: &mut Scan<'_>, name: Range<usize>) -> usize {
        let text = scan.text;
        let mut at =
            after_quote(text, skip_up_to(text, name.end, 16, |byte| byte.is_ascii_lowercase() || byte == b'.'));
        let is_named = self.names.iter().any(|it| it.as_bytes() == &text[name.clone()]);
        let is_word = byte(text, name.start) == b'-' || starts_word(text, name.start);
        if !is_named || !is_word || !b" ,".contains(&byte(text, at)) || is_argument(text, name.start) {
            return 0;
        }
        while let Some(start) = next_word(text, at) {
            let word = value::read(text, start);
            at = word.end.max(start + 1);
            let Some((range, takes)) = self.argument(text, &word) else { continue };
            at = at.max(range.end);
            match takes {
                Cookies => at = at.max(headers::cookie_list(scan, range.start)),
                Login => login(scan, range),
                _ => password(scan, range),
            }
            if takes == Once {
                break;
            }
        }
        at
    }

    fn argument(&self, text: &[u8], word: &value::Value) -> Option<(Range<usize>, Takes)> {
        let written = &text[word.range.clone()];
        self.flags.iter().find_map(|(flag, takes)| {
            let rest = word.range.start + flag.len();
            let range = match written.strip_prefix(flag.as_bytes()) {
                Some([]) if !word.is_quoted && value::quote(text, rest).is_some() => value::read(text, rest).range,
                Some([]) if *takes == Joined => return None,
                Some([]) => value::read(text, next_word(text, word.end)?).range,
                Some([b'=', ..]) => value::read(text, rest + 1).range,
                Some(_) if word.is_quoted && flag.len() == 2 => rest..word.range.end,
                Some(_) if flag.len() == 2 && matches!(takes, Joined | Once | Login) => value::read(text, rest).range,
                // As in `curl -sSu`.
                None if *flag == "-u" && is_cluster(written) => value::read(text, next_word(text, word.end)?).range,
                _ => return None,
            };
            (byte(text, range.start) != b'-' || before(text, range.start) != b' ').then_some((range, *takes))
        })
    }
}

fn is_cluster(word: &[u8]) -> bool {
    matches!(word, [b'-', flags @ .., b'u'] if flags.iter().all(|flag| b"sSfLkviI".contains(flag)))
}

/// In `docker run --name mysql -p3306:3306` and `cargo test login -p api`, the flags are another program's.
fn is_argument(text: &[u8], name: usize) -> bool {
    let lead = lead(text, name);
    lead.ends_with(b"--name ") || lead.ends_with(b"test ") || lead.ends_with(b"-p ")
}

/// The next word of the same command, in a shell's line or a printed list.
fn next_word(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at = skip(text, at, |byte| b" \t,".contains(&byte));
        match from(text, at) {
            [b'\\', b'\n', ..] => at += 2,
            [] | [..b' ' | b'|' | b';' | b']', ..] | [b'&', b'&' | b' ', ..] | [b'\\', b'n', ..] => return None,
            _ => return Some(at),
        }
    }
}

fn password(scan: &mut Scan<'_>, range: Range<usize>) {
    let value = &scan.text[range.clone()];
    let is_ports = value.contains(&b':') && value.iter().all(|byte| byte.is_ascii_digit() || b":.".contains(byte));
    if value.len() >= 3 && !is_ports && !looks::stand_in(value) && !looks::place(value) {
        scan.mask(range, marker::PASSWORD);
    }
}

fn login(scan: &mut Scan<'_>, range: Range<usize>) {
    let text = scan.text;
    let user = marker::skip(text, range.start).min(range.end);
    let Some(colon) = memchr::memchr(b':', &text[user..range.end]).map(|at| user + at) else { return };
    // OpenSSL's words for where a password is.
    if matches!(&text[range.start..colon], b"env" | b"file") {
        return;
    }
    let is_quoted = b"\"'".contains(&before(text, range.start));
    if !is_quoted && value::quote(text, colon + 1).is_some() {
        password(scan, value::read(text, colon + 1).range);
    } else if colon + 1 == range.end && looks::random(&text[range.start..colon]) {
        password(scan, range.start..colon);
    } else {
        password(scan, colon + 1..range.end);
    }
}

/// `echo PASSWORD | docker login --password-stdin`, which `set -x` prints as two lines in either order.
pub(super) fn piped(scan: &mut Scan<'_>, flag: Range<usize>) -> usize {
    let text = scan.text;
    let (lead, end) = (lead(text, flag.start), line_end(text, flag.end));
    let start = flag.start - lead.len();
    if let Some(at) = memmem::rfind(lead, b"echo ").filter(|at| lead[*at..].contains(&b'|')) {
        echoed(scan, start + at, |after| byte(text, skip_blanks(text, after)) == b'|');
    } else if contains(lead, "+ ") {
        let above = previous_line(text, flag.start);
        let below = &from(text, end + 1)[..skip_up_to(text, end + 1, 80, |byte| byte != b'\n') - end - 1];
        for (line, start) in [(above, start.saturating_sub(above.len() + 1)), (below, end + 1)] {
            if let Some(at) = memmem::find(line, b"+ echo ") {
                echoed(scan, start + at + 2, |after| ends_line(text, after));
            }
        }
    }
    end
}

/// A token that is a command's first argument.
pub(super) fn positional(scan: &mut Scan<'_>, command: Range<usize>) -> usize {
    let value = value::read(scan.text, command.end);
    let token = &scan.text[value.range.clone()];
    if looks::generated(token) && !looks::stand_in(token) && !token.starts_with(b"-") {
        scan.mask(value.range, marker::TOKEN);
    }
    value.end
}

fn echoed(scan: &mut Scan<'_>, echo: usize, is_whole: impl Fn(usize) -> bool) {
    let start = echo + "echo ".len();
    let value = value::read(scan.text, if from(scan.text, start).starts_with(b"-n ") { start + 3 } else { start });
    // A script also echoes what it is about to do.
    if is_whole(value.end) && !looks::plain(&scan.text[value.range.clone()]) {
        password(scan, value.range);
    }
}

/// What follows GitHub's `::add-mask::`, Azure's `issecret=true]` or SQL's `IDENTIFIED BY`.
pub(super) fn argument(scan: &mut Scan<'_>, phrase: Range<usize>) -> usize {
    let value = value::read(scan.text, phrase.end);
    let is_sql = before(scan.text, phrase.end) == b' ';
    if !is_sql || (value.is_quoted && before(scan.text, value.range.start) == b'\'') {
        password(scan, value.range);
    }
    value.end
}
