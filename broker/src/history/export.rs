//! The history in words, for the studies that read it. The journal cannot be edited, so it holds none of a log's words.
//! Those are kept beside it, once for each signature, where a purge can remove them.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    ops::ControlFlow,
};

use forgeyard_domain::{
    audit::{Chain, Chained},
    ci::CiRun,
    digest::Digest,
    query::PastFailure,
    recommendation::Cause,
};
use forgeyard_evidence::{Finding, Redacted};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{History, Mark, index::Entry};
use crate::{
    journal::Start,
    store::{Path, StoreError, TENANTS, folder, path},
};

/// The newest. They fit the room that a study has for its files.
const MOST_FAILURES: usize = 100_000;
const READ_AT_ONCE: usize = 16;

/// These two are stored, so a change must still read the old form.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Origin {
    repository: Option<String>,
    pipeline: Option<String>,
    branch: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Words {
    signature: Digest,
    cause: Cause,
    job: Option<Redacted>,
    test: Option<Redacted>,
    file: Option<Redacted>,
    message: Redacted,
}

impl Origin {
    pub(crate) fn of(run: &CiRun) -> Self {
        let masked = |name: &String| Redacted::new(name).to_string();
        Self {
            repository: Some(run.repository.clone()),
            pipeline: Some(masked(&run.pipeline)),
            branch: Some(masked(&run.branch)).filter(|branch| !branch.is_empty()),
        }
    }

    pub(crate) fn named(pipeline: Option<&str>) -> Self {
        Self { pipeline: pipeline.map(str::to_owned), ..Self::default() }
    }
}

fn words_path(chain: &Chain, mark: Digest) -> Path {
    path([TENANTS, &chain.uid, folder::FAILURES, &mark.hex()])
}

impl History {
    /// Only for evidence that status may quote. Each sighting writes them anew, which puts off their expiry.
    pub(crate) async fn describe(
        &self,
        chain: &Chain,
        findings: impl Iterator<Item = &Finding>,
    ) -> Result<(), StoreError> {
        for finding in findings {
            let Some(mark) = Mark::of(finding, true) else { continue };
            let Finding { signature, cause, job, test, file, message, .. } = finding.clone();
            let words = Words { signature, cause, job, test, file, message };
            self.store.write(&words_path(chain, mark.signature), &words).await?;
        }
        Ok(())
    }

    /// As JSON lines, oldest first. A failure whose words are withheld, purged or expired is left out.
    pub(crate) async fn export(&self, chain: &Chain, since: Option<Timestamp>) -> Result<Vec<u8>, StoreError> {
        let (mut failures, mut passed) = (VecDeque::new(), HashMap::new());
        let note = |_, line: &[u8]| {
            match serde_json::from_slice(line) {
                Ok(Chained { time, .. }) if since.is_some_and(|since| time < since) => {}
                Ok(Chained {
                    entry: Entry::Failed { run, task, failures: marks, origin: Some(origin) }, time, ..
                }) => {
                    let about = std::sync::Arc::new((time, run, task, origin));
                    failures.extend(marks.into_iter().map(|mark| (mark.signature, about.clone())));
                    failures.drain(..failures.len().saturating_sub(MOST_FAILURES));
                }
                Ok(Chained { entry: Entry::Passed { run }, time, .. }) => drop(passed.insert(run, time)),
                _ => {}
            }
            Ok(ControlFlow::Continue(()))
        };
        self.journal.scan(chain, Start::Sequence(0), note).await?;
        let marks: HashSet<_> = failures.iter().map(|(mark, _)| *mark).collect();
        let read = async |mark| Ok::<_, StoreError>((mark, self.store.read::<Words>(&words_path(chain, mark)).await?));
        let words: HashMap<_, _> = stream::iter(marks).map(read).buffer_unordered(READ_AT_ONCE).try_collect().await?;

        let (mut lines, mut seen) = (Vec::new(), HashSet::new());
        for (mark, about) in failures {
            let (time, run, task, Origin { repository, pipeline, branch }) = (*about).clone();
            let Some(Some(words)) = words.get(&mark).filter(|_| seen.insert((mark, run))) else { continue };
            let text = |text: &Option<Redacted>| text.as_deref().map(str::to_owned);
            let failure = PastFailure {
                time,
                signature: words.signature,
                cause: words.cause,
                task,
                repository,
                pipeline,
                branch,
                job: text(&words.job),
                test: text(&words.test),
                file: text(&words.file),
                message: Some(words.message.to_string()).filter(|message| !message.is_empty()),
                passed_on_retry: passed.get(&run).is_some_and(|passed| *passed >= time),
            };
            serde_json::to_writer(&mut lines, &failure)?;
            lines.push(b'\n');
        }
        Ok(lines)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_reads_whole() {
        crate::format_1::reads_whole::<Words>("failures/*");
    }
}
