//! Between a proposal and its effect: the broker's own record that a person approved exactly that.

use forgeyard_crds::{AiAgentRun, AiDecision};
use forgeyard_domain::{
    agent::{Proposal, Tool},
    audit::Chain,
    digest::Digest,
    reason::{Problem, Reason},
    source::{SOURCE_FOLDER, Touches, WORKSPACE},
    step::{PROPOSE_STEP, StepResult},
};
use jiff::Timestamp;
use kube::{Api, ResourceExt};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Broker,
    agent::{
        Call, out_of_turn,
        sandbox::{self, Permit},
    },
    error::BrokerError,
    step::StepError,
    store::StoreError,
};

const BEGUN: &str = "begun";

/// The broker's own note of an approval. What status says of one counts for nothing here.
#[derive(Serialize, Deserialize)]
struct Approved {
    user: String,
    expires: Timestamp,
}

impl Approved {
    fn holds(&self, has_begun: bool, now: Timestamp) -> bool {
        has_begun || now < self.expires
    }
}

/// Called as a decision that counted goes on record.
pub(crate) async fn note_approval(broker: &Broker, chain: &Chain, decision: &AiDecision) -> Result<(), BrokerError> {
    let spec = &decision.spec;
    let run = Api::<AiAgentRun>::namespaced(broker.client.clone(), &chain.namespace).get_opt(&spec.target.name).await?;
    let pending = run.iter().find_map(|run| Some((run.uid()?, run.status.as_ref()?.pending_action.as_ref()?)));
    if let Some((uid, pending)) = pending.filter(|(_, pending)| Some(pending.proposal.digest) == spec.digest)
        && !spec.by.user.starts_with("system:serviceaccount:")
    {
        let approved = Approved { user: spec.by.user.clone(), expires: pending.expires_at };
        broker.store.run(&chain.uid, &uid).note(&approval(pending.proposal.digest), &approved).await?;
    }
    Ok(())
}

fn approval(digest: Digest) -> String {
    format!("approved-{}", digest.hex())
}

/// The sandbox as the run's author wrote it.
pub(super) fn in_sandbox(call: &Call, tool: Tool, jobs: i32, source: Option<Touches>) -> Proposal {
    let sandbox = call.run.spec.sandbox.clone().unwrap_or_default();
    Proposal {
        resources: sandbox::resources(json!(sandbox.resources)).to_string(),
        working_dir: source.as_ref().map(|_| format!("{WORKSPACE}/{SOURCE_FOLDER}")),
        source: source.map(Box::new),
        placement: sandbox::placement(&sandbox),
        jobs,
        timeout_seconds: sandbox.timeout().as_secs(),
        image: sandbox.image.unwrap_or_default(),
        command: sandbox.command,
        ..Proposal::of(tool)
    }
}

/// As many Jobs as are `wanted` and left, if that is at least `least`.
pub(super) async fn affordable(call: &Call<'_>, least: i32, wanted: i32) -> Result<i32, StepError> {
    match call.budget().sandbox_jobs() - sandbox::spent(call).await? {
        left if left < least => Err(Reason::BudgetExceeded
            .because(format!("It takes {least} sandbox Jobs, and maxSandboxJobs leaves {left}."))
            .into()),
        left => Ok(wanted.min(left)),
    }
}

/// Gives a proposal its digest. A change to `revision` voids an approval, as one to the proposal does.
pub(super) fn sealed(call: &Call, proposal: Proposal, revision: impl Serialize) -> Proposal {
    Proposal { digest: Digest::of(json!([call.run.uid(), call.number, proposal, revision]).to_string()), ..proposal }
}

/// Once an action has begun, it goes on with what was approved, whatever becomes of the subject.
pub(super) async fn begun(call: &Call<'_>) -> Result<Option<Proposal>, StoreError> {
    call.step.run.noted(BEGUN).await
}

/// Asks for approval, or finds it.
pub(super) async fn permit(call: &Call<'_>, proposal: Proposal) -> Result<Permit, StepError> {
    if call.step.number == PROPOSE_STEP {
        // So that nobody is asked to approve what cannot run.
        if proposal.jobs > 0 {
            sandbox::check(call, &proposal).await?;
        }
        let is_delegated = call.step.tenant.policies().delegates(proposal.tool);
        return Err(StepError::Interim(Box::new(StepResult::Proposed { proposal, is_delegated })));
    }
    let has_begun = begun(call).await?.is_some();
    let user = approver(call, &proposal, has_begun).await?;
    if !has_begun {
        call.step.run.note(BEGUN, &proposal).await?;
    }
    Ok(Permit { proposal, user, step: call.number })
}

/// That of an earlier step, whose action goes on in this one.
pub(super) async fn given_at(call: &Call<'_>, step: usize) -> Result<Permit, StepError> {
    let proposal = call.stored_step(step).noted(BEGUN).await?.ok_or_else(out_of_turn)?;
    Ok(Permit { user: approver(call, &proposal, true).await?, proposal, step })
}

/// `None` if policy delegates it.
async fn approver(call: &Call<'_>, proposal: &Proposal, has_begun: bool) -> Result<Option<String>, StepError> {
    match call.stored().noted::<Approved>(&approval(proposal.digest)).await? {
        Some(approved) if approved.holds(has_begun, Timestamp::now()) => Ok(Some(approved.user)),
        _ if call.step.tenant.policies().delegates(proposal.tool) => Ok(None),
        Some(_) => Err(Reason::ApprovalExpired.because("The approval ran out before the action began.").into()),
        None => Err(unapproved(call, proposal.digest).into()),
    }
}

fn unapproved(call: &Call, digest: Digest) -> Problem {
    match call.run.open_step().and_then(|(_, step)| step.approval.as_ref()) {
        Some(approval) if approval.digest != digest => {
            Reason::Stale.because("The subject has changed since the action was approved, so the approval is void.")
        }
        _ => Reason::NotApproved
            .because("The broker has no record of a person's approval, and policy does not delegate it."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::tests::at;

    #[test]
    fn an_approval_runs_out_unless_its_action_has_begun() {
        let approved = Approved { user: String::new(), expires: at(9) };
        assert_eq!(
            [(false, 8), (false, 9), (true, 9)].map(|(has_begun, now)| approved.holds(has_begun, at(now))),
            [true, false, true]
        );
    }

    #[test]
    fn format_1_reads_whole() {
        crate::format_1::reads_whole::<Approved>("approved-*.note");
    }
}
