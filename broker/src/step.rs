//! Running one step, at most once, and only if the task has come to it.

use std::sync::Arc;

use forgeyard_crds::{AiTask, Purpose};
use forgeyard_domain::{
    agent::{Choice, MAX_INPUT_BYTES},
    audit::Object,
    budget::Usage,
    reason::{Problem, Reason},
    step::{Context, GATHER_STEP, RunKind, StepRequest, StepResult},
    text::clip,
};
use forgeyard_evidence::Redacted;
use forgeyard_service::trace;
use forgeyard_sources::SourceError;
use jiff::Timestamp;
use kube::{Api, ResourceExt};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{
    Broker, agent, audit,
    cluster::Tenant,
    evaluation,
    flights::Key,
    gather, infer, repeat,
    store::{Record, Run, StoreError},
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum StepError {
    #[error("the task's status does not call for this step")]
    NotCurrent,
    #[error("the Kubernetes API failed: {0}")]
    Api(#[from] kube::Error),
    #[error("the step crashed")]
    Crashed,
    /// A proposal, or work that is under way. It is not stored.
    #[error("the step has not ended")]
    Interim(Box<StepResult>),
    /// Ends the step for good, and becomes its result.
    #[error(transparent)]
    Final(#[from] Problem),
}

impl StepError {
    pub(crate) fn not_yet(message: impl Into<String>) -> Self {
        Self::Interim(Box::new(StepResult::NotYet { message: message.into() }))
    }
}

impl From<StoreError> for StepError {
    fn from(error: StoreError) -> Self {
        Self::Final(error.into())
    }
}

impl From<SourceError> for StepError {
    fn from(error: SourceError) -> Self {
        match error {
            SourceError::Forbidden(message) => Reason::Forbidden.because(message).into(),
            SourceError::NotYet(message) => Reason::EvidenceUnavailable.because(message).into(),
            SourceError::Final(problem) => problem.into(),
            SourceError::Api(error) => error.into(),
        }
    }
}

/// A step of a task, or of the task that stands for a part of an agent's run or of an evaluation.
pub(crate) struct Step {
    pub(crate) kind: RunKind,
    pub(crate) number: usize,
    pub(crate) task: AiTask,
    pub(crate) tenant: Tenant,
    pub(crate) run: Run,
    pub(crate) deadline: Timestamp,
    pub(crate) cancel: CancellationToken,
    /// By the run's earlier steps.
    pub(crate) spent_earlier: Usage,
}

impl Step {
    pub(crate) fn object(&self) -> Object {
        audit::run_object(self.kind, &self.task)
    }
}

pub(crate) async fn run(
    broker: Arc<Broker>,
    (uid, number): Key,
    request: StepRequest,
    cancel: CancellationToken,
) -> Result<StepResult, StepError> {
    match request.kind {
        RunKind::AiAgentRun => return Box::pin(agent::run(broker, (uid, number), request, cancel)).await,
        RunKind::AiEvaluation => return Box::pin(evaluation::run(&broker, (uid, number), request, cancel)).await,
        RunKind::AiTask => {}
    }
    let tasks = Api::<AiTask>::namespaced(broker.client.clone(), &request.namespace);
    let (task, tenant) = tokio::try_join!(tasks.get_opt(&request.name), broker.tenant(&request.namespace))?;
    let task = task.filter(|task| task.uid().as_ref() == Some(&uid)).ok_or(StepError::NotCurrent)?;
    let run = broker.store.run(&tenant.chain.uid, &uid);
    let work = async {
        let deadline = match number {
            // That the task exists is enough for its evidence to be read. No model is asked on that alone.
            GATHER_STEP if task.is_new() => Timestamp::now() + tenant.policies().budget(task.budget()).duration(),
            _ => deadline_if_current(&task, number, Timestamp::now()).ok_or(StepError::NotCurrent)?,
        };
        tenant.policies().admit_task(task.spec.type_)?;
        let (task, run) = (task.clone(), run.clone());
        let step = Step {
            kind: RunKind::AiTask,
            number,
            task,
            tenant,
            run,
            deadline,
            cancel,
            spent_earlier: Usage::default(),
        };
        match (number, &step.task.spec.repeat) {
            (GATHER_STEP, None) => gather::run(&broker, &step).await,
            (GATHER_STEP, Some(repeat)) => repeat::gather(&broker, &step, repeat).await,
            (_, None) => infer::run(&broker, &step).await,
            (_, Some(_)) => repeat::infer(&broker, &step).await,
        }
    };
    Ok(for_status(&task, once(&run, number, Box::pin(work)).await?))
}

/// Marks the current span if the step has failed. Only the reason is given, since a message can quote a log or a model.
pub(crate) fn mark(outcome: &Result<StepResult, StepError>) {
    match outcome {
        Ok(
            StepResult::Failed { problem, .. } | StepResult::Halted { problem, .. } | StepResult::Moved { problem, .. },
        )
        | Err(StepError::Final(problem)) => trace::fail(problem.reason),
        Err(StepError::Api(_)) => trace::fail("KubernetesApi"),
        Err(StepError::Crashed) => trace::fail("Crashed"),
        Ok(_) | Err(StepError::NotCurrent | StepError::Interim(_)) => {}
    }
}

/// For work on an archive or a log, which would hold up other calls.
pub(crate) async fn apart<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, StepError> {
    tokio::task::spawn_blocking(work).await.map_err(|_| StepError::Crashed)
}

/// Gives a step's stored result, or else does its work and stores that.
pub(crate) async fn once(
    run: &Run,
    number: usize,
    work: impl Future<Output = Result<StepResult, StepError>>,
) -> Result<StepResult, StepError> {
    match run.record(number).await {
        Ok(None) => {}
        Ok(Some(Record { result: Some(result), .. })) => return Ok(result),
        // The broker stopped mid-call. Calling again could pay twice.
        Ok(Some(Record { reserved, .. })) => {
            let message = "The broker restarted during the call. It is charged at its worst case, and not repeated.";
            return Ok(StepResult::Failed { problem: Reason::OutcomeUnknown.because(message), usage: reserved });
        }
        Err(error) => return Ok(Problem::from(error).into()),
    }
    let result = match work.await {
        Ok(result @ StepResult::NotYet { .. }) => return Ok(result),
        Err(StepError::Interim(result)) => return Ok(*result),
        Ok(result) => result,
        Err(StepError::Final(problem)) => problem.into(),
        Err(error) => return Err(error),
    };
    // An answer that has been paid for is handed over even if it cannot be kept.
    if let Err(error) = run.finish(number, &result).await {
        tracing::error!(%error, "cannot store a step's result");
    }
    Ok(result)
}

/// What the operator may see and write. The whole stays in the store.
pub(crate) fn for_status(task: &AiTask, mut result: StepResult) -> StepResult {
    let is_shown = task.context().is_some_and(Context::is_shown);
    match &mut result {
        StepResult::Answered { recommendation, rejected, .. } if task.spec.purpose() == Some(Purpose::Shadow) => {
            (**recommendation, *rejected) = (recommendation.clone().withhold(), None);
            recommendation.summary = "A shadow's answer is not shown.".to_owned();
        }
        StepResult::Answered { recommendation, .. } if !is_shown => {
            **recommendation = recommendation.clone().withhold()
        }
        StepResult::Scored { score, .. } if !is_shown => score.why = None,
        // With a count, a reader could test guesses at what is withheld.
        StepResult::Gathered(context) if !context.is_shown() => context.history.clear(),
        StepResult::Observed { draft, verification, .. } => {
            (*draft, *verification) = (None, verification.take().map(|whole| Box::new(whole.withhold())))
        }
        StepResult::Weighed { verification, draft, .. } => {
            (*draft, **verification) = (None, verification.clone().withhold())
        }
        StepResult::Thought { plan, choice, .. } => {
            plan.iter_mut().filter(|_| !is_shown).for_each(|step| *step = "Withheld.".to_owned());
            *choice = choice.take().map(|whole| {
                let (input, why) = match is_shown {
                    true => (clip(&Redacted::new(&whole.input.to_string()), MAX_INPUT_BYTES).into(), whole.why.clone()),
                    false => (Value::Null, String::new()),
                };
                let tool = whole.tool_if(is_shown).unwrap_or_else(|| "Unknown".to_owned());
                Choice { tool, input, why, digest: whole.digest, conclusion: None }
            });
        }
        _ => {}
    }
    result
}

pub(crate) fn deadline_if_current(task: &AiTask, number: usize, now: Timestamp) -> Option<Timestamp> {
    let status = task.status.as_ref()?;
    let is_written = match number {
        GATHER_STEP => status.context.is_none(),
        _ => task.open_attempt().is_some_and(|(open, attempt)| open == number && attempt.outcome == Reason::Running),
    };
    let own = task.open_attempt().and_then(|(_, attempt)| attempt.deadline);
    let deadline = status.deadline.map(|deadline| own.map_or(deadline, |own| own.min(deadline)));
    deadline.filter(|deadline| is_written && now < *deadline && !task.is_finished())
}
