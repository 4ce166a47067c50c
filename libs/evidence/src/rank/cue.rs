//! How strongly one line, read alone, tells of a failure.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::{tools::leading_place, verdict::is_framing};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Blank,
    /// A test that passed.
    Passing,
    /// It says only that something before it failed.
    Symptom,
    /// A frame of a stack trace.
    Frame,
    Warning,
    Plain,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Cue {
    pub(super) kind: Kind,
    /// From 0 to about 1.
    pub(super) strength: f32,
    /// How far from the line's end its most telling word begins.
    pub(super) from_end: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    /// Strong as a label, and fair in a sentence.
    Failure,
    /// Strong wherever it stands.
    Disaster,
    Trouble,
    Doubt,
    Warning,
    /// The line passes on or sums up a failure that was told before it.
    Relay,
}

const WORDS: &[(Word, &str)] = &[
    (
        Word::Failure,
        "error|errors|errored|err|fail|failed|failure|failures|failing|fatal|panic|exception|aborted|critical",
    ),
    (
        Word::Disaster,
        "segmentation fault|core dumped|panicked|traceback (most|undefined reference|undefined symbol|no space left|\
         out of memory|command not found|not ok|permission denied|bad gateway|service unavailable|data race|\
         stack overflow|sigsegv|sigabrt|oomkilled|uncaught|unhandled|assertion",
    ),
    (
        Word::Trouble,
        "cannot|can't|can not|could not|couldn't|unable to|not found|no such|does not|doesn't|did not|is not|are not|\
         was not|not available|invalid|missing|undefined|unexpected|expected|unknown|unrecognized|unsupported|denied|\
         refused|forbidden|unauthorized|timed out|killed|mismatch|violation|violations|vulnerability|vulnerabilities|\
         conflict|illegal|incorrect|incompatible|broken|crashed|offenses|problems|exceeded|rejected|aborting|wrong",
    ),
    (Word::Doubt, "please|must|should|timeout|required|duplicate|unused|differ|differs|outdated|out of date|actual"),
    (Word::Warning, "warning|warn|deprecated|deprecationwarning|notice|retrying"),
    (
        Word::Relay,
        "exited with|exit code|exit status|non-zero|nonzero|errored after|build failed|build failure|compilation failed|\
         test failed|tests failed|failing tests|test failures|command failed|failed to execute goal|tests run|\
         execution failed for|script failed|job failed|total time",
    ),
];

/// How lines begin that only pass a failure on, or give stock advice about it.
const SYMPTOMS: &str = "npm ERR!|npm error|make: ***|make[|gmake|ninja: build stopped|error Command failed|\
    info Visit |exit status |BUILD FAILED|FAILURE: Build|[INFO] BUILD FAILURE|[INFO] ---|[INFO] Total time|\
    [INFO] Finished at|[INFO] Final Memory|[ERROR] ->|[ERROR] To see the full|[ERROR] Re-run Maven|\
    [ERROR] For more information|[ERROR] [Help|[ERROR] After correcting|[ERROR]   mvn|* Try:|* Get more help|\
    Run with --|> Run with --|> Get more help|error: could not compile|error: aborting due|error: test failed|\
    For more information about|ELIFECYCLE|ERROR: failed to solve|ERROR: InvocationError|Error: Process completed|\
    Error: Process exited|error: script |Your build has been stopped|Makefile:|cc1: all warnings|collect2: error";

const PASSING_STARTS: &[&str] =
    &["✓", "✔", "√", "ok ", "ok\t", "PASS", "--- PASS", "--- SKIP", "=== ", "[ OK ]", "[       OK ]", "[ RUN ", "[+] "];
const PASSING_ENDS: &[&str] = &[" ok", " OK", " PASSED", " SKIPPED", " STARTED", " passed", " ignored", " SUCCESS"];

struct Lexicon {
    finder: AhoCorasick,
    words: Vec<Word>,
}

#[expect(clippy::expect_used, reason = "the words are literals that the tests run")]
static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let (words, texts): (Vec<_>, Vec<_>) =
        WORDS.iter().flat_map(|(word, all)| all.split('|').map(move |text| (*word, text))).unzip();
    let mut finder = AhoCorasick::builder();
    finder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::DFA));
    Lexicon { finder: finder.prefilter(false).build(texts).expect("the words are valid"), words }
});

static SYMPTOM_STARTS: LazyLock<Vec<&str>> = LazyLock::new(|| SYMPTOMS.split('|').collect());

/// The strength of a line's words and shape, which is all that most lines are asked for.
pub(super) fn strength(text: &str) -> (f32, usize, bool) {
    let text = text.trim_ascii();
    let (mut best, mut second, mut at, mut warned) = (shape(text), 0.0f32, 0, false);
    let mut relays = false;
    for found in LEXICON.finder.find_iter(text) {
        let (before, rest) = text.split_at(found.start());
        let (word, after) = rest.split_at(found.len());
        let class = LEXICON.words[found.pattern().as_usize()];
        let strength = weigh(class, before, word, after);
        // ESLint's cross also heads "1 problem (0 errors, 1 warning)".
        if class == Word::Failure && at == 0 && text.starts_with('✖') && is_none(before, after) {
            best = 0.0;
        }
        warned |= class == Word::Warning && strength > 0.0 && best < 0.9;
        relays |= class == Word::Relay;
        if strength > best {
            (second, best, at) = (best, strength, found.start());
        } else {
            second = second.max(strength);
        }
    }
    let strength = (best + 0.2 * second) * if relays { 0.55 } else { 1.0 };
    (if warned { strength * 0.35 } else { strength }, text.len() - at, warned)
}

