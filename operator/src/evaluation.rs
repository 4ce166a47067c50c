//! AiEvaluation: observe, decide, write the step down, and only then start it.

mod decide;

use std::sync::Arc;

use forgeyard_crds::{
    AiEvaluation, AiTask, Policies,
    conditions::{self, SUCCEEDED},
};
use forgeyard_domain::{reason::Reason, step::RunKind};
use jiff::Timestamp;
use kube::{Api, ResourceExt};

use self::decide::{Observed, decide};
use crate::{
    Operator, provider, status,
    task::{NAMESPACE_LAG, Surroundings},
    trace,
};

pub(crate) async fn reconcile(
    evaluation: Arc<AiEvaluation>,
    operator: Arc<Operator>,
) -> kube::Result<Option<Timestamp>> {
    let (calls, namespace, now) = (&operator.calls, evaluation.namespace().unwrap_or_default(), Timestamp::now());
    if evaluation.is_finished() || calls.is_stale(&*evaluation) {
        return Ok(None);
    }
    let Some(around) = Surroundings::of(&operator, &namespace) else { return Ok(Some(now + NAMESPACE_LAG)) };
    let as_task = |task: &AiTask| around.decide(RunKind::AiEvaluation, task, now);
    let decision =
        decide(&Observed { evaluation: &evaluation, heard: &|key| calls.heard(key), as_task: &as_task }, now);

    let api = Api::namespaced(operator.client.clone(), &namespace);
    let wrote = status::write(&api, &*evaluation, evaluation.status.as_ref(), &decision.status).await?;
    if let Some(turn) = evaluation.turn(Default::default()) {
        around.report(&turn, decision.ended.as_slice(), now);
    }
    calls.set(&*evaluation, evaluation.request(), decision.call, decision.wake, wrote, &operator.cache.evaluations);
    if let Some(end) = conditions::find(&decision.status.conditions, SUCCEEDED).filter(|it| it.is_settled()) {
        let note = match end.reason {
            Reason::Succeeded => "Every case has been scored. Read status.result.",
            _ => "The evaluation was stopped. Read its Succeeded condition.",
        };
        status::announce(&operator.client, &*evaluation, end.reason, note.to_owned());
        trace::ended("ai.task", &*evaluation, end.reason, &[]);
        let ended = AiEvaluation { status: Some(decision.status.clone()), ..(*evaluation).clone() };
        let reason = if falls_short(&operator, ended, now) { Reason::EvaluationFailed } else { end.reason };
        operator.metrics.evaluated(&evaluation.spec.provider, reason, &operator.cache.providers.state());
    }
    Ok(decision.wake)
}

/// Whether its scores fail some gate. A tenant's own evaluation is before none.
fn falls_short(operator: &Operator, ended: AiEvaluation, now: Timestamp) -> bool {
    let (policies, providers) = (operator.cache.policies.state(), operator.cache.providers.state());
    let Ok(provider) = provider::find(&providers, &ended.spec.provider) else { return false };
    let gates = Policies::of_any(policies.iter().map(Arc::as_ref), &operator.namespace);
    gates.verdicts(provider, None, &[ended], now).iter().any(|verdict| verdict.why.reason == Reason::EvaluationFailed)
}
