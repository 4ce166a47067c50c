//! What a sandbox's Jobs showed. Each is noted as it ends, so that a pause or a deadline loses none.

use forgeyard_domain::{agent::Reproduction, reader::MAX_UPLOAD_BYTES, recommendation::Cause};
use forgeyard_evidence::{Bundle, Chunk, Engine, Finding};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{MAX_OUTPUT_BYTES, Output, Reach};
use crate::{
    agent::{
        Call,
        sandbox::{self, Exit},
    },
    step::{StepError, apart},
    store::StoreError,
};

const NOTE: &str = "result-";

/// These are stored, so a change must still read the old form.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Ended {
    Passed,
    FailedAlike,
    FailedOtherwise,
    NeverStarted,
    Gone,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Tried {
    pub(super) job: String,
    pub(super) ended: Ended,
    excerpt: Option<Chunk>,
}

/// In the whole run.
pub(super) async fn tried(call: &Call<'_>) -> Result<Vec<Tried>, StoreError> {
    let mut all: Vec<Tried> = call.stored().all_noted(NOTE).await?;
    all.sort_by_key(|it| sandbox::place(&it.job));
    Ok(all)
}

pub(super) fn of(tried: &[Tried]) -> Reproduction {
    let count = |ended| tried.iter().filter(|it| it.ended == ended).count() as i32;
    let (alike, passed) = (count(Ended::FailedAlike), count(Ended::Passed));
    Reproduction::of(alike, passed, tried.len() as i32 - alike - passed)
}

/// `exit` is `None` for a Job that is gone.
pub(super) async fn judge(reach: &Reach<'_>, job: String, exit: Option<Exit>) -> Result<Tried, StepError> {
    let (ended, excerpt) = match exit {
        Some(Exit::Passed) => (Ended::Passed, None),
        // Its only log would be the loader's.
        Some(Exit::Lost) if reach.call.run.spec.source.is_some() => (Ended::NeverStarted, None),
        Some(_) => match failure(reach, &job).await? {
            Some(log) if is_alike(reach, &log) => (Ended::FailedAlike, log.chunks.into_iter().next()),
            Some(log) => (Ended::FailedOtherwise, log.chunks.into_iter().next()),
            None => (Ended::NeverStarted, None),
        },
        None => (Ended::Gone, None),
    };
    let tried = Tried { job, ended, excerpt };
    reach.call.stored().note(&format!("{NOTE}{}", tried.job), &tried).await?;
    Ok(tried)
}

/// `None` if the Job left no log.
pub(super) async fn failure(reach: &Reach<'_>, job: &str) -> Result<Option<Bundle>, StepError> {
    let mut inputs = reach.cluster.job(job, None, Timestamp::now()).await?.inputs;
    inputs.retain(|input| input.log.is_some());
    if inputs.is_empty() {
        return Ok(None);
    }
    let redactor = reach.call.step.tenant.redactor(Vec::new())?;
    apart(move || {
        let mut engine = Engine::new(&redactor, MAX_OUTPUT_BYTES / 3).limited_to(MAX_UPLOAD_BYTES);
        // An input with an outcome is never refused.
        inputs.into_iter().for_each(|input| drop(engine.add(input)));
        Some(engine.finish())
    })
    .await
}

/// Whether a Job failed as the subject did.
pub(super) fn is_alike(reach: &Reach, log: &Bundle) -> bool {
    log.findings.iter().any(|new| reach.bundle.findings.iter().any(|old| is_same(old, new)))
}

/// The same test is not enough: in a sandbox it may fail for want of a Secret or a network. A Job and a pod word their
/// deadlines differently.
fn is_same(old: &Finding, new: &Finding) -> bool {
    let is_hang = |finding: &Finding| finding.cause == Cause::Timeout && finding.test.is_none();
    old.signature == new.signature || is_hang(old) && is_hang(new)
}

pub(super) fn output(reach: &Reach, tried: &[Tried]) -> Result<Output, StepError> {
    let found = of(tried).to_string();
    let lines = tried.iter().map(|it| {
        let how = match it.ended {
            Ended::Passed => "passed",
            Ended::FailedAlike => "failed in the same way",
            Ended::FailedOtherwise => "failed in another way",
            Ended::NeverStarted => "never started",
            Ended::Gone => "was deleted, or never created",
        };
        format!("\njob/{} {how}", it.job)
    });
    let mut chunks = reach.stated("tool/RequestReproduction", &format!("{found}{}", lines.collect::<String>()))?;
    let first = |ended| tried.iter().find(|it| it.ended == ended)?.excerpt.clone();
    chunks.extend([Ended::FailedOtherwise, Ended::FailedAlike].into_iter().filter_map(first));
    let is_stuck = tried.iter().any(|it| it.ended == Ended::NeverStarted);
    let advice = if is_stuck { " A Job never started: check its image, resources and nodes." } else { "" };
    Ok(Output { message: format!("{found}{advice}"), chunks, ..Output::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_reads_whole() {
        crate::format_1::reads_whole::<Tried>("result-*.note");
    }
}
