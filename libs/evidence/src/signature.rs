//! What stays the same when a failure happens again.

use forgeyard_domain::{digest::Digest, recommendation::Cause};

const TEMPORARY: &[&str] = &["/tmp/", "/temp/", "/_temp/", "/var/folders/", "\\temp\\"];
const CALENDAR: &str = "Mon Tue Wed Thu Fri Sat Sun Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec AM PM";

/// The line number is left out, so that an edit higher up the file does not make a new failure.
pub(crate) fn signature(cause: Cause, test: Option<&str>, file: Option<&str>, message: &str) -> Digest {
    // Runners differ in where they check a project out.
    let file = file.and_then(|file| file.rsplit(['/', '\\']).next()).unwrap_or_default();
    Digest::of_parts([&cause.to_string(), test.unwrap_or_default(), &steady(file), &steady(message)])
}

fn steady(text: &str) -> String {
    let mut words = Vec::new();
    for token in text.split_whitespace() {
        let lower = token.to_ascii_lowercase();
        if TEMPORARY.iter().any(|folder| lower.contains(folder)) {
            continue;
        }
        let token = if token.trim_start_matches(['\'', '"', '(', '`']).starts_with('/') {
            token.rsplit('/').next().unwrap_or(token)
        } else {
            token
        };
        for name in token.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_')) {
            // What follows an id in a name is an id too, as in a UUID or a pod's name.
            words.extend(name.split(['-', '_']).take_while(|word| !is_volatile(word)).filter(|word| !word.is_empty()));
        }
    }
    words.join(" ")
}

/// A number, with any unit, or an id. A code such as E0308 or a name such as i32 is neither.
fn is_volatile(word: &str) -> bool {
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_hex = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hex
        || word.starts_with(|c: char| c.is_ascii_digit())
        || has_digit && (stem.contains(|c: char| c.is_ascii_digit()) || word.len() - stem.len() > 4)
        || word.len() > 5 && word.starts_with("tmp")
        || CALENDAR.split(' ').any(|name| name == word)
        // Kubernetes makes its suffixes without vowels.
        || word.len() == 5 && word.bytes().all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(message: &str) -> Digest {
        signature(Cause::Network, None, None, message)
    }

    #[test]
    fn times_paths_ports_and_ids_do_not_count() {
        for (one, other) in [
            (
                "Mon Jan 5 09:01:02 2026 dial 10.0.0.1:4001: refused",
                "Tue Feb 17 23:59:00 2026 dial 10.9.8.7:52: refused",
            ),
            ("2026-01-05T09:01:02Z no reply in 30.2s", "2026-11-25T19:41:52Z no reply in 950ms"),
            ("cannot open '/tmp/pytest-3/abc/x.db'", "cannot open '/var/folders/zq/T/tmpk_ab/y.db'"),
            ("no /home/runner/work/a/b.json", "no /builds/acme/b.json"),
            ("request 3f2c9a1e-abcd-4e0f-9c1d-aa00bb11cc22 lost", "request deadbeef-0b1c-face-8a7b-0123456789ab lost"),
            ("pod web-7d9f8b6c5-x7k2p at 0xc000123", "pod web-f6b49c7d8-qwrtz at 0x7ffe"),
        ] {
            assert_eq!(of(one), of(other), "{one}");
        }
    }

    #[test]
    fn names_and_codes_count() {
        for (one, other) in [
            ("error[E0308]", "error[E0425]"),
            ("expected i32", "expected u64"),
            ("no module left-pad", "no module right-pad"),
            ("cannot reach db.example:5432", "cannot reach cache.example:5432"),
        ] {
            assert_ne!(of(one), of(other), "{one}");
        }
        assert_ne!(signature(Cause::Test, Some("t[1]"), None, ""), signature(Cause::Test, Some("t[2]"), None, ""));
    }
}
