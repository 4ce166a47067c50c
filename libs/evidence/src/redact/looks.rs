//! What a value looks like: words, chance, code, or something that only stands for a secret.

use super::{
    bytes::{byte, contains, is_name, is_one_of, is_word, skip, starts_with},
    marker,
};

/// The start of a value tells as much as all of it.
const SAMPLE_BYTES: usize = 128;

/// Words that say whether there is a secret, or what type it has.
const STATES: &[&str] = &[
    "true",
    "false",
    "yes",
    "no",
    "on",
    "off",
    "null",
    "nil",
    "none",
    "undefined",
    "unset",
    "empty",
    "missing",
    "required",
    "optional",
    "enabled",
    "disabled",
    "invalid",
    "expired",
    "unknown",
    "n/a",
    "not",
    "set",
    "ok",
    "passed",
    "failed",
    "skipped",
    "error",
    "read",
    "write",
    "inherit",
    "include",
    "omit",
    "same-origin",
    "redacted",
    "masked",
    "hidden",
    "filtered",
    "sensitive",
    "string",
    "str",
    "int",
    "number",
    "bool",
    "boolean",
    "any",
    "object",
    "bytes",
    "text",
    "await",
    "new",
    "bearer",
    "basic",
];

fn sample(value: &[u8]) -> &[u8] {
    &value[..value.len().min(SAMPLE_BYTES)]
}

/// The runs of letters in a name, parted where the case says that a word starts.
pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = skip(text, at, |byte| !byte.is_ascii_alphabetic());
        let capitals = skip(text, start, |byte| byte.is_ascii_uppercase());
        at = match capitals - start {
            0 | 1 => skip(text, capitals, |byte| byte.is_ascii_lowercase()),
            // The last capital of `APIKey` starts the next word.
            _ => capitals - usize::from(byte(text, capitals).is_ascii_lowercase()),
        };
        (at > start).then(|| &text[start..at])
    })
}

/// Whether most of the letters and digits are in words that could be spoken.
pub(super) fn wordy(value: &[u8]) -> bool {
    let value = sample(value);
    let speakable = |word: &&[u8]| {
        let consonants = word.split(|byte| b"aeiouy".contains(&(byte | 0x20))).map(<[u8]>::len).max().unwrap_or(0);
        word.len() >= 3 && consonants < word.len().min(5)
    };
    // Chance makes short words too, but seldom only those.
    let spoken: usize = words(value).filter(speakable).map(|word| word.len() - usize::from(word.len() == 3)).sum();
    spoken * 3 >= value.iter().filter(|byte| byte.is_ascii_alphanumeric()).count() * 2
}

/// Long, and made by a machine.
pub(super) fn random(value: &[u8]) -> bool {
    let value = sample(value);
    let letters = value.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    let longest = value.split(|byte| !byte.is_ascii_alphanumeric()).map(<[u8]>::len).max().unwrap_or(0);
    value.len() >= 16 && letters >= 3 && longest >= 9 && !value.contains(&b' ') && !wordy(value)
}

/// Digits and both cases in no order, which shows chance in fewer characters than `random` needs.
pub(super) fn scrambled(value: &[u8]) -> bool {
    let value = sample(value);
    let is_mixed = |run: &[u8]| {
        let has_all = [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase].map(|it| run.iter().any(it));
        run.len() >= 12 && has_all == [true; 3] && words(run).count() >= 4
    };
    value.iter().all(|byte| is_name(*byte) || b"+/=".contains(byte))
        && value.split(|byte| !byte.is_ascii_alphanumeric()).any(is_mixed)
        && !wordy(value)
}

/// Made by a machine, for where a name or a command already suggests a secret.
pub(super) fn generated(value: &[u8]) -> bool {
    random(value) || scrambled(value)
}