pub(super) fn cue(whole: &str) -> Cue {
    let text = crate::tools::unwrap(whole).trim_ascii();
    let (strength, from_end, warned) = strength(text);
    let kind = if !text.contains(char::is_alphanumeric) {
        Kind::Blank
    } else if is_passing(text) {
        Kind::Passing
    } else if is_framing(whole) || text == "[ERROR]" || SYMPTOM_STARTS.iter().any(|start| text.starts_with(start)) {
        Kind::Symptom
    } else if is_frame(text) {
        Kind::Frame
    } else if warned {
        Kind::Warning
    } else {
        Kind::Plain
    };
    let strength = match kind {
        Kind::Blank | Kind::Passing => 0.0,
        Kind::Frame => strength.min(0.15),
        Kind::Symptom => strength * 0.3,
        _ if whole.starts_with("##[error]") => strength.max(1.0),
        _ => strength,
    };
    Cue { kind, strength, from_end }
}

fn weigh(class: Word, before: &str, word: &str, after: &str) -> f32 {
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '/' | '\\');
    let goes_on = |mark: char| after.strip_prefix(mark).is_some_and(|rest| rest.starts_with(is_name));
    if after.starts_with(is_name)
        || goes_on('.')
        || goes_on('-')
        || after.starts_with(['@', '(']) && after.len() > 1 && word != "error"
    {
        return 0.0;
    }
    if before.ends_with(is_name) || before.ends_with(['.', '-']) && !before.ends_with("..") {
        // The end of a name such as `ValueError:`.
        let is_thrown = matches!(word, "Error" | "Exception" | "Failure")
            && (after.is_empty() || after.starts_with(": ") || after == ":");
        return if is_thrown { 1.0 } else { 0.0 };
    }
    match class {
        Word::Failure if is_none(before, after) => 0.0,
        Word::Failure
            if before.ends_with(' ')
                && before.trim_end().ends_with(|c: char| c.is_ascii_digit())
                && word.starts_with(|c: char| c.is_ascii_lowercase())
                && !after.starts_with([':', '[']) =>
        {
            0.6
        }
        Word::Failure => {
            let shouted = word.bytes().all(|byte| byte.is_ascii_uppercase());
            let leads = !before.contains(|c: char| c.is_ascii_alphabetic());
            if shouted || after.starts_with([':', ']', '[', '!']) {
                1.0
            } else if leads {
                0.8
            } else {
                0.5
            }
        }
        Word::Disaster => 1.0,
        Word::Trouble if is_none(before, after) => 0.0,
        Word::Trouble => 0.35,
        Word::Doubt | Word::Warning => 0.15,
        Word::Relay => 0.5,
    }
}

/// "0 failed", "no errors" or "Failures: 0".
fn is_none(before: &str, after: &str) -> bool {
    let previous = before.trim_end().rsplit([' ', ',', '(', '\t']).next().unwrap_or_default();
    let count = after.trim_start_matches([':', '=', ' ']);
    matches!(previous, "0" | "no" | "No" | "without" | "expected")
        || count.strip_prefix('0').is_some_and(|rest| rest.is_empty() || rest.starts_with([',', ' ', ';', ')']))
}

/// What a line's beginning says, whatever its words.
fn shape(text: &str) -> f32 {
    const STARTS: [&str; 8] = ["diff --git ", "@@ -", "Diff in ", "E   ", "** (", "! ", "!! ", "^-- SC"];
    let unnumbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    // A runner may put its own tag first.
    let head = &text[..text.floor_char_boundary(24)];
    if text.starts_with(['×', '●'])
        || text.starts_with("[-] ")
        || !head.is_ascii() && head.contains(['✗', '✖', '✕', '✘', '❌', '⨯'])
    {
        0.9
    } else if unnumbered.len() < text.len() && (unnumbered == ")" || unnumbered.starts_with(") ")) {
        0.7
    } else if STARTS.iter().any(|start| text.starts_with(start)) || leading_place(text).is_some() {
        0.5
    } else {
        0.0
    }
}

fn is_passing(text: &str) -> bool {
    PASSING_STARTS.iter().any(|start| text.starts_with(start))
        || (PASSING_ENDS.iter().any(|end| text.ends_with(end)) && !text.contains("fail") && !text.ends_with("not ok"))
        || text.contains(" PASSED ")
}

fn is_frame(text: &str) -> bool {
    let text = text.split_once("]  ").map_or(text, |(_, rest)| rest.trim_start());
    ["at ", "from /", "File \"", "# /", "# ./"].iter().any(|start| text.starts_with(start))
        || text.contains(":in `")
        || is_native_frame(text)
}

/// `#12 0x4fb97b in free`
fn is_native_frame(text: &str) -> bool {
    let number = text.trim_start_matches(['=', '|', ' ']).strip_prefix('#');
    number.is_some_and(|number| number.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('x'))
}
