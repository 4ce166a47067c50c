//! What programs that run other programs put before each of their lines.

/// Wrappers nest, as turbo does inside BuildKit, but not deeply.
const MAX_DEPTH: usize = 3;

/// A line as its own tool printed it, with that tool's indentation.
pub(crate) fn unwrap(mut line: &str) -> &str {
    for _ in 0..MAX_DEPTH {
        let inner = match line.as_bytes().first() {
            Some(b'#') => line.strip_prefix("##[error]").or_else(|| buildkit(line)),
            Some(b'[') => kubectl(line),
            Some(b' ') => ant(line),
            Some(b'a'..=b'z' | b'@' | b'.') => named(line),
            _ => None,
        };
        let Some(inner) = inner else { break };
        line = inner;
    }
    line
}

/// Parts a text after its first run of some bytes, which must be ASCII.
fn span(text: &str, within: impl Fn(u8) -> bool) -> Option<(&str, &str)> {
    let length = text.bytes().position(|byte| !within(byte)).unwrap_or(text.len());
    text.split_at_checked(length).filter(|_| length > 0)
}

/// An empty line may have lost the space after its prefix.
fn after_space(text: &str) -> Option<&str> {
    if text.is_empty() { Some(text) } else { text.strip_prefix(' ') }
}

/// `#12 3.456 `
fn buildkit(line: &str) -> Option<&str> {
    let digits = |text| span(text, |byte| byte.is_ascii_digit()).map(|(_, rest)| rest);
    let seconds = digits(line.strip_prefix('#')?)?.strip_prefix(' ')?;
    after_space(digits(digits(seconds)?.strip_prefix('.')?)?)
}

/// `[pod/web/app] `
fn kubectl(line: &str) -> Option<&str> {
    after_space(line.strip_prefix("[pod/")?.split_once(']')?.1)
}

/// `    [javac] `, which Ant aligns to the right of a fixed column.
fn ant(line: &str) -> Option<&str> {
    let (label, rest) = line.split_at_checked("    [javac]".len())?;
    let task = label.strip_suffix(']')?.trim_start().strip_prefix('[')?;
    after_space(rest).filter(|_| is_task(task))
}

/// Prefixes that begin with the name of a service or package.
fn named(line: &str) -> Option<&str> {
    let (name, rest) = span(line, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'@' | b'/' | b'.' | b'_' | b'-'))?;
    let is_file = || name.rsplit('/').next().is_some_and(|last| last.contains('.'));
    match rest.split_at_checked(1)? {
        // turbo's `web:test: `
        (":", rest) => script(rest).filter(|_| !is_file() && !is_level(name)),
        (" ", rest) if rest.starts_with([' ', '|']) => compose(name, rest),
        // pnpm's `packages/web test: `
        (" ", rest) if name == "." || (name.contains('/') && !is_file()) => script(rest),
        _ => None,
    }
}

/// `web-1  | `. Without the replica's number it could be a row of any table.
fn compose<'a>(name: &str, rest: &'a str) -> Option<&'a str> {
    let service = name.trim_end_matches(|c: char| c.is_ascii_digit());
    after_space(rest.trim_start().strip_prefix('|')?)
        .filter(|_| service.len() < name.len() && service.ends_with(['-', '_']))
}

/// What follows `test: ` or `test:unit: `.
fn script(text: &str) -> Option<&str> {
    let (script, rest) = span(text, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b':' | b'_' | b'-'))?;
    after_space(rest).filter(|_| script.strip_suffix(':').is_some_and(|script| script.split(':').all(is_task)))
}

fn is_task(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains(' ') && !is_level(name)
}

fn is_level(word: &str) -> bool {
    matches!(word, "error" | "fatal" | "failed" | "panic" | "warning" | "warn" | "note" | "info" | "debug")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_go_and_indentation_stays() {
        for prefix in [
            "#12 3.456 ",
            "##[error]",
            "web-1  | ",
            "db_1 | ",
            "web:test: ",
            "@shop/web:test:unit: ",
            "packages/a test: ",
            ". build: ",
            "[pod/web-0/app] ",
            "    [javac] ",
            "     [exec] ",
            "#7 12.30 web:build: ",
        ] {
            assert_eq!(unwrap(&format!("{prefix}  at x")), "  at x", "{prefix}");
            assert_eq!(unwrap(prefix.trim_end()), "", "{prefix}");
        }
    }

    #[test]
    fn a_tools_own_beginnings_stay() {
        for line in [
            "12 | let x = 1;",
            "   | ^^^",
            "file.c:3: error: no",
            "configure:3: checking",
            "main.o:main: undefined",
            "std::io: broken",
            "error:root: no",
            "src/a.ts error: no",
            "bin/ld error: no",
            "index.js  |  100 |",
            "#12 [build 2/4] RUN make",
            "#12 0.5s",
            "    [cause]: Error",
            "    [error] no",
            "    [1 2 3] no",
            "aé",
            "         éé",
            "",
        ] {
            assert_eq!(unwrap(line), line);
        }
    }
}
