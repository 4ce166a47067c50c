//! AiProvider: its status, and the pods of a managed one.

mod circuit;
mod pool;
mod traffic;
mod turns;

use std::sync::Arc;

use forgeyard_crds::{
    AiProvider, AiProviderStatus, Circuit, PodFailure, ProviderHealth,
    conditions::{Conditions, whole_seconds},
};
use forgeyard_domain::{
    pod::{self as wire, CLAIM_ANNOTATION, PROVIDER_LABEL},
    reason::{Problem, Reason},
    step::StepRequest,
};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, ListParams, Patch, PatchParams, PostParams, Preconditions},
};
use kube_runtime::reflector::ObjectRef;
use serde_json::json;

pub(crate) use self::traffic::Traffic;
use self::{
    pool::{Action, Health, Plan, Pool, Waiter},
    traffic::Record,
};
use crate::{
    Operator,
    pod::{self, IDLE_SINCE_ANNOTATION, STAGE_LABEL, Template},
    policy, status,
};

pub(crate) fn find<'a>(providers: &'a [Arc<AiProvider>], name: &str) -> Result<&'a AiProvider, Problem> {
    let found = providers.iter().find(|provider| provider.metadata.name.as_deref() == Some(name));
    found.map(Arc::as_ref).ok_or_else(|| AiProvider::not_found(name))
}

/// Refuses while the provider's circuit is open.
pub(crate) fn is_trusted(provider: &AiProvider) -> Result<(), Problem> {
    match provider.health() {
        Some(ProviderHealth { retry_at: Some(retry_at), consecutive_failures, last_outcome, .. }) => {
            Err(Reason::CircuitOpen.because(format!(
                "The last {consecutive_failures} attempts on {} failed ({last_outcome}). It is tried again from {retry_at}.",
                provider.name_any()
            )))
        }
        _ => Ok(()),
    }
}

/// Why the API server would not create a pod, if there is no other pod to wait for.
pub(crate) fn rejection_since(provider: &AiProvider, since: Timestamp) -> Option<Problem> {
    let status = provider.status.as_ref().filter(|status| status.pods == Some(0))?;
    let failure = status
        .last_failure
        .as_ref()
        .filter(|failure| failure.reason == Reason::PodRejected && failure.time >= since)?;
    Some(failure.reason.because(&failure.message))
}

pub(crate) async fn reconcile(provider: Arc<AiProvider>, operator: Arc<Operator>) -> kube::Result<Option<Timestamp>> {
    let (name, now) = (provider.name_any(), Timestamp::now());
    let api = Api::<Pod>::namespaced(operator.client.clone(), &operator.pods.models_namespace);
    let has_pods = provider.spec.managed.is_some()
        || operator.cache.pods.find(|pod| pod::label(pod, PROVIDER_LABEL) == name).is_some();
    // Read live: a cache that lacked the last claim would give one pod to two tasks.
    let pods = if has_pods { api.list(&ListParams::default().labels(PROVIDER_LABEL)).await?.items } else { Vec::new() };
    let (waiters, record) = operator.traffic.share(&provider, || waiters(&operator, &name), now);
    let retry_at = record.health.and_then(|health| health.retry_at);
    let managed_with_key = provider.spec.managed.as_ref().zip(operator.broker.token_key());
    let template = managed_with_key.map(|(managed, key)| Template::new(&provider, managed, &operator.pods, &key));
    let pool = Pool {
        provider: &provider,
        template: template.as_ref().map(|template| &*template.digest),
        pods: &pods,
        waiters: &waiters,
    };
    let Plan { actions, mut health, mut count, wake } = pool::decide(&pool, now);

    for action in actions {
        match action {
            Action::Create { name, waiter } => {
                let Some(template) = &template else { continue };
                let pod = template.pod(&name, &waiter.tenant_uid, &waiter.claim).map_err(kube::Error::SerdeError)?;
                match api.create(&PostParams::default(), &pod).await {
                    Ok(_) => {
                        count += 1;
                        operator.metrics.pod_started(&provider);
                    }
                    Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 404 | 422) => {
                        let message = format!("The API server refused the inference pod: {}", status.message);
                        health = Health::Failed(Reason::PodRejected.because(message));
                    }
                    Err(error) => return Err(error),
                }
            }
            Action::Update { pod, claim, stage } => {
                let idle_since = claim.is_none().then(|| pool::idle_since(pod, now));
                let patch = json!({"metadata": {
                    "resourceVersion": pod.resource_version(),
                    "labels": {STAGE_LABEL: stage},
                    "annotations": {CLAIM_ANNOTATION: claim, IDLE_SINCE_ANNOTATION: idle_since},
                }});
                api.patch(&pod.name_any(), &PatchParams::default(), &Patch::Merge(patch)).await?;
            }
            Action::Delete(pod) => {
                let unchanged = Preconditions { uid: pod.uid(), resource_version: pod.resource_version() };
                api.delete(&pod.name_any(), &DeleteParams::default().preconditions(unchanged)).await?;
            }
        }
    }

    let old = provider.status.clone().unwrap_or_default();
    let new = decide(&provider, count, health, record, policy::any_egress(&operator), now);
    if status::write(&Api::all(operator.client.clone()), &*provider, provider.status.as_ref(), &new).await? {
        status::announce_readiness(&operator.client, &*provider, &old.conditions, &new.conditions);
        let is_open = |status: &AiProviderStatus| status.health.is_some_and(|health| health.circuit == Circuit::Open);
        if is_open(&new) && !is_open(&old) {
            let note = "It keeps failing, so tasks pass it over for now. Read status.health.".to_owned();
            status::announce(&operator.client, &*provider, Reason::CircuitOpen, note);
        }
        if let Some(failure) = new.last_failure.filter(|failure| Some(failure) != old.last_failure.as_ref()) {
            status::announce(
                &operator.client,
                &*provider,
                failure.reason,
                "An inference pod failed. Read status.lastFailure.".to_owned(),
            );
        }
    }
    Ok(wake.into_iter().chain(retry_at).min())
}

