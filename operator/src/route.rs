//! ModelRoute: telling its author where each candidate stands, and keeping their passes from lapsing.

mod renewal;

use std::sync::Arc;

use forgeyard_crds::{
    AiEvaluation, AiProvider, Candidate, CandidateStatus, ModelRoute, ModelRouteStatus, Policies, Promotion, Verdict,
    conditions::Conditions,
};
use forgeyard_domain::reason::{Problem, Reason};
use jiff::Timestamp;
use kube::{Api, ResourceExt, api::PostParams};

use crate::{
    Operator, policy, provider, status,
    task::{NAMESPACE_LAG, Surroundings},
};

struct Observed<'a> {
    route: &'a ModelRoute,
    providers: &'a [Arc<AiProvider>],
    policies: Policies<'a>,
    evaluations: &'a [Arc<AiEvaluation>],
    has_egress: bool,
}

struct Decision {
    status: ModelRouteStatus,
    renewals: Vec<AiEvaluation>,
    wake: Option<Timestamp>,
}

pub(crate) async fn reconcile(route: Arc<ModelRoute>, operator: Arc<Operator>) -> kube::Result<Option<Timestamp>> {
    let (namespace, cache, now) = (route.namespace().unwrap_or_default(), &operator.cache, Timestamp::now());
    let Some(around) = Surroundings::of(&operator, &namespace) else { return Ok(Some(now + NAMESPACE_LAG)) };
    let all = cache.policies.state();
    let observed = Observed {
        route: &route,
        providers: &cache.providers.state(),
        // An admin's route serves many tenants, so it is held to every gate.
        policies: match namespace == operator.namespace {
            true => Policies::of_any(all.iter().map(Arc::as_ref), &namespace),
            false => around.policies(),
        },
        evaluations: &cache.evaluations.state(),
        has_egress: policy::any_egress(&operator),
    };
    let Decision { status: new, renewals, wake } = decide(&observed, now);

    let old = route.status.clone().unwrap_or_default();
    if status::write(&Api::namespaced(operator.client.clone(), &namespace), &*route, route.status.as_ref(), &new)
        .await?
    {
        status::announce_readiness(&operator.client, &*route, &old.conditions, &new.conditions);
        let was_used = |name: &str| old.candidates.iter().any(|it| it.provider == name && it.reason == Reason::Ready);
        for lost in new.candidates.iter().filter(|it| it.reason != Reason::Ready && was_used(&it.provider)) {
            let note = format!("Tasks now pass {} over. Read status.candidates.", lost.provider);
            status::announce(&operator.client, &*route, lost.reason, note);
        }
    }
    for renewal in renewals {
        match Api::namespaced(operator.client.clone(), &operator.namespace)
            .create(&PostParams::default(), &renewal)
            .await
        {
            Err(kube::Error::Api(status)) if status.is_already_exists() => {}
            created => drop(created?),
        }
    }
    Ok(wake)
}

fn decide(observed: &Observed, now: Timestamp) -> Decision {
    let Observed { route, providers, policies, evaluations, has_egress } = observed;
    let (mut candidates, mut renewals, mut wakes) = (Vec::new(), Vec::new(), Vec::new());
    for candidate in &route.spec.candidates {
        let found = provider::find(providers, &candidate.provider);
        let verdicts = found.as_ref().map(|it| policies.verdicts(it, it.reported_version(), evaluations, now));
        let (verdicts, usable) = (verdicts.unwrap_or_default(), found.and_then(|it| it.is_usable(*has_egress)));
        wakes.extend(verdicts.iter().filter_map(|verdict| verdict.until));
        // Nothing is spent on a model that would get no traffic anyway.
        for verdict in verdicts.iter().filter(|_| usable.is_ok() && !candidate.rolled_back && !candidate.shadow) {
            match renewal::next(verdict, evaluations) {
                Some((due, renewal)) if due <= now => renewals.push(renewal),
                later => wakes.extend(later.map(|(due, _)| due)),
            }
        }
        candidates.push(standing(candidate, usable, &verdicts));
    }
    let (why, generation) = (readiness(route, &candidates), route.metadata.generation.unwrap_or_default());
    let before = route.status.as_ref().map_or(&[][..], |status| &status.conditions);
    let conditions = Conditions { before, generation, now, why: &why }.of_config();
    let status = ModelRouteStatus { observed_generation: generation, conditions, candidates };
    Decision { status, renewals, wake: wakes.into_iter().min() }
}