/// Base64 of random bytes, and so neither a path nor a digest in hex.
pub(super) fn key_material(run: &[u8]) -> bool {
    let run = sample(run);
    let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let is_mixed = capitals * 6 >= run.len() && !run.iter().all(u8::is_ascii_hexdigit);
    is_mixed && (capitals * 3 >= run.len() || !wordy(run))
}

/// Words and nothing else, as in `not-found` or `userName`.
pub(super) fn plain(value: &[u8]) -> bool {
    let is_prose = |byte: &u8| byte.is_ascii_alphabetic() || b" _-.,:'/".contains(byte) || !byte.is_ascii();
    let value = sample(value);
    let shifts = value.windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
    value.iter().all(is_prose) && !random(value) && (shifts < 2 || wordy(value))
}

/// Short words and numbers in lower case, joined as in `tls-cert-v2`.
pub(super) fn slug(value: &[u8]) -> bool {
    let is_part = |part: &[u8]| {
        let digits = skip(part, 0, |byte| byte.is_ascii_lowercase());
        part == b"k8s" || skip(part, digits, |byte| byte.is_ascii_digit()) == part.len()
    };
    let is_joint = |byte: &u8| b"-_./".contains(byte);
    value.iter().any(is_joint) && value.split(is_joint).all(is_part) && !random(value)
}

/// Whether it is safe to take every copy of a value for the secret.
pub(super) fn distinctive(value: &[u8]) -> bool {
    let is_phrase = value.len() >= 20 && value.contains(&b' ');
    let is_ordinary = plain(value) || slug(value) || code(value) || !value.iter().any(u8::is_ascii_alphabetic);
    value.len() >= 8 && (is_phrase || !is_ordinary)
}

/// Whether a value is masked already, refers to a secret that is elsewhere, or says that there is none.
pub(super) fn stand_in(value: &[u8]) -> bool {
    let is_filler = value.iter().all(|byte| matches!(byte, b'x' | b'X') || !byte.is_ascii_alphanumeric());
    let is_stars = value.starts_with(b"***") || value.ends_with(b"***");
    (is_filler && (value.is_ascii() || value.starts_with("•".as_bytes())))
        || is_stars
        || is_one_of(value, STATES)
        || is_bracketed(value)
        || is_reference(value)
        || contains(value, "${")
        || contains(value, marker::OPEN)
}

/// `[secure]`, `<your token>`, `(sensitive value)`, `{password}`.
fn is_bracketed(value: &[u8]) -> bool {
    let [b'[' | b'<' | b'(' | b'{', inner @ ..] = value else { return false };
    let end = skip(inner, 0, |byte| !b"]>)}".contains(&byte));
    let is_closed = end + 2 >= inner.len() || b" ,.;/@&".contains(&inner[end + 1]);
    is_closed && (plain(&inner[..end]) || wordy(&inner[..end]) || end < 3) || starts_with(inner, "redacted")
}

fn is_reference(value: &[u8]) -> bool {
    const SCHEMES: [&str; 10] =
        ["env:", "env.", "file:", "secrets.", "var.", "vault:", "op://", "arn:", "ref+", "process.env"];
    let is_variable = |name: &[u8]| {
        let name = &name[..skip(name, 0, is_word)];
        let is_one_case = !name.iter().any(u8::is_ascii_lowercase) || !name.iter().any(u8::is_ascii_uppercase);
        name.first().is_some_and(|first| !first.is_ascii_digit()) && (is_one_case || wordy(name))
    };
    match value {
        [b'$' | b'#' | b'%' | b'{', b'{', ..] | [b'$' | b'%', b'(', ..] | [b'<' | b'{', b'%', ..] => true,
        [b'$', b'0'..=b'9'] | [b'%', _] | [b'%', b's', .., b'%', b's'] | [b'%', b'+' | b'#', _] => true,
        [b'\\', rest @ ..] => rest.starts_with(b"$") && is_reference(rest),
        [b'$', name @ ..] => is_variable(name) && b"\n:./-[ @$".contains(&byte(name, skip(name, 0, is_word))),
        [b'%', name @ .., b'%'] | [b'@', name @ .., b'@'] => is_variable(name),
        _ => SCHEMES.iter().any(|scheme| value.starts_with(scheme.as_bytes())),
    }
}

