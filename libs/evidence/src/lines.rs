//! Bytes to the text that a terminal would leave, with every line in its place.

use std::sync::LazyLock;

use forgeyard_domain::text::is_hidden;
use regex::Regex;

use crate::regex;

static ESCAPES: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\x1b(?:\[[0-9;:?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"));

/// Colours go before redaction looks at the text, since they can split a secret.
pub(crate) fn clean(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let text = ESCAPES.replace_all(&text, "");
    let mut cleaned = String::with_capacity(text.len());
    for line in text.split_terminator('\n') {
        let last_drawn = line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default();
        cleaned.extend(last_drawn.chars().filter(|c| !is_hidden(*c)));
        cleaned.push('\n');
    }
    cleaned
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_progress_and_bad_bytes_leave_the_lines_in_place() {
        let raw = b"\xef\xbb\xbf\x1b[31merror\x1b[0m: x\r\n10%\r50%\r100%\n\nbad \xff byte";
        assert_eq!(clean(raw), "error: x\n100%\n\nbad \u{fffd} byte\n");
    }
}
