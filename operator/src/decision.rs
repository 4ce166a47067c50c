//! AiDecision: weigh it, have it put on record, and only then let it change its target.

mod decide;

use std::sync::Arc;

use forgeyard_crds::{
    AiAgentRun, AiDecision, AiDecisionStatus, AiTask, AiTaskStatus, DecisionTarget,
    conditions::{Conditions, Truth},
};
use forgeyard_domain::{
    lifecycle::Action,
    reason::{Problem, Reason},
    step::{DecisionReport, RunKind},
};
use jiff::{SignedDuration, Timestamp};
use kube::{Api, ResourceExt};

use self::decide::{Effect, Observed, decide};
use crate::{Operator, admission, broker::BrokerError, status};

const ASK_AGAIN_AFTER: SignedDuration = SignedDuration::from_secs(2);

#[derive(Debug, thiserror::Error)]
enum WeighError {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error("The broker cannot be used, and is being tried again: {0}.")]
    Broker(#[from] BrokerError),
}

pub(crate) async fn reconcile(decision: Arc<AiDecision>, operator: Arc<Operator>) -> kube::Result<Option<Timestamp>> {
    if operator.cache.decisions.find(|other| comes_before(other, &decision)).is_some() {
        return Ok(None);
    }
    // The cache may not have heard of its ending yet, and a second weighing could come out otherwise.
    let api = Api::<AiDecision>::namespaced(operator.client.clone(), &decision.namespace().unwrap_or_default());
    let Some(decision) = api.get_opt(&decision.name_any()).await?.filter(|it| !it.is_finished()) else {
        return Ok(None);
    };
    let (why, succeeded) = match weigh(&decision, &operator).await {
        Ok(why) if why.reason == Reason::Succeeded => (why, Truth::True),
        Ok(why) => (why, Truth::False),
        Err(WeighError::Api(error)) => return Err(error),
        Err(error) => (Reason::BrokerUnavailable.because(error.to_string()), Truth::Unknown),
    };
    let (now, generation) = (Timestamp::now(), decision.metadata.generation.unwrap_or_default());
    let before = decision.status.as_ref().map_or(&[][..], |status| &status.conditions);
    let conditions = Conditions { before, generation, now, why: &why }.of_run(succeeded);
    let new = AiDecisionStatus { observed_generation: generation, conditions };
    status::write(&api, &decision, decision.status.as_ref(), &new).await?;
    if succeeded != Truth::Unknown {
        status::announce(&operator.client, &decision, why.reason, why.message);
    }
    Ok((succeeded == Truth::Unknown).then(|| now + ASK_AGAIN_AFTER))
}

/// Decisions on one task count in the order in which they were made.
fn comes_before(other: &AiDecision, decision: &AiDecision) -> bool {
    other.metadata.namespace == decision.metadata.namespace
        && other.spec.target == decision.spec.target
        && (other.creation_timestamp(), &other.metadata.name) < (decision.creation_timestamp(), &decision.metadata.name)
}

async fn weigh(decision: &AiDecision, operator: &Operator) -> Result<Problem, WeighError> {
    let (namespace, DecisionTarget { kind, name }) = (decision.namespace().unwrap_or_default(), &decision.spec.target);
    let tasks = Api::<AiTask>::namespaced(operator.client.clone(), &namespace);
    let runs = Api::<AiAgentRun>::namespaced(operator.client.clone(), &namespace);
    let (task, run) = match kind {
        RunKind::AiTask => (tasks.get_opt(name).await?, None),
        RunKind::AiAgentRun => runs.get_opt(name).await?.map(|run| (run.as_task(), run)).unzip(),
        RunKind::AiEvaluation => (None, None),
    };
    let freshness = match (decision.spec.action, &task) {
        (Action::Apply, Some(_)) => Some(operator.broker.freshness(*kind, &namespace, name).await?),
        _ => None,
    };
    let enforced_since = admission::enforced_since(&operator.client, &operator.namespace).await?;
    let user_verified =
        enforced_since.is_some_and(|since| decision.creation_timestamp().is_some_and(|created| created.0 >= since));
    let effect = decide(
        &Observed { decision, task: task.as_ref(), run: run.as_ref(), user_verified, freshness },
        Timestamp::now(),
    );
    let outcome = match &effect {
        Ok(Effect::Lifecycle(lifecycle)) => {
            Reason::Succeeded.because(format!("The recommendation of {kind} {name} is {}.", lifecycle.state))
        }
        Ok(Effect::Approval(_, approval)) => Reason::Succeeded.because(format!(
            "The action of {kind} {name} is {}.",
            if approval.granted { "approved" } else { "denied" }
        )),
        Err(refusal) => refusal.clone(),
    };
    let report = DecisionReport { namespace, name: decision.name_any(), user_verified, outcome };
    operator.broker.record(&decision.uid().unwrap_or_default(), &report).await?;
    match (effect, run, task) {
        (Ok(effect), Some(run), _) => {
            let mut new = run.status.clone().unwrap_or_default();
            match effect {
                Effect::Lifecycle(lifecycle) => new.lifecycle = Some(lifecycle),
                Effect::Approval(index, approval) => {
                    new.steps.get_mut(index).into_iter().for_each(|step| step.approval = Some(approval.clone()))
                }
            }
            status::write(&runs, &run, run.status.as_ref(), &new).await?;
        }
        (Ok(Effect::Lifecycle(lifecycle)), None, Some(task)) => {
            let new = AiTaskStatus { lifecycle: Some(lifecycle), ..task.status.clone().unwrap_or_default() };
            status::write(&tasks, &task, task.status.as_ref(), &new).await?;
        }
        _ => {}
    }
    Ok(report.outcome)
}
