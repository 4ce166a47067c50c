//! AiPolicy: telling its author whether it can be applied, and what in it has no effect.

use std::sync::Arc;

use forgeyard_crds::{AiPolicy, AiPolicyStatus, Redaction, conditions::Conditions};
use forgeyard_domain::reason::Reason;
use forgeyard_evidence::{RedactionRules, Redactor};
use jiff::Timestamp;
use kube::{Api, ResourceExt};

use crate::{Operator, status};

pub(crate) async fn reconcile(policy: Arc<AiPolicy>, operator: Arc<Operator>) -> kube::Result<Option<Timestamp>> {
    // Patterns are costly to compile, and nothing but the spec decides the status.
    if policy.status.as_ref().is_some_and(|status| Some(status.observed_generation) == policy.metadata.generation) {
        return Ok(None);
    }
    let new = decide(&policy, &operator.namespace, Timestamp::now());
    let api = Api::namespaced(operator.client.clone(), &policy.namespace().unwrap_or_default());
    if status::write(&api, &*policy, policy.status.as_ref(), &new).await? {
        let before = policy.status.as_ref().map_or(&[][..], |status| &status.conditions);
        status::announce_readiness(&operator.client, &*policy, before, &new.conditions);
    }
    Ok(None)
}

/// Whether any tenant's evidence may leave the cluster.
pub(crate) fn any_egress(operator: &Operator) -> bool {
    let grants =
        |policy: &AiPolicy| policy.namespace().as_ref() == Some(&operator.namespace) && policy.spec.egress.is_some();
    operator.cache.policies.find(grants).is_some()
}

fn decide(policy: &AiPolicy, install_namespace: &str, now: Timestamp) -> AiPolicyStatus {
    let is_admins = policy.metadata.namespace.as_deref() == Some(install_namespace);
    let Redaction { patterns, allow, .. } = policy.spec.redaction.clone().unwrap_or_default();
    let retention = policy.spec.retention.as_ref();
    let idle = [
        (!allow.is_empty(), "redaction.allow"),
        (policy.spec.namespace_selector.is_some(), "namespaceSelector"),
        (policy.spec.evaluation.is_some(), "evaluation"),
        (retention.is_some_and(|kinds| kinds.requests.is_some()), "retention.requests"),
        (retention.is_some_and(|kinds| kinds.audit.is_some()), "retention.audit"),
        (retention.is_some_and(|kinds| kinds.usage.is_some()), "retention.usage"),
    ];
    let mut class_rules = policy.spec.classification.iter().flat_map(|classes| &classes.rules);
    let wrong_rule = class_rules.find_map(|rule| rule.compile().err());
    let idle = idle.into_iter().filter(|(is_set, _)| *is_set).map(|(_, field)| format!(" {field} has no effect here."));
    let allow = if is_admins { allow } else { Vec::new() };
    let why = match Redactor::new(&RedactionRules { patterns, allow, ..RedactionRules::default() }) {
        Err(error) => Reason::InvalidPolicy.because(format!("Tasks fail until it is mended: in redaction, {error}")),
        Ok(_) if let Some(error) = wrong_rule => {
            Reason::InvalidPolicy.because(format!("Tasks fail until it is mended: in classification, {error}"))
        }
        Ok(_) if !is_admins => Reason::Ready
            .because(format!("Applies to this namespace, and can only tighten.{}", idle.collect::<String>())),
        Ok(_) if policy.spec.namespace_selector.is_some() => {
            Reason::Ready.because("Applies to the tenants that it selects.")
        }
        Ok(_) => Reason::Ready.because("Applies to every tenant."),
    };
    let generation = policy.metadata.generation.unwrap_or_default();
    let before = policy.status.as_ref().map_or(&[][..], |status| &status.conditions);
    AiPolicyStatus {
        observed_generation: generation,
        conditions: Conditions { before, generation, now, why: &why }.of_config(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::{at, policy};

    #[test]
    fn a_wrong_pattern_and_a_tenants_allowance_are_pointed_out() {
        let ready = |namespace| {
            decide(&policy(namespace, json!({"redaction": {"allow": ["("]}})), "system", at(0)).conditions.remove(0)
        };
        assert_eq!((ready("system").reason, ready("ci").reason), (Reason::InvalidPolicy, Reason::Ready));
        assert!(ready("ci").message.contains("redaction.allow has no effect"));
    }
}
