//! ModelRoute: telling its author which candidates can be used.

use std::sync::Arc;

use forgeyard_crds::{AiProvider, ModelRoute, ModelRouteStatus, conditions::Conditions};
use forgeyard_domain::reason::Reason;
use jiff::Timestamp;
use kube::{Api, ResourceExt};

use crate::{Operator, policy, provider, status};

pub(crate) async fn reconcile(route: Arc<ModelRoute>, operator: Arc<Operator>) -> kube::Result<Option<Timestamp>> {
    let new = decide(&route, &operator.cache.providers.state(), policy::any_egress(&operator), Timestamp::now());
    let api = Api::namespaced(operator.client.clone(), &route.namespace().unwrap_or_default());
    if status::write(&api, &*route, route.status.as_ref(), &new).await? {
        let before = route.status.as_ref().map_or(&[][..], |status| &status.conditions);
        status::announce_readiness(&operator.events, &*route, before, &new.conditions);
    }
    Ok(None)
}

fn decide(route: &ModelRoute, providers: &[Arc<AiProvider>], has_egress: bool, now: Timestamp) -> ModelRouteStatus {
    let (mut usable, mut unusable) = (Vec::new(), Vec::new());
    for name in route.spec.candidates.iter().map(|candidate| candidate.provider.as_str()) {
        match provider::find(providers, name).and_then(|provider| provider.is_usable(has_egress)) {
            Ok(()) => usable.push(name),
            Err(problem) => unusable.push(format!("{name} ({})", problem.reason)),
        }
    }
    let why = match (usable.join(", "), unusable.join(", ")) {
        (usable, unusable) if unusable.is_empty() => Reason::Ready.because(format!("Can use {usable}.")),
        (usable, unusable) if usable.is_empty() => Reason::NoUsableProvider.because(format!("Cannot use {unusable}.")),
        (usable, unusable) => Reason::Ready.because(format!("Can use {usable}, but not {unusable}.")),
    };
    let generation = route.metadata.generation.unwrap_or_default();
    let before = route.status.as_ref().map_or(&[][..], |status| &status.conditions);
    ModelRouteStatus {
        observed_generation: generation,
        conditions: Conditions { before, generation, now, why: &why }.of_config(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::{at, provider, route};

    #[test]
    fn a_route_names_the_candidates_that_cannot_be_used() {
        let route = route("ci", "r", json!({"candidates": [{"provider": "typo"}, {"provider": "rules"}]}));
        let ready = |providers: &[_]| decide(&route, providers, false, at(0)).conditions.remove(0);
        let partly = ready(&[provider("rules", json!({"rules": {}}))]);
        assert_eq!(
            (partly.reason, &*partly.message),
            (Reason::Ready, "Can use rules, but not typo (ProviderNotFound).")
        );
        assert_eq!(ready(&[provider("rules", json!({"rules": {}, "suspend": true}))]).reason, Reason::NoUsableProvider);
    }
}
