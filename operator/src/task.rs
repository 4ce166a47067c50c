//! AiTask: observe, decide, write the step down, and only then start it.

mod decide;
mod repeats;
mod routing;

use std::sync::Arc;

use forgeyard_crds::{
    AiPolicy, AiProvider, AiTask, AiTaskStatus, Attempt, Policies,
    conditions::{self, SUCCEEDED},
};
use forgeyard_domain::{
    pod::claim,
    reason::Reason,
    step::{RunKind, StepResult},
};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt};
use kube_runtime::reflector::ObjectRef;
use parking_lot::Mutex;
use ulid::Ulid;

pub(crate) use self::{
    decide::{Decision, Observed, ROUNDING, broker_unavailable, decide, phase},
    routing::reviewers,
};
use crate::{Operator, calls::Key, metrics::News, provider, status, trace};

pub(crate) const NAMESPACE_LAG: SignedDuration = SignedDuration::from_millis(200);

pub(crate) async fn reconcile(task: Arc<AiTask>, operator: Arc<Operator>) -> kube::Result<Option<Timestamp>> {
    let (calls, namespace, now) = (&operator.calls, task.namespace().unwrap_or_default(), Timestamp::now());
    if calls.is_stale(&*task) {
        return Ok(None);
    }
    let Some(around) = Surroundings::of(&operator, &namespace) else { return Ok(Some(now + NAMESPACE_LAG)) };
    let decision = around.decide(RunKind::AiTask, &task, now);
    let call = decision.call.map(|step| (task.uid().unwrap_or_default(), step));
    // Most evidence is read in a moment, and saying so first would be a third of a task's writes.
    if task.is_new() && decision.why.reason == Reason::GatheringEvidence && !calls.is_slow(&key(&task)) {
        calls.set(&*task, task.request(), call, decision.wake, false, &operator.cache.tasks);
        return Ok(decision.wake);
    }

    let api = Api::namespaced(operator.client.clone(), &namespace);
    // Before the write, since a task that has ended is not looked at again.
    repeats::create(&api, &task, &decision.status, &operator.cache.routes.state()).await;
    let wrote = status::write(&api, &*task, task.status.as_ref(), &decision.status).await?;
    let news = News::of_task(&task, &decision.status, now);
    operator.metrics.count(&news, &around.providers);
    if let Some(ending) = news.ending {
        trace::ended("ai.task", &*task, ending.reason, &[("task_kind", &news.kind.to_string())]);
    }
    around.report(&task, &decision.status.attempts, now);
    calls.set(&*task, task.request(), call, decision.wake, wrote, &operator.cache.tasks);
    for (reason, note) in transitions(&task.status.clone().unwrap_or_default(), &decision.status) {
        status::announce(&operator.client, &*task, reason, note);
    }
    Ok(decision.wake)
}

/// The call for a task's current step.
pub(crate) fn key(task: &AiTask) -> Key {
    (task.uid().unwrap_or_default(), task.status.as_ref().map_or(0, |status| status.attempts.len()))
}

/// What bears on a tenant's tasks just now.
pub(crate) struct Surroundings<'a> {
    operator: &'a Operator,
    tenant: Arc<Namespace>,
    policies: Vec<Arc<AiPolicy>>,
    providers: Vec<Arc<AiProvider>>,
    /// What the broker had said of the open attempt. The call is forgotten as soon as its ending is seen in status.
    heard: Mutex<Option<StepResult>>,
}

impl<'a> Surroundings<'a> {
    /// `None` until the cache has the namespace.
    pub(crate) fn of(operator: &'a Operator, namespace: &str) -> Option<Self> {
        let cache = &operator.cache;
        let tenant = cache.namespaces.get(&ObjectRef::new(namespace))?;
        let (policies, providers) = (cache.policies.state(), cache.providers.state());
        Some(Self { operator, tenant, policies, providers, heard: Mutex::default() })
    }

    pub(crate) fn policies(&self) -> Policies<'_> {
        Policies::of(
            self.policies.iter().map(Arc::as_ref),
            &self.operator.namespace,
            &self.tenant.name_any(),
            self.tenant.labels(),
        )
    }

    pub(crate) fn decide(&self, kind: RunKind, task: &AiTask, now: Timestamp) -> Decision {
        let (Operator { cache, calls, traffic, namespace, .. }, key) = (self.operator, key(task));
        let (claim, heard, asked_at) = (claim(&key.0, key.1), calls.heard(&key), calls.asked_at(&key));
        if let Some(Ok(result)) = heard.as_ref().map(|heard| &heard.result) {
            *self.heard.lock() = Some(result.clone());
        }
        let observed = Observed {
            kind,
            task,
            tenant: self.tenant.labels(),
            install_namespace: namespace,
            routes: &cache.routes.state(),
            providers: &self.providers,
            policies: self.policies(),
            evaluations: &cache.evaluations.state(),
            has_turn: traffic.has_turn(&claim),
            pod: cache.pod_for(&claim),
            heard,
            asked_at,
            // Ids say which of two tasks is the newer, however long each took to gather.
            fresh_id: Ulid::from_datetime(asked_at.unwrap_or(now).into()).to_string(),
        };
        decide(&observed, now)
    }

    /// Tells a provider how the attempt that was open has ended, if it has.
    pub(crate) fn report(&self, before: &AiTask, attempts: &[Attempt], now: Timestamp) {
        let (ended, heard) =
            (before.open_attempt().and_then(|(step, _)| attempts.get(step - 1)), self.heard.lock().take());
        // A reused answer says nothing of how the provider is now.
        let is_reused = matches!(&heard, Some(StepResult::Answered { recommendation, .. }) if recommendation.provenance.reused_from.is_some());
        if let Some(ended) = ended.filter(|it| it.finished_at.is_some() && !is_reused)
            && let Ok(provider) = provider::find(&self.providers, &ended.provider)
        {
            let version = heard.as_ref().and_then(StepResult::model_version).map(str::to_owned);
            self.operator.traffic.report(provider, ended.outcome, version, now);
        }
    }
}

/// What is worth an Event. Messages are left out, since they can quote a server or a log.
fn transitions(old: &AiTaskStatus, new: &AiTaskStatus) -> Vec<(Reason, String)> {
    let mut events = Vec::new();
    let ending = conditions::find(&new.conditions, SUCCEEDED).filter(|condition| condition.is_settled());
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
