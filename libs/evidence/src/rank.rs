//! Which lines of a log are most likely to show why it failed.

use std::{ops::Range, sync::LazyLock};

use forgeyard_domain::recommendation::Cause;
use regex::{RegexSet, RegexSetBuilder};

const BEFORE: usize = 1;
const AFTER: usize = 5;
const TAIL_BLOCK: usize = 8;
const MOST_BLOCKS: usize = 200;

/// What a line can say about a failure, most specific first.
const SIGNALS: &[(u8, Cause, &str)] = &[
    (9, Cause::Resources, r"(?i)no space left on device|out of memory|cannot allocate memory"),
    (8, Cause::Test, r"^\s*(?:--- )?FAIL(?:ED)?:? \S|^not ok |\.\.\. FAILED$|AssertionError|assertion .*failed"),
    (8, Cause::Code, r"^error\[E\d+\]|:\d+:\d+: (?:fatal )?error|error TS\d+|SyntaxError|panicked at|^panic: "),
    (
        7,
        Cause::Dependency,
        r"(?i)ERESOLVE|no matching (?:distribution|version)|could not resolve dependenc|ModuleNotFoundError",
    ),
    (7, Cause::Permission, r"(?i)permission denied|401 Unauthorized|403 Forbidden|authentication failed"),
    (
        7,
        Cause::Network,
        r"(?i)connection (?:refused|reset)|could not resolve host|bad address|502 Bad Gateway|503 Service",
    ),
    (6, Cause::Config, r"(?i): (?:command )?not found$|unbound variable|parameter not set"),
    (6, Cause::Timeout, r"(?i)timed out|deadline exceeded"),
    (5, Cause::Unknown, r"(?i)^\W*(?:error|fatal)\b|[a-z](?:Error|Exception): "),
    (2, Cause::Unknown, r"(?i)\b(?:failed|failure|error)\b"),
];

#[expect(clippy::expect_used, reason = "the patterns are literals that the tests run")]
static SET: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSetBuilder::new(SIGNALS.iter().map(|signal| signal.2)).build().expect("the built-in signals are valid")
});

/// A line that tells of a failure.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Anchor {
    pub(crate) line: usize,
    pub(crate) weight: u8,
    pub(crate) cause: Cause,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) lines: Range<usize>,
    pub(crate) anchor: Option<Anchor>,
}

/// Blocks that do not overlap: around the strongest and earliest signals first, then back from the end.
pub(crate) fn rank(lines: &[&str]) -> Vec<Block> {
    let signal = |(line, text): (usize, &&str)| {
        let (weight, cause, _) = SIGNALS[SET.matches(text).into_iter().next()?];
        Some(Anchor { line, weight, cause })
    };
    let mut anchors: Vec<_> = lines.iter().enumerate().filter_map(signal).collect();
    anchors.sort_by_key(|anchor| std::cmp::Reverse(anchor.weight));

    let around_anchors = anchors.into_iter().map(|anchor| (anchor.line, BEFORE, AFTER, Some(anchor)));
    let from_the_end = (0..lines.len()).rev().map(|line| (line, TAIL_BLOCK - 1, 0, None));
    let mut taken = vec![false; lines.len()];
    let mut blocks = Vec::new();
    for (line, before, after, anchor) in around_anchors.take(MOST_BLOCKS).chain(from_the_end) {
        if blocks.len() == 2 * MOST_BLOCKS {
            break;
        }
        if !taken[line] {
            let start = line - taken[..line].iter().rev().take(before).take_while(|taken| !**taken).count();
            let end = line + taken[line..].iter().take(after + 1).take_while(|taken| !**taken).count();
            taken[start..end].fill(true);
            blocks.push(Block { lines: start..end, anchor });
        }
    }
    blocks
}
