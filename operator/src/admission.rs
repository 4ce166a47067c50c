//! Whether the admission policy for decisions is in force. The API server lets everything through without it.

use forgeyard_crds::{AiDecision, AiDecisionSpec, Decider, DecisionTarget};
use forgeyard_domain::{lifecycle::Action, step::RunKind};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{
    api::admissionregistration::v1::{ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use kube::{Api, Client, api::PostParams};

/// The name of the policy, and of its binding.
pub(crate) const POLICY: &str = "forgeyard-ai-decisions";
/// A change takes about a second to load, and stored times lose their fraction.
const LOADS_WITHIN: SignedDuration = SignedDuration::from_secs(3);

/// Since when a new AiDecision has surely been checked. `None` if one would not be now.
pub(crate) async fn enforced_since(client: &Client, namespace: &str) -> kube::Result<Option<Timestamp>> {
    let policies = Api::<ValidatingAdmissionPolicy>::all(client.clone());
    let bindings = Api::<ValidatingAdmissionPolicyBinding>::all(client.clone());
    let (policy, binding, is_refused) = tokio::try_join!(
        policies.get_metadata_opt(POLICY),
        bindings.get_metadata_opt(POLICY),
        canary(client, namespace)
    )?;
    let both = policy.zip(binding).filter(|_| is_refused);
    let changed = both.and_then(|(policy, binding)| last_change(&policy.metadata).max(last_change(&binding.metadata)));
    Ok(changed.map(|changed| changed + LOADS_WITHIN))
}

/// Whether a decision in another's name is refused.
async fn canary(client: &Client, namespace: &str) -> kube::Result<bool> {
    let forged = AiDecisionSpec {
        target: DecisionTarget { kind: RunKind::AiTask, name: "canary".to_owned() },
        action: Action::Accept,
        digest: None,
        by: Decider { user: "not-the-operator".to_owned() },
        rating: None,
        comment: None,
        link: None,
    };
    let dry_run = PostParams { dry_run: true, field_manager: None };
    match Api::namespaced(client.clone(), namespace).create(&dry_run, &AiDecision::new("canary", forged)).await {
        Ok(_) => Ok(false),
        Err(kube::Error::Api(status)) if status.code < 500 && status.code != 429 => {
            Ok(status.message.contains(POLICY) && status.message.contains("spec.by.user"))
        }
        Err(error) => Err(error),
    }
}

fn last_change(metadata: &ObjectMeta) -> Option<Timestamp> {
    let writes = metadata.managed_fields.iter().flatten().filter(|entry| entry.subresource.is_none());
    writes.filter_map(|entry| entry.time.as_ref()).chain(&metadata.creation_timestamp).map(|time| time.0).max()
}
