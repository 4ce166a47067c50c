//! AiTask: observe, decide, write the step down, and only then start it.

mod decide;
mod routing;

use std::sync::Arc;

use forgeyard_crds::{
    AiTask, AiTaskStatus, Policies,
    conditions::{self, SUCCEEDED, Truth},
};
use forgeyard_domain::{pod::claim, reason::Reason};
use jiff::{SignedDuration, Timestamp};
use kube::{Api, ResourceExt};
use kube_runtime::reflector::ObjectRef;
use ulid::Ulid;

use self::decide::{Observed, decide};
use crate::{Operator, provider, status};

const NAMESPACE_LAG: SignedDuration = SignedDuration::from_millis(200);

#[tracing::instrument(name = "ai.reconcile", skip_all, fields(namespace = task.namespace(), task = task.name_any()))]
pub(crate) async fn reconcile(task: Arc<AiTask>, operator: Arc<Operator>) -> kube::Result<Option<Timestamp>> {
    let Operator { cache, calls, traffic, .. } = &*operator;
    let (uid, namespace, now) =
        (task.uid().unwrap_or_default(), task.namespace().unwrap_or_default(), Timestamp::now());
    if calls.is_stale(&task) {
        return Ok(None);
    }
    let Some(tenant) = cache.namespaces.get(&ObjectRef::new(&namespace)) else { return Ok(Some(now + NAMESPACE_LAG)) };
    let step = task.status.as_ref().map_or(0, |status| status.attempts.len());
    let (policies, providers) = (cache.policies.state(), cache.providers.state());
    let observed = Observed {
        task: &task,
        tenant: tenant.labels(),
        install_namespace: &operator.namespace,
        routes: &cache.routes.state(),
        providers: &providers,
        policies: Policies::of(policies.iter().map(Arc::as_ref), &operator.namespace, &namespace, tenant.labels()),
        has_turn: traffic.has_turn(&claim(&uid, step)),
        pod: cache.pod_for(&claim(&uid, step)),
        heard: calls.heard(&uid, step),
        asked_at: calls.asked_at(&uid, step),
        fresh_id: Ulid::generate().to_string(),
    };
    let decision = decide(&observed, now);

    let api = Api::namespaced(operator.client.clone(), &namespace);
    let wrote = status::write(&api, &*task, task.status.as_ref(), &decision.status).await?;
    calls.set(&task, decision.call, wrote);
    // The task may have left the cache during the write, and then no later event would clear its entry.
    if cache.tasks.get(&ObjectRef::from_obj(&task)).is_none_or(|cached| cached.uid() != task.uid()) {
        calls.forget(&uid);
    }
    let ended = task.open_attempt().and_then(|(step, _)| decision.status.attempts.get(step - 1));
    // A reused answer says nothing of how the provider is now.
    let is_reused =
        decision.status.recommendation.as_ref().is_some_and(|answer| answer.provenance.reused_from.is_some());
    if let Some(ended) = ended.filter(|attempt| attempt.finished_at.is_some() && !is_reused)
        && let Ok(provider) = provider::find(&providers, &ended.provider)
    {
        let version =
            decision.status.recommendation.as_ref().and_then(|answer| answer.provenance.model_version.clone());
        traffic.report(provider, ended.outcome, version, now);
    }
    for (reason, note) in transitions(&task.status.clone().unwrap_or_default(), &decision.status) {
        status::announce(&operator.events, &*task, reason, note);
    }
    Ok(decision.wake)
}

/// What is worth an Event. Messages are left out, since they can quote a server or a log.
fn transitions(old: &AiTaskStatus, new: &AiTaskStatus) -> Vec<(Reason, String)> {
    let mut events = Vec::new();
    let ending = conditions::find(&new.conditions, SUCCEEDED).filter(|condition| condition.status != Truth::Unknown);
    for (position, attempt) in new.attempts.iter().enumerate() {
        let provider = &attempt.provider;
        let note = match attempt.outcome {
            outcome if old.attempts.get(position).is_some_and(|old| old.outcome == outcome) => continue,
            Reason::Queued | Reason::Running => continue,
            Reason::Starting => format!("Waiting for an inference pod of {provider} to start."),
            Reason::Succeeded => format!("{provider} answered. Read status.recommendation."),
            _ => format!("{provider} gave no answer. Read status.attempts."),
        };
        events.push((attempt.outcome, note));
    }
    if let Some(ending) = ending.filter(|ending| events.last().is_none_or(|(reason, _)| *reason != ending.reason)) {
        events.push((ending.reason, "The task ended with no answer. Read its Succeeded condition.".to_owned()));
    }
    events
}
