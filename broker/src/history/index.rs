//! Failures by signature. It holds digests and the names of tasks, and no text of a log.

use std::collections::{HashMap, VecDeque};

use forgeyard_domain::{ci::MAX_SIMILAR, digest::Digest};
use forgeyard_evidence::Finding;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Origin;

/// These are stored, so a change must still read the old form.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind")]
pub(super) enum Entry {
    Failed {
        run: Digest,
        task: Option<String>,
        failures: Vec<Mark>,
        /// Only for evidence that status may quote.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        origin: Option<Origin>,
    },
    Passed {
        run: Digest,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Mark {
    pub(super) signature: Digest,
    /// Its test, or else its file.
    pub(super) place: Option<Digest>,
}

impl Mark {
    /// `None` for a bare exit code, which unrelated failures share. Withheld evidence is counted apart, so that nobody
    /// can test a guess at it.
    pub(crate) fn of(finding: &Finding, is_shown: bool) -> Option<Self> {
        let place = finding.test.as_deref().or(finding.file.as_deref());
        let key = |text: &str| Digest::of_parts([text, if is_shown { "shown" } else { "withheld" }]);
        (!finding.is_bare()).then(|| Self { signature: key(&finding.signature.hex()), place: place.map(key) })
    }
}

/// What other runs have shown of a failure.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Past {
    pub(crate) seen: i64,
    pub(crate) first_seen: Option<Timestamp>,
    pub(crate) similar: Vec<String>,
    pub(crate) passed_on_retry: bool,
}

#[derive(Default)]
pub(super) struct Index {
    oldest: Option<Timestamp>,
    /// Each run's signatures.
    runs: HashMap<Digest, Vec<Digest>>,
    trails: HashMap<Digest, Trail>,
    /// By signature and by place: the latest runs and their tasks, newest first.
    latest: HashMap<Digest, VecDeque<(Digest, String)>>,
}

struct Trail {
    runs: i64,
    first: Timestamp,
    passed_on_retry: bool,
}

impl Index {
    pub(super) fn begins_before(&self, time: Timestamp) -> bool {
        self.oldest.is_some_and(|oldest| oldest < time)
    }

    pub(super) fn is_news(&self, entry: &Entry) -> bool {
        match entry {
            Entry::Failed { run, failures, .. } => failures.iter().any(|mark| !self.has(*run, mark)),
            Entry::Passed { run } => {
                let mut trails = self.runs.get(run).into_iter().flatten().filter_map(|it| self.trails.get(it));
                trails.any(|trail| !trail.passed_on_retry)
            }
        }
    }

    pub(super) fn add(&mut self, entry: Entry, time: Timestamp) {
        self.oldest.get_or_insert(time);
        match entry {
            Entry::Failed { run, task, failures, .. } => {
                failures.iter().for_each(|mark| self.add_failure(run, task.as_deref(), mark, time));
            }
            Entry::Passed { run } => {
                for signature in self.runs.get(&run).into_iter().flatten() {
                    self.trails.entry(*signature).and_modify(|trail| trail.passed_on_retry = true);
                }
            }
        }
    }

    fn add_failure(&mut self, run: Digest, task: Option<&str>, mark: &Mark, time: Timestamp) {
        if self.has(run, mark) {
            return;
        }
        self.runs.entry(run).or_default().push(mark.signature);
        self.trails.entry(mark.signature).or_insert(Trail { runs: 0, first: time, passed_on_retry: false }).runs += 1;
        let Some(task) = task else { return };
        for key in [mark.signature].into_iter().chain(mark.place) {
            let latest = self.latest.entry(key).or_default();
            latest.retain(|(other, _)| *other != run);
            latest.push_front((run, task.to_owned()));
            // One may be of the run that asks.
            latest.truncate(MAX_SIMILAR + 1);
        }
    }

    pub(super) fn past(&self, run: Digest, mark: &Mark) -> Past {
        let trail = self.trails.get(&mark.signature);
        let seen = trail.map_or(0, |trail| trail.runs) - i64::from(self.has(run, mark));
        let alike = [mark.signature].into_iter().chain(mark.place).filter_map(|key| self.latest.get(&key)).flatten();
        let mut similar = Vec::new();
        for (other, task) in alike {
            if *other != run && !similar.contains(task) && similar.len() < MAX_SIMILAR {
                similar.push(task.clone());
            }
        }
        Past {
            seen,
            first_seen: trail.filter(|_| seen > 0).map(|trail| trail.first),
            similar,
            passed_on_retry: trail.is_some_and(|trail| trail.passed_on_retry),
        }
    }

    fn has(&self, run: Digest, mark: &Mark) -> bool {
        self.runs.get(&run).is_some_and(|signatures| signatures.contains(&mark.signature))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_counts_once_and_another_failure_of_its_test_is_similar() {
        let mark = |signature| Mark { signature: Digest::of(signature), place: Some(Digest::of("test")) };
        let mut index = Index::default();
        for (run, signature) in [("one", "a"), ("one", "a"), ("two", "b")] {
            let failures = vec![mark(signature)];
            index.add(
                Entry::Failed { run: Digest::of(run), task: Some(run.into()), failures, origin: None },
                Timestamp::UNIX_EPOCH,
            );
        }
        let past = |run| index.past(Digest::of(run), &mark("a"));
        assert_eq!((past("three").seen, past("three").similar), (1, vec!["one".to_owned(), "two".to_owned()]));
        assert_eq!((past("one").seen, past("one").first_seen, past("one").similar), (0, None, vec!["two".to_owned()]));
        assert!(!index.is_news(&Entry::Passed { run: Digest::of("three") }));
    }

    #[test]
    fn format_1_reads_whole() {
        crate::format_1::journal_reads_whole::<Entry>("history");
    }
}
