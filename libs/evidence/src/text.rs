//! A whole masked text, from which an agent reads more than was ranked.

use forgeyard_domain::{ci::is_same_file, text::clip};
use regex::regex;

use crate::{Bundle, Chunk, Finding, Log, Redacted, Redactor, Unreadable, clean::clean, mask::masked, unpack::unpack};

const MAX_LINE_BYTES: usize = 300;
const LINES_BEFORE: [usize; 3] = [15, 4, 0];
/// Far more than a prompt holds.
const MAX_CHUNKS: usize = 64;

pub struct Text {
    source: Redacted,
    lines_before: usize,
    text: Redacted,
}

impl Text {
    /// Hands over each text of a file, one at a time.
    pub fn each(
        redactor: &Redactor,
        log: Log,
        max_bytes: usize,
        mut visit: impl FnMut(Self),
    ) -> Result<(), Unreadable> {
        unpack(log.bytes, max_bytes, |entry| {
            let source = entry.name.map_or_else(|| log.source.clone(), |name| format!("{}/{name}", log.source));
            if let Ok(raw) = entry.text {
                let text = redactor.redact(clean(&raw).text).0;
                visit(Self { source: redactor.line(&source), lines_before: log.skipped_lines, text });
            }
        })
    }

    /// Hands over each text of a file as it was written, but for its secrets. Their markers have no brackets or colon,
    /// so that YAML still parses. A text of an archive comes with its name there.
    pub fn each_as_written(
        redactor: &Redactor,
        log: Log,
        max_bytes: usize,
        mut visit: impl FnMut(Option<Redacted>, Result<Self, Unreadable>),
    ) -> Result<(), Unreadable> {
        unpack(log.bytes, max_bytes, |entry| {
            let source =
                entry.name.as_ref().map_or_else(|| log.source.clone(), |name| format!("{}/{name}", log.source));
            let source = redactor.line(&source);
            let whole = if entry.cut_off { Err(Unreadable::Damaged("it breaks off".to_owned())) } else { entry.text };
            let text = whole.map(|raw| {
                let masked = masked(redactor, &raw);
                let text = regex!(r"\[REDACTED:([a-z0-9-]+)\]").replace_all(&masked, "REDACTED-$1").into_owned();
                Self::of(source.clone(), Redacted::part(text))
            });
            visit(entry.name.map(|_| source), text);
        })
    }

    /// For facts that code states.
    pub fn stated(redactor: &Redactor, source: &str, text: &str) -> Self {
        Self::of(redactor.line(source), redactor.line(text))
    }

    pub(crate) fn of(source: Redacted, text: Redacted) -> Self {
        Self { source, lines_before: 0, text }
    }

    /// Of a file, the lines around a finding in it. Of a diff, a finding's file. Or else the beginning.
    pub(crate) fn near<'a>(
        &self,
        findings: impl Iterator<Item = &'a Finding> + Clone,
        max_bytes: usize,
    ) -> Option<Chunk> {
        let mut places = findings.filter_map(|finding| Some((finding.file.as_deref()?, finding.line)));
        let path = self.source.strip_prefix("file/").unwrap_or(&self.source);
        let own =
            places.clone().find_map(|(file, line)| usize::try_from(line?).ok().filter(|_| is_same_file(file, path)));
        let in_diff = |(file, _)| {
            self.text.lines().position(|line| line.strip_prefix("+++ b/").is_some_and(|name| is_same_file(file, name)))
        };
        let from = |first| self.lines(first, usize::MAX, max_bytes);
        // Long lines before it must not leave the line itself without room.
        let around = |line: usize| {
            let mut chunks = LINES_BEFORE.iter().filter_map(|before| from(line.saturating_sub(*before)));
            chunks.find(|chunk| chunk.last_line >= line as i64)
        };
        own.and_then(around).or_else(|| from(places.find_map(in_diff).unwrap_or(1)))
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn whole(&self) -> &str {
        &self.text
    }

    pub fn as_guidance(&self) -> Redacted {
        self.text.as_guidance()
    }

    pub fn last_line(&self) -> usize {
        self.lines_before + self.text.lines().count()
    }

    /// As many of those lines as fit, counted from 1. `None` if it has none of them.
    pub fn lines(&self, first: usize, last: usize, max_bytes: usize) -> Option<Chunk> {
        let before = first.saturating_sub(1).max(self.lines_before);
        let lines = self.text.lines().skip(before - self.lines_before).take(last.saturating_sub(before));
        let mut bytes = 0;
        let lines = lines.map(|line| clip(line, MAX_LINE_BYTES)).take_while(|line| {
            bytes += line.len() + 1;
            bytes <= max_bytes
        });
        let lines: Vec<_> = lines.collect();
        (!lines.is_empty()).then(|| Chunk::new(&self.source, before, &lines))
    }

    /// The numbers of the lines that hold `words`, whatever their case. What is masked cannot be found.
    pub fn find(&self, words: &str) -> impl Iterator<Item = usize> {
        let words = words.to_lowercase();
        let numbered = (self.lines_before + 1..).zip(self.text.lines());
        numbered.filter(move |(_, line)| line.to_lowercase().contains(&words)).map(|(number, _)| number)
    }
}