/// Where a secret is kept, which a failure often turns on.
pub(super) fn place(value: &[u8]) -> bool {
    const ENDINGS: [&str; 14] = [
        ".json", ".pem", ".key", ".txt", ".yaml", ".yml", ".p12", ".jks", ".env", ".gpg", ".enc", ".xml", ".js", ".py",
    ];
    const STARTS: [&str; 9] = ["./", "../", "~/", "http://", "https://", "/home/", "/tmp/", "/var/", "/run/"];
    let is_rooted = value.starts_with(b"/") && value.iter().all(|byte| is_name(*byte) || b"/@".contains(byte));
    matches!(value, [b'A'..=b'Z', b':', b'\\' | b'/', ..])
        || STARTS.iter().any(|start| value.starts_with(start.as_bytes()))
        || ENDINGS.iter().any(|ending| value.ends_with(ending.as_bytes()))
        || (is_rooted && (value.len() < 16 || !key_material(value)))
}

/// `^3.4.0`, which follows the name of a package such as `registry-auth-token`.
pub(super) fn version(value: &[u8]) -> bool {
    let start = skip(value, 0, |byte| b"^~<>=v ".contains(&byte));
    let dot = skip(value, start, |byte| byte.is_ascii_digit());
    (1..5).contains(&(dot - start)) && byte(value, dot) == b'.' && byte(value, dot + 1).is_ascii_digit() && {
        let end = skip(value, dot, |byte| byte.is_ascii_digit() || byte == b'.');
        !byte(value, end).is_ascii_alphabetic()
    }
}

/// When a secret expires, or where it is in memory.
pub(super) fn time_or_address(value: &[u8]) -> bool {
    match value {
        [b'2', b'0', _, _, b'-', _, _, b'-', _, _, b'T' | b' ', ..] => true,
        [b'0', b'x', digits @ ..] => digits.len() <= 16 && digits.iter().all(u8::is_ascii_hexdigit),
        _ => false,
    }
}

/// An expression or a type, as in the source that a compiler quotes.
pub(super) fn code(value: &[u8]) -> bool {
    let start = skip(value, 0, |byte| b"&*@:!(".contains(&byte));
    let end = skip(value, start, |byte| is_word(byte) || b".:?$".contains(&byte));
    let (path, rest) = (&value[start..end], &value[end..]);
    if !byte(path, 0).is_ascii_alphabetic() && byte(path, 0) != b'_' {
        return value.starts_with(b"&'")
            || matches!(value, [b'{' | b'[', b'"' | b'\'' | b'{' | b'[', ..] | [b'#', b'<', ..]);
    }
    let is_short = path.len() <= 6 && !path[1..].iter().any(u8::is_ascii_uppercase);
    let is_spoken =
        wordy(path) || slug(path) || path.iter().all(|byte| byte.is_ascii_lowercase() || b"_.:".contains(byte));
    let is_spoken = is_spoken || contains(path, "::") || words(path).any(|word| word.len() >= 7 && wordy(word));
    match rest {
        b"()" => true,
        [b'(' | b'[' | b'<' | b'{', ..] | [b'!', b'(' | b'[', ..] | [b'-', b'>', ..] => {
            let is_whole = b"([{)]>}?".contains(&rest[rest.len() - 1]);
            if is_short && !wordy(path) { is_whole } else { is_spoken && (is_whole || !random(value)) }
        }
        [] | [b'!'] => {
            let is_field = path.windows(2).any(|pair| b".:".contains(&pair[0]) && pair[1].is_ascii_alphabetic());
            is_spoken && (is_field || (start > 0 && plain(path)))
        }
        _ => false,
    }
}
