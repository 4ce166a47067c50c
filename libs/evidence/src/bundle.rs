//! The bundle: all that a model, the store or a person is ever given of the logs.

use forgeyard_domain::{
    recommendation::{Cause, MAX_FAILURES, MAX_LISTED},
    text,
};
use serde::{Deserialize, Serialize};

use crate::{Finding, Redacted, lines, rank};

const MAX_LINE_BYTES: usize = 400;
/// A weaker signal is only a word such as "failed", which green logs have too.
const FINDING_WEIGHT: u8 = 5;

/// One step of a run: what it printed, how it ended, or both.
#[derive(Debug, Default)]
pub struct Input {
    pub job: Option<String>,
    pub step: Option<String>,
    pub log: Option<Log>,
    pub outcome: Option<Outcome>,
}

#[derive(Debug)]
pub struct Log {
    pub source: String,
    pub bytes: Vec<u8>,
    /// Lines of the original that come before `bytes`.
    pub skipped_lines: usize,
}

/// A failure as the CI system itself reports it.
#[derive(Debug)]
pub struct Outcome {
    pub source: String,
    /// The first line says what happened, and names nothing that differs between retries.
    pub text: String,
    pub exit_code: Option<i32>,
    /// Set when the system knows better than the log, as for an OOM kill.
    pub cause: Option<Cause>,
}

/// Consecutive lines of one source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chunk {
    pub source: Redacted,
    pub first_line: i64,
    pub last_line: i64,
    pub text: Redacted,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bundle {
    /// Most relevant first.
    pub chunks: Vec<Chunk>,
    pub findings: Vec<Finding>,
    pub redactions: i64,
    pub lines_total: i64,
}

impl Bundle {
    pub fn build(inputs: Vec<Input>) -> Self {
        let mut bundle = Self::default();
        let rest: Vec<_> = inputs.iter().map(|input| bundle.add(input)).collect();
        // Sources take turns, so that one long log cannot crowd out the others.
        let mut rest: Vec<_> = rest.into_iter().flat_map(|chunks| chunks.into_iter().enumerate()).collect();
        rest.sort_by_key(|(rank, _)| *rank);
        bundle.chunks.extend(rest.into_iter().map(|(_, chunk)| chunk));
        bundle
    }

    fn read(&mut self, bytes: &[u8]) -> Redacted {
        let (text, redactions) = Redacted::counting(&lines::clean(bytes));
        self.redactions += redactions as i64;
        self.lines_total += text.lines().count() as i64;
        text
    }

    /// Adds the input's finding with its chunks, and returns the input's other chunks.
    fn add(&mut self, input: &Input) -> Vec<Chunk> {
        let mut chunks = Vec::new();
        let mut told = None;
        if let Some(log) = &input.log {
            let text = self.read(&log.bytes);
            let lines: Vec<_> = text.lines().collect();
            let blocks = rank::rank(&lines);
            let anchor = blocks.first().and_then(|block| block.anchor).filter(|anchor| anchor.weight >= FINDING_WEIGHT);
            told = anchor.map(|anchor| (anchor.cause, lines[anchor.line].to_owned()));
            let chunk = |block: rank::Block| {
                Chunk::new(&log.source, log.skipped_lines + block.lines.start, &lines[block.lines])
            };
            chunks.extend(blocks.into_iter().map(chunk));
        }
        let mut cited: Vec<_> = chunks.first().cloned().into_iter().collect();
        if let Some(outcome) = &input.outcome {
            let text = self.read(outcome.text.as_bytes());
            let lines: Vec<_> = text.lines().take(8).collect();
            let state = Chunk::new(&outcome.source, 0, &lines);
            if outcome.cause.is_some() || told.is_none() {
                told = Some((
                    outcome.cause.unwrap_or(Cause::Unknown),
                    lines.first().copied().unwrap_or_default().to_owned(),
                ));
                cited.insert(0, state);
            } else {
                cited.push(state);
            }
        }
        let (Some((cause, message)), Some(best)) = (told, cited.first()) else { return chunks };
        let positions = (self.chunks.len()..self.chunks.len() + cited.len()).collect();
        let finding = Finding::new(input, cause, &message, &best.text, positions);
        if let Some(same) = self.findings.iter_mut().find(|known| known.signature == finding.signature) {
            if same.also_in.len() < MAX_LISTED {
                same.also_in.push(best.source.clone());
            }
            return Vec::new();
        }
        if self.findings.len() == MAX_FAILURES {
            return chunks;
        }
        self.findings.push(finding);
        self.chunks.extend(cited);
        chunks.into_iter().skip(1).collect()
    }
}

impl Chunk {
    fn new(source: &str, lines_before: usize, lines: &[&str]) -> Self {
        let clipped: Vec<_> = lines.iter().map(|line| text::clip(line, MAX_LINE_BYTES)).collect();
        Self {
            source: Redacted::new(source),
            first_line: lines_before as i64 + 1,
            last_line: (lines_before + lines.len()) as i64,
            text: Redacted::part(clipped.join("\n")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(pod: &str, log: &str, cause: Option<Cause>) -> Input {
        Input {
            log: Some(Log { source: pod.into(), bytes: log.into(), skipped_lines: 0 }),
            outcome: Some(Outcome {
                source: format!("status/{pod}"),
                text: "It ended.".into(),
                exit_code: Some(1),
                cause,
            }),
            ..Input::default()
        }
    }

    #[test]
    fn a_failure_far_from_the_end_comes_first() {
        let log = format!("{}FAIL cart_total at cart.sh:12\n{}", "ok\n".repeat(300), "cleaning up\n".repeat(900));
        let bundle = Bundle::build(vec![step("a", &log, None)]);
        assert!((bundle.chunks[0].first_line..=bundle.chunks[0].last_line).contains(&301));
        let finding = &bundle.findings[0];
        assert_eq!((finding.test.as_deref(), finding.file.as_deref()), (Some("cart_total"), Some("cart.sh")));
        assert_eq!((finding.cause, finding.line, finding.exit_code), (Cause::Test, Some(12), Some(1)));
    }

    #[test]
    fn retries_fold_into_one_finding() {
        let attempt = |pod, port| step(pod, &format!("dial 10.0.0.1:{port}: connection refused"), None);
        let bundle = Bundle::build(vec![attempt("a", 4001), attempt("b", 5002)]);
        assert_eq!(bundle.findings.len(), 1);
        assert_eq!(bundle.findings[0].also_in, [Redacted::new("b")]);
    }

    #[test]
    fn the_systems_verdict_beats_the_log() {
        let bundle = Bundle::build(vec![step("a", "FAIL flaky_test", Some(Cause::Resources))]);
        assert_eq!(bundle.findings[0].cause, Cause::Resources);
        assert_eq!(&*bundle.chunks[0].source, "status/a");
    }
}
