//! RequestReproduction: propose the sandbox, run it once that is approved, and have code say what it showed.

use forgeyard_crds::{AiAgentRun, AiDecision, ObjectKind, Sandbox};
use forgeyard_domain::{
    agent::{Proposal, Reproduction, Tool},
    audit::Chain,
    digest::Digest,
    reader::MAX_UPLOAD_BYTES,
    reason::{Problem, Reason},
    step::{PROPOSE_STEP, StepResult},
};
use forgeyard_evidence::{Bundle, Engine, Finding};
use jiff::Timestamp;
use k8s_openapi::api::{batch::v1::Job, core::v1::Pod};
use kube::{Api, ResourceExt};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{MAX_OUTPUT_BYTES, Nothing, Output, Progress, Reach, refused};
use crate::{
    Broker,
    agent::{Call, sandbox},
    error::BrokerError,
    step::StepError,
};

const TOOL: Tool = Tool::RequestReproduction;

/// The broker's own note of an approval. What status says of one counts for nothing here.
#[derive(Serialize, Deserialize)]
struct Approved {
    user: String,
    expires: Timestamp,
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

pub(super) async fn run(reach: &mut Reach<'_>, _: Nothing) -> Result<Progress, StepError> {
    let call = reach.call;
    let is_delegated = call.step.tenant.policies().delegates(TOOL);
    if call.step.number == PROPOSE_STEP {
        return Ok(Progress::Interim(StepResult::Proposed { proposal: propose(reach).await?, is_delegated }));
    }
    // Once it has begun, it goes on with what was approved, whatever becomes of the subject.
    let begun: Option<Proposal> = call.step.run.noted("begun").await?;
    let proposal = match begun.clone() {
        Some(proposal) => proposal,
        None => propose(reach).await?,
    };
    let approved: Option<Approved> = call.stored().noted(&approval(proposal.digest)).await?;
    let user = match approved {
        Some(Approved { user, expires }) if begun.is_some() || Timestamp::now() < expires => Some(user),
        _ if is_delegated => None,
        Some(_) => return Err(Reason::ApprovalExpired.because("The approval ran out before the action began.").into()),
        None => return Err(unapproved(call, proposal.digest).into()),
    };
    if begun.is_none() {
        call.step.run.note("begun", &proposal).await?;
    }
    match sandbox::advance(call, &reach.cluster, &proposal, user).await? {
        sandbox::State::Running(number) => {
            let message = format!("Sandbox Job {number} of {} is running.", proposal.jobs);
            Ok(Progress::Interim(StepResult::NotYet { message }))
        }
        sandbox::State::Ended(jobs) => judge(reach, &jobs).await.map(Progress::Done),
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

async fn propose(reach: &mut Reach<'_>) -> Result<Proposal, StepError> {
    let (call, cluster) = (reach.call, &reach.cluster);
    let sandbox = call.run.spec.sandbox.clone().unwrap_or_default();
    let (used, most) = (sandbox::started(call).await?.len() as i32, call.budget().sandbox_jobs());
    if used + sandbox.repeats() > most {
        let message =
            format!("It takes {} sandbox Jobs, and maxSandboxJobs leaves {}.", sandbox.repeats(), most - used);
        return Err(Reason::BudgetExceeded.because(message).into());
    }
    // Whichever object now has the subject's name, so that replacing it voids an approval too.
    let revision = match &reach.spec.subject.object {
        Some(object) if object.kind == ObjectKind::Job => {
            cluster.subject::<Job>(&object.name, None).await.map(|it| it.metadata)
        }
        Some(object) => cluster.subject::<Pod>(&object.name, None).await.map(|it| it.metadata),
        None => Ok(Default::default()),
    };
    let revision = revision.map(|metadata| (metadata.uid, metadata.generation)).map_err(refused)?;
    let mut proposal = Proposal {
        digest: Digest::of(""),
        tool: TOOL,
        class: TOOL.class(),
        image: sandbox.image.clone().unwrap_or_default(),
        command: sandbox.command.clone(),
        args: Vec::new(),
        resources: sandbox::resources(json!(sandbox.resources)).to_string(),
        jobs: sandbox.repeats(),
        timeout_seconds: sandbox.timeout().as_secs(),
    };
    if sandbox.image.is_none() {
        copy_subject(reach, &sandbox, &mut proposal).await?;
    }
    proposal.digest = Digest::of(json!([call.run.uid(), call.number, proposal, revision]).to_string());
    Ok(proposal)
}

/// Takes the failed container's image and command, and none of its variables, volumes or identity.
async fn copy_subject(reach: &mut Reach<'_>, sandbox: &Sandbox, proposal: &mut Proposal) -> Result<(), StepError> {
    if !reach.call.step.tenant.policies().may_reproduce_subject() {
        return Err(Reason::ToolNotAllowed
            .because("The run has no spec.sandbox.image, and no policy has agents.reproduceSubject.")
            .into());
    }
    let unavailable = |why: &str| Reason::SandboxUnavailable.because(format!("{why} Give the run a spec.sandbox."));
    let pods = reach.pods().await?;
    let failed = forgeyard_sources::failed_container(&pods, Timestamp::now()).cloned();
    let failed = failed.ok_or_else(|| unavailable("No failed container is left to copy."))?;
    (proposal.image, proposal.command, proposal.args) =
        (failed.image.unwrap_or_default(), failed.command.unwrap_or_default(), failed.args.unwrap_or_default());
    if sandbox.resources.is_none() {
        proposal.resources = sandbox::resources(json!(failed.resources)).to_string();
    }
    // Status must show exactly what would run, and must not show a secret.
    let redactor = reach.call.step.redactor(Vec::new())?;
    let words = [&proposal.command, &proposal.args];
    let whole = words.map(|words| words.join(" ")).join(" ");
    if *redactor.line(&whole) != whole {
        return Err(unavailable("The failed command holds a secret or a control character.").into());
    }
    if proposal.image.len() > 512
        || words.iter().any(|words| words.len() > 32 || words.iter().any(|word| word.len() > 8192))
    {
        return Err(unavailable("The failed command is too long to show.").into());
    }
    Ok(())
}

/// `jobs` has each Job's name, and whether it passed, unless it is gone.
async fn judge(reach: &mut Reach<'_>, jobs: &[(String, Option<bool>)]) -> Result<Output, StepError> {
    let (mut alike, mut passed, mut told, mut shown) = (0, 0, String::new(), [None, None]);
    for (name, has_passed) in jobs {
        let said = match has_passed {
            Some(true) => {
                passed += 1;
                "passed"
            }
            Some(false) => match failure(reach, name).await? {
                Some(bundle) => {
                    let is_alike =
                        bundle.findings.iter().any(|new| reach.bundle.findings.iter().any(|old| is_same(old, new)));
                    alike += i32::from(is_alike);
                    let slot = &mut shown[usize::from(is_alike)];
                    *slot = slot.take().or(bundle.chunks.into_iter().next());
                    if is_alike { "failed in the same way" } else { "failed in another way" }
                }
                None => "did not start, or ran out of time",
            },
            None => "was deleted, or never created",
        };
        told.push_str(&format!("\njob/{name} {said}"));
    }
    let found = Reproduction::of(alike, passed, jobs.len() as i32 - alike - passed);
    let mut chunks = reach.stated("tool/RequestReproduction", &format!("{found}{told}"))?;
    chunks.extend(shown.into_iter().flatten());
    Ok(Output { message: found.to_string(), chunks, reproduction: Some(found), draft: None })
}

fn is_same(old: &Finding, new: &Finding) -> bool {
    old.signature == new.signature || old.test.is_some() && old.test == new.test
}

/// `None` if no container of the Job left a log.
async fn failure(reach: &Reach<'_>, job: &str) -> Result<Option<Bundle>, StepError> {
    let inputs = reach.cluster.job(job, None, Timestamp::now()).await.map_err(refused)?.inputs;
    let redactor = reach.call.step.redactor(Vec::new())?;
    let reading = tokio::task::spawn_blocking(move || {
        let mut engine = Engine::new(&redactor, MAX_OUTPUT_BYTES / 3).limited_to(MAX_UPLOAD_BYTES);
        let read =
            inputs.into_iter().filter(|input| input.log.is_some()).filter_map(|input| engine.add(input).ok()).count();
        (read > 0).then(|| engine.finish())
    });
    reading.await.map_err(|_| StepError::Crashed)
}