/// The tasks, runs' model steps and evaluations' cases whose open attempt is on this provider, longest waiting first.
fn waiters(operator: &Operator, provider: &str) -> Vec<(StepRequest, Waiter)> {
    let tasks = operator.cache.all_as_tasks();
    let mut attempts: Vec<_> = tasks
        .iter()
        .filter_map(|(kind, task)| {
            Some((*kind, task, task.open_attempt().filter(|(_, open)| open.provider == provider)?))
        })
        .collect();
    attempts.sort_by_key(|(_, task, (_, open))| {
        (open.started_at, task.status.as_ref().and_then(|status| status.id.as_ref()))
    });
    let waiters = attempts.into_iter().filter_map(|(kind, task, (step, open))| {
        Some((
            StepRequest { kind, ..task.request() },
            Waiter {
                claim: wire::claim(&task.uid()?, step),
                tenant_uid: operator.cache.namespaces.get(&ObjectRef::new(&task.namespace()?))?.uid()?,
                needs_pod: open.pod.is_none() && open.outcome != Reason::Running,
            },
        ))
    });
    waiters.collect()
}

fn decide(
    provider: &AiProvider,
    pods: usize,
    health: Health,
    record: Record,
    has_egress: bool,
    now: Timestamp,
) -> AiProviderStatus {
    let old = provider.status.clone().unwrap_or_default();
    let why = provider.is_usable(has_egress).err().unwrap_or_else(|| {
        Reason::Ready.because(match (&provider.spec.managed, &provider.spec.endpoint) {
            (Some(_), _) => "Pods start when tasks need them.",
            (_, Some(_)) => "Tasks may call the endpoint, where policy allows.",
            _ => "Answers from rules, with no model.",
        })
    });
    let generation = provider.metadata.generation.unwrap_or_default();
    AiProviderStatus {
        observed_generation: generation,
        conditions: Conditions { before: &old.conditions, generation, now, why: &why }.of_config(),
        health: record.health,
        model_version: record.model_version,
        pods: provider.spec.managed.as_ref().map(|_| pods as i32),
        last_failure: match health {
            Health::Unchanged => old.last_failure.filter(|_| provider.spec.managed.is_some()),
            Health::Started => None,
            Health::Failed(Problem { reason, message }) => {
                Some(PodFailure { reason, message, time: whole_seconds(now) })
            }
        },
    }
}