fn standing(candidate: &Candidate, usable: Result<(), Problem>, verdicts: &[Verdict]) -> CandidateStatus {
    let verdict = verdicts.iter().find(|it| !it.passes()).or(verdicts.first());
    let (passes, evaluation) = (verdict.is_none_or(Verdict::passes), verdict.and_then(|it| it.evaluation));
    let state = match () {
        () if candidate.rolled_back => Promotion::RolledBack,
        () if passes && usable.is_ok() && !candidate.shadow && candidate.share != Some(0) => Promotion::Active,
        () if evaluation.is_none() => Promotion::Candidate,
        () if passes => Promotion::Approved,
        () => Promotion::Evaluated,
    };
    let tasks = candidate.share.map_or("tasks".to_owned(), |share| format!("{share}% of tasks"));
    let role = match () {
        () if candidate.shadow => format!("It shadows {tasks}, and is not shown."),
        () if candidate.second_opinion => format!("It gives a second opinion on {tasks}."),
        () if candidate.reviewer => "It reviews patches.".to_owned(),
        () => format!("It takes {tasks}."),
    };
    let Problem { reason, message } = match (usable, verdict) {
        _ if candidate.rolled_back => Reason::RolledBack.because("The route has rolledBack: true for it."),
        (Err(problem), _) => problem,
        (_, Some(verdict)) if !passes && !candidate.shadow => verdict.why.clone(),
        (_, Some(verdict)) => Reason::Ready.because(format!("{role} {}", verdict.why.message)),
        (_, None) => Reason::Ready.because(role),
    };
    let evaluation = evaluation.map(ResourceExt::name_any);
    CandidateStatus { provider: candidate.provider.clone(), state, reason, message, evaluation }
}

fn readiness(route: &ModelRoute, candidates: &[CandidateStatus]) -> Problem {
    let (mut usable, mut unusable) = (Vec::new(), Vec::new());
    for (candidate, CandidateStatus { provider, state, reason, .. }) in route.spec.candidates.iter().zip(candidates) {
        if *reason != Reason::Ready {
            unusable.push(format!("{provider} ({reason})"));
        } else if *state == Promotion::Active && candidate.answers() {
            usable.push(provider.as_str());
        }
    }
    match (usable.join(", "), unusable.join(", ")) {
        (usable, unusable) if usable.is_empty() && unusable.is_empty() => Reason::NoUsableProvider
            .because("Each candidate is a shadow, a second opinion or a reviewer, or has no share."),
        (usable, unusable) if unusable.is_empty() => Reason::Ready.because(format!("Can use {usable}.")),
        (usable, unusable) if usable.is_empty() => Reason::NoUsableProvider.because(format!("Cannot use {unusable}.")),
        (usable, unusable) => Reason::Ready.because(format!("Can use {usable}, but not {unusable}.")),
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
        let ready = |providers: &[_]| {
            let observed = Observed {
                route: &route,
                providers,
                policies: Policies::default(),
                evaluations: &[],
                has_egress: false,
            };
            decide(&observed, at(0)).status.conditions.remove(0)
        };
        let partly = ready(&[provider("rules", json!({"rules": {}}))]);
        assert_eq!(
            (partly.reason, &*partly.message),
            (Reason::Ready, "Can use rules, but not typo (ProviderNotFound).")
        );
        assert_eq!(ready(&[provider("rules", json!({"rules": {}, "suspend": true}))]).reason, Reason::NoUsableProvider);
    }
}
