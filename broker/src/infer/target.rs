//! Where a call goes, and with which credential.

use std::net::{IpAddr, SocketAddr};

use forgeyard_crds::{AiProvider, Attempt, Engine, KeyRef};
use forgeyard_domain::{
    model::ModelApi,
    pod::{self, CLAIM_ANNOTATION, PROVIDER_LABEL, RUNTIME_PORT, TENANT_LABEL, WEIGHTS_ANNOTATION},
    reason::Reason,
};
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::{Api, ResourceExt};

use crate::{
    Broker,
    step::{Step, StepError},
};

pub(super) struct Target {
    pub(super) api: ModelApi,
    pub(super) base_url: String,
    pub(super) credential: Credential,
    /// A digest of the weights, where the model is ours.
    pub(super) weights: Option<String>,
}

pub(super) enum Credential {
    None,
    ApiKey(String),
    Pod { uid: String, claim: String },
}

impl Target {
    /// `None` for a rules provider.
    pub(super) async fn of(
        broker: &Broker,
        step: &Step,
        provider: &AiProvider,
        attempt: &Attempt,
    ) -> Result<Option<Self>, StepError> {
        if let Some(endpoint) = &provider.spec.endpoint {
            let credential = match &endpoint.api_key_secret_ref {
                Some(secret) => Credential::ApiKey(api_key(broker, secret).await?),
                None => Credential::None,
            };
            return Ok(Some(Self { api: endpoint.api, base_url: endpoint.url.clone(), credential, weights: None }));
        }
        let Some(managed) = &provider.spec.managed else { return Ok(None) };
        let lost = || Reason::PodLost.because("The inference pod is gone, or is not held for this task.");
        let pods = Api::<Pod>::namespaced(broker.client.clone(), &broker.models_namespace);
        let pod = pods.get_opt(attempt.pod.as_ref().ok_or_else(lost)?).await?.ok_or_else(lost)?;
        let claim = pod::claim(&step.task.uid().unwrap_or_default(), step.number);
        let ip = address_if_held(&pod, &claim, &step.tenant.uid().unwrap_or_default(), &attempt.provider)
            .ok_or_else(lost)?;
        Ok(Some(Self {
            api: match managed.engine {
                Engine::LlamaCpp => ModelApi::LlamaCpp,
                Engine::Vllm => ModelApi::OpenAI,
            },
            base_url: format!("http://{}/v1", SocketAddr::new(ip, RUNTIME_PORT)),
            credential: Credential::Pod { uid: pod.uid().unwrap_or_default(), claim },
            weights: pod.annotations().get(WEIGHTS_ANNOTATION).cloned(),
        }))
    }
}

/// The operator chose the pod, but the broker sees for itself that it is this tenant's and this step's.
fn address_if_held(pod: &Pod, claim: &str, tenant_uid: &str, provider: &str) -> Option<IpAddr> {
    let status = pod.status.as_ref()?;
    let held = pod.annotations().get(CLAIM_ANNOTATION)? == claim
        && pod.labels().get(TENANT_LABEL)? == tenant_uid
        && pod.labels().get(PROVIDER_LABEL)? == provider
        // The address of a pod that has ended may be another pod's by now.
        && pod.metadata.deletion_timestamp.is_none()
        && status.phase.as_deref() == Some("Running");
    status.pod_ip.as_ref().filter(|_| held)?.parse().ok()
}

async fn api_key(broker: &Broker, reference: &KeyRef) -> Result<String, StepError> {
    let KeyRef { name, key } = reference;
    let secret = Api::<Secret>::namespaced(broker.client.clone(), &broker.namespace).get_opt(name).await?;
    let value = secret.and_then(|secret| String::from_utf8(secret.data?.remove(key)?.0).ok());
    // A key that was saved with `echo` ends in a line feed.
    let value = value.map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
    let message = format!("There is no Secret {name} with a key {key} in namespace {}.", broker.namespace);
    Ok(value.ok_or_else(|| Reason::CredentialsUnavailable.because(message))?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_running_pod_held_for_this_step_and_tenant_is_called() {
        let pod = |phase| -> Pod {
            let labels = json!({TENANT_LABEL: "tenant", PROVIDER_LABEL: "gpu"});
            let metadata = json!({"annotations": {CLAIM_ANNOTATION: "task/1"}, "labels": labels});
            serde_json::from_value(json!({"metadata": metadata, "status": {"phase": phase, "podIP": "127.0.0.9"}}))
                .unwrap()
        };
        assert!(address_if_held(&pod("Running"), "task/1", "tenant", "gpu").is_some());
        assert!(address_if_held(&pod("Running"), "task/2", "tenant", "gpu").is_none());
        assert!(address_if_held(&pod("Running"), "task/1", "another", "gpu").is_none());
        assert!(address_if_held(&pod("Running"), "task/1", "tenant", "other").is_none());
        assert!(address_if_held(&pod("Failed"), "task/1", "tenant", "gpu").is_none());
    }
}