impl Bundle {
    /// Puts new chunks first, and then those that show the failures, so that a prompt loses neither to older reading.
    pub fn with(mut self, new: Vec<Chunk>) -> Self {
        let is_cited = |position: &usize| self.findings.iter().any(|finding| finding.chunks.contains(position));
        let (cited, others): (Vec<_>, Vec<_>) = (0..self.chunks.len()).partition(is_cited);
        let old = std::mem::replace(&mut self.chunks, new);
        let mut moved = vec![0; old.len()];
        for position in cited.into_iter().chain(others) {
            moved[position] = self.chunks.iter().position(|chunk| *chunk == old[position]).unwrap_or_else(|| {
                self.chunks.push(old[position].clone());
                self.chunks.len() - 1
            });
        }
        self.chunks.truncate(MAX_CHUNKS);
        for finding in &mut self.findings {
            finding.chunks = finding
                .chunks
                .iter()
                .filter_map(|old| moved.get(*old).copied())
                .filter(|new| *new < MAX_CHUNKS)
                .collect();
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Engine, Input};

    fn log(text: &str) -> Log {
        Log { source: "log".into(), bytes: text.into(), skipped_lines: 10, ..Log::default() }
    }

    fn text(raw: &str) -> Text {
        let mut found = None;
        Text::each(&Redactor::default(), log(raw), 1000, |text| found = Some(text)).unwrap();
        found.unwrap()
    }

    #[test]
    fn lines_keep_their_numbers_and_a_secret_cannot_be_searched_for() {
        let secret = format!("ghp_{}", "x7Qz".repeat(9));
        let text = text(&format!("one\n\x1b[31mTwo\x1b[0m {secret}\nthree\n"));
        let chunk = text.lines(0, 12, 1000).unwrap();
        assert_eq!((chunk.first_line, chunk.last_line, &*chunk.text), (11, 12, "one\nTwo [REDACTED:github-token]"));
        assert!(text.find("two").eq([12]) && text.find("x7Qz").next().is_none());
        assert!(text.lines(14, usize::MAX, 1000).is_none() && text.lines(13, 11, 1000).is_none());
        assert_eq!(text.lines(11, 13, 5).unwrap().last_line, 11);
    }

    #[test]
    fn findings_still_point_at_their_lines_after_more_is_read() {
        let redactor = Redactor::default();
        let mut engine = Engine::new(&redactor, 1000);
        engine.add(Input { log: Some(log("FAIL total\n")), ..Input::default() }).unwrap();
        let bundle = ["a", "b"]
            .iter()
            .fold(engine.finish(), |bundle, raw| bundle.with(vec![text(raw).lines(1, 99, 99).unwrap()]));
        assert!(
            bundle.chunks.iter().map(|chunk| &*chunk.text).eq(["b", "FAIL total", "a"])
                && bundle.findings[0].chunks == [1]
        );
    }
}
