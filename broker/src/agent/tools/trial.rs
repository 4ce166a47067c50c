//! Running the command on one source until its result is known. Each Job is noted as it ends, so none is run twice.

use forgeyard_domain::digest::Digest;
use forgeyard_evidence::{Bundle, Chunk};
use forgeyard_repair::bisect::Showed;
use serde::{Deserialize, Serialize};

use super::{Reach, verdict};
use crate::{
    agent::{
        Call,
        sandbox::{self, Exit, Load, Permit, State},
    },
    step::StepError,
    store::StoreError,
};

const NOTE: &str = "trial-";
/// As for `git bisect run`.
const SKIP: i32 = 125;
pub(super) const LOST: &str =
    "Two Jobs in a row never ran their command, or were taken away: check the image, resources and nodes.";

/// These are stored, so a change must still read the old form.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ran {
    job: String,
    commit: String,
    /// `None` if it says nothing of the source.
    key: Option<Digest>,
    exit_code: i32,
    log: Bundle,
}

pub(super) struct Tried {
    pub(super) showed: Showed,
    /// Of the first Job that failed.
    pub(super) exit_code: i32,
    pub(super) log: Bundle,
}

/// Why a source has no result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Halt {
    OutOfJobs,
    Lost,
}

/// The Jobs of a run's bisect and repair, in order.
pub(super) struct Trials {
    ran: Vec<Ran>,
    repeats: usize,
}

impl Trials {
    pub(super) async fn of(call: &Call<'_>) -> Result<Self, StoreError> {
        let mut ran: Vec<Ran> = call.stored().all_noted(NOTE).await?;
        ran.sort_by_key(|it| sandbox::place(&it.job));
        Ok(Self { ran, repeats: call.run.spec.source_repeats().unsigned_abs() as usize })
    }

    /// The commit of each Job that ran its command.
    pub(super) fn commits(&self) -> impl Iterator<Item = &str> {
        self.ran.iter().filter(|it| it.key.is_some()).map(|it| it.commit.as_str())
    }

    pub(super) fn last_failure(&self) -> &[Chunk] {
        self.ran.iter().rfind(|it| it.exit_code != 0).map_or(&[], |it| &it.log.chunks)
    }

    /// `None` while it needs another Job.
    pub(super) fn known(&self, load: Load) -> Option<Tried> {
        let key = Some(load.key());
        let own: Vec<_> = self.ran.iter().filter(|it| it.key == key).collect();
        let showed = showed(&own.iter().map(|it| it.exit_code).collect::<Vec<_>>(), self.repeats)?;
        let failed = own.iter().find(|it| it.exit_code != 0);
        let (exit_code, log) = failed.map(|it| (it.exit_code, it.log.clone())).unwrap_or_default();
        Some(Tried { showed, exit_code, log })
    }

    /// `what` says in status what is being tried, so it holds only ids and our own words.
    pub(super) async fn run(
        &mut self,
        reach: &Reach<'_>,
        permit: &Permit,
        load: Load<'_>,
        what: &str,
    ) -> Result<Result<Tried, Halt>, StepError> {
        let call = reach.call;
        loop {
            if let Some(tried) = self.known(load) {
                return Ok(Ok(tried));
            }
            let own: Vec<_> = self.ran.iter().filter(|it| sandbox::place(&it.job).0 == call.number).collect();
            // One may be a preemption or a crash of ours. Two in a row will not mend by themselves.
            if own.last_chunk::<2>().is_some_and(|last| last.iter().all(|it| it.key.is_none())) {
                return Ok(Err(Halt::Lost));
            }
            let (job, started) =
                (sandbox::name(call, call.number, own.len() as i32 + 1), sandbox::started(call).await?);
            let permitted = started.iter().filter(|job| sandbox::place(job).0 >= permit.step).count() as i32;
            let is_spent = permitted >= permit.proposal.jobs || started.len() as i32 >= call.budget().sandbox_jobs();
            if is_spent && !started.contains(&job) {
                return Ok(Err(Halt::OutOfJobs));
            }
            let exit_code = match sandbox::advance(call, &reach.cluster, &job, permit, Some(load)).await? {
                State::Open(state) => return Err(StepError::not_yet(format!("{what} Job {job} is {state}."))),
                State::Ended(Some(Exit::Passed)) => Some(0),
                // A Job that failed has not passed, whatever its container says.
                State::Ended(Some(Exit::Failed(code))) => Some(code.max(1)),
                State::Ended(Some(Exit::NoCommand)) => Some(SKIP),
                State::Ended(None | Some(Exit::Lost)) => None,
            };
            let log = match exit_code {
                Some(1..) => verdict::failure(reach, &job).await?.unwrap_or_default(),
                _ => Bundle::default(),
            };
            let (commit, key) = (load.commit.to_owned(), exit_code.map(|_| load.key()));
            let ran = Ran { job, commit, key, exit_code: exit_code.unwrap_or_default(), log };
            call.stored().note(&format!("{NOTE}{}", ran.job), &ran).await?;
            self.ran.push(ran);
        }
    }
}

fn showed(exit_codes: &[i32], repeats: usize) -> Option<Showed> {
    let passed = exit_codes.iter().filter(|code| **code == 0).count();
    match passed {
        _ if exit_codes.contains(&SKIP) => Some(Showed::Skip),
        1.. if passed < exit_codes.len() => Some(Showed::Flaky),
        _ if exit_codes.len() < repeats => None,
        0 => Some(Showed::Fails),
        _ => Some(Showed::Passes),
    }
}

#[cfg(test)]
mod tests {
    use super::{Showed::*, *};

    #[test]
    fn jobs_must_agree_and_the_first_that_does_not_ends_the_repeats() {
        let cases: [&[i32]; 6] = [&[], &[0, 0], &[0, 0, 0], &[1, 137, 2], &[1, 0], &[125]];
        assert_eq!(
            cases.map(|codes| showed(codes, 3)),
            [None, None, Some(Passes), Some(Fails), Some(Flaky), Some(Skip)]
        );
    }

    #[test]
    fn format_1_reads_whole() {
        crate::format_1::reads_whole::<Ran>("trial-*.note");
    }
}
