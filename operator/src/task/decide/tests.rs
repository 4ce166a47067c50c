mod properties;

use forgeyard_crds::{
    AiPolicy,
    conditions::{self, READY, RECONCILING, STALLED},
};
use forgeyard_domain::{budget::Price, digest::Digest};
use serde_json::json;

use super::*;
use crate::fixtures::*;

/// A task in a small cluster. Each pass keeps the status, as the API server would.
struct Life {
    task: AiTask,
    routes: Vec<Arc<ModelRoute>>,
    providers: Vec<Arc<AiProvider>>,
    policies: Vec<Arc<AiPolicy>>,
    has_turn: bool,
    pod: Option<Pod>,
    asked_at: Option<Timestamp>,
}

impl Life {
    fn new(candidates: &[&str]) -> Self {
        let candidates: Vec<_> = candidates.iter().map(|name| json!({"provider": name})).collect();
        Self {
            task: task(),
            routes: vec![route("system", "default", json!({"candidates": candidates}))],
            providers: vec![
                managed(json!({})),
                endpoint("near", "InCluster"),
                endpoint("far", "External"),
                provider("rules", json!({"rules": {}})),
            ],
            policies: Vec::new(),
            has_turn: false,
            pod: None,
            asked_at: Some(at(0)),
        }
    }

    fn gathered(candidates: &[&str]) -> Self {
        let mut life = Self::new(candidates);
        life.pass(0, None);
        life.hear(0, gathered());
        life
    }

    fn pass(&mut self, second: i64, heard: Option<Heard>) -> Decision {
        let observed = Observed {
            kind: forgeyard_domain::step::RunKind::AiTask,
            evaluations: &[],
            task: &self.task,
            tenant: &Labels::new(),
            install_namespace: "system",
            routes: &self.routes,
            providers: &self.providers,
            policies: Policies::of(self.policies.iter().map(Arc::as_ref), "system", "ci", &Labels::new()),
            has_turn: self.has_turn,
            pod: self.pod.clone().map(Arc::new),
            heard,
            asked_at: self.asked_at,
            fresh_id: format!("id-{second}"),
        };
        let decision = decide(&observed, at(second));
        self.task.status = Some(decision.status.clone());
        self.check(&decision);
        decision
    }

    /// What holds after every pass.
    fn check(&self, decision: &Decision) {
        let has = |type_| conditions::find(&decision.status.conditions, type_).is_some();
        let finished = self.task.is_finished();
        assert!(has(READY) && has(RECONCILING) != finished);
        assert_eq!(has(STALLED), finished && decision.status.recommendation.is_none());
        assert_eq!(decision.wake.is_none(), finished, "only a finished task may sleep for ever");
        assert!(!finished || self.task.open_attempt().is_none());
        if let Some(step) = decision.call.filter(|step| *step != GATHER_STEP) {
            assert!(
                self.task
                    .open_attempt()
                    .is_some_and(|(open, attempt)| open == step && attempt.outcome == Reason::Running)
            );
        }
    }

    fn hear(&mut self, second: i64, result: StepResult) -> Decision {
        self.pass(second, Some(Heard { result: Ok(result), at: at(second) }))
    }

    fn reason(&self) -> Reason {
        self.task.succeeded().unwrap().reason
    }

    fn status(&self) -> &AiTaskStatus {
        self.task.status.as_ref().unwrap()
    }

    fn outcomes(&self) -> Vec<Reason> {
        self.status().attempts.iter().map(|attempt| attempt.outcome).collect()
    }
}

fn gathered() -> StepResult {
    let context = json!({"bundle": Digest::of(""), "dataClasses": ["Internal"], "redactions": 0, "linesTotal": 9});
    StepResult::Gathered(serde_json::from_value(context).unwrap())
}

fn answered() -> StepResult {
    let recommendation = json!({
        "id": "r", "generatedBy": "Rules", "category": "Debugging", "summary": "s", "confidence": "Low", "fingerprint": Digest::of(""),
        "provenance": {"provider": "rules", "schemaVersion": 1, "generatedAt": at(0)},
    });
    StepResult::Answered {
        recommendation: serde_json::from_value(recommendation).unwrap(),
        usage: tokens(5),
        lines_shown: 3,
        rejected: None,
    }
}

fn tokens(count: i64) -> Usage {
    Price::default().bill(count, 0, 0)
}

fn failed(reason: Reason) -> StepResult {
    StepResult::Failed { problem: reason.because("No."), usage: tokens(100) }
}

#[test]
fn a_task_gathers_calls_and_then_never_changes() {
    let mut life = Life::new(&["rules"]);
    assert_eq!(life.pass(0, None).call, Some(GATHER_STEP));
    assert_eq!(life.hear(1, gathered()).call, Some(1));
    let done = life.hear(2, answered()).status;
    assert_eq!(
        (done.phase, done.id.as_deref(), done.route.as_deref()),
        (Some(Phase::Succeeded), Some("id-0"), Some("system/default"))
    );
    assert_eq!(life.hear(9999, failed(Reason::RateLimited)).status, done);
}

#[test]
fn waiting_changes_nothing() {
    let mut life = Life::gathered(&["gpu"]);
    let queued = life.status().clone();
    assert_eq!(life.pass(60, None).status, queued);
}

#[test]
fn each_candidate_is_tried_in_turn_and_all_are_charged() {
    let mut life = Life::gathered(&["typo", "far", "near", "rules"]);
    assert_eq!(life.hear(1, failed(Reason::InvalidAnswer)).call, Some(4));
    life.hear(2, answered());
    assert_eq!(
        life.outcomes(),
        [Reason::ProviderNotFound, Reason::EgressNotAllowed, Reason::InvalidAnswer, Reason::Succeeded]
    );
    assert_eq!(life.status().usage, Some(tokens(105)));
}

#[test]
fn a_task_with_no_answer_names_the_failure_or_else_the_rule() {
    let mut life = Life::gathered(&["near", "far"]);
    life.hear(1, failed(Reason::RateLimited));
    assert_eq!((life.reason(), life.status().phase), (Reason::RateLimited, Some(Phase::Failed)));
    assert_eq!(Life::gathered(&["far"]).reason(), Reason::EgressNotAllowed);
    let refused = Life::gathered(&["far", "typo"]);
    assert_eq!((refused.reason(), refused.status().phase), (Reason::NoUsableProvider, Some(Phase::Refused)));
    assert!(refused.task.succeeded().unwrap().message.contains("typo (ProviderNotFound)"));
}

#[test]
fn a_task_with_no_route_is_refused() {
    let mut life = Life::new(&[]);
    life.routes.clear();
    life.pass(0, None);
    life.hear(0, gathered());
    assert_eq!(life.reason(), Reason::NoRoute);
}

#[test]
fn the_deadline_ends_a_wait_and_says_what_was_waited_for() {
    let mut life = Life::new(&["rules"]);
    let waiting = life.hear(0, StepResult::NotYet { message: "Job nightly has not failed yet.".into() });
    assert_eq!((life.reason(), waiting.wake), (Reason::WaitingForSubject, Some(at(901))));
    assert_eq!(life.pass(901, None).call, None);
    assert_eq!(life.reason(), Reason::DeadlineExceeded);
    assert!(life.task.succeeded().unwrap().message.ends_with("(15m). Last state: Job nightly has not failed yet."));
}

#[test]
fn the_deadline_ends_a_call_with_or_without_the_brokers_word() {
    let mut silent = Life::gathered(&["near", "rules"]);
    silent.pass(903, None);
    assert_eq!(silent.outcomes(), [Reason::DeadlineExceeded]);

    for reason in [Reason::DeadlineExceeded, Reason::RateLimited] {
        let mut billed = Life::gathered(&["near", "rules"]);
        billed.hear(901, failed(reason));
        assert_eq!(
            (billed.reason(), billed.outcomes().len(), billed.status().usage),
            (Reason::DeadlineExceeded, 1, Some(tokens(100)))
        );
    }
}

#[test]
fn models_are_cut_short_so_that_rules_can_answer() {
    let mut life = Life::gathered(&["gpu", "near", "rules"]);
    life.pod = Some(starting_pod(0, "ci", "task/1"));
    assert_eq!(life.pass(891, None).call, Some(3));
    assert_eq!(life.outcomes(), [Reason::DeadlineExceeded, Reason::DeadlineExceeded, Reason::Running]);
    assert_eq!(Life::gathered(&["near", "rules"]).pass(1, None).wake, Some(at(893)));
}

#[test]
fn a_leader_that_comes_late_still_collects_an_answer() {
    let mut life = Life { asked_at: None, ..Life::gathered(&["near"]) };
    assert_eq!(life.pass(2000, None).call, Some(1));
    life.asked_at = Some(at(2000));
    life.hear(2003, answered());
    assert_eq!(life.reason(), Reason::Succeeded);
}

#[test]
fn a_broker_that_is_down_is_tried_again_for_the_same_step() {
    let mut life = Life::gathered(&["near", "rules"]);
    assert_eq!(life.pass(1, Some(Heard { result: Err("refused".into()), at: at(1) })).call, Some(1));
    assert_eq!((life.reason(), life.outcomes()), (Reason::BrokerUnavailable, vec![Reason::Running]));
}

#[test]
fn a_pod_is_called_only_once_its_egress_is_closed() {
    let mut life = Life::gathered(&["gpu"]);
    for (pod, call) in [(starting_pod as fn(_, _, _) -> _, None), (ready_pod, None), (serving_pod, Some(1))] {
        life.pod = Some(pod(0, "a", "task/1"));
        assert_eq!(life.pass(1, None).call, call);
    }
    assert_eq!(life.status().attempts[0].pod.as_deref(), Some("gpu-0"));
}

#[test]
fn the_queue_wait_covers_getting_a_pod_and_a_node_but_not_loading() {
    for (pod, outcome) in [
        (None, Reason::QueueTimeout),
        (Some(unschedulable_pod(0, "a", "task/1")), Reason::Unschedulable),
        (Some(starting_pod(0, "a", "task/1")), Reason::Starting),
    ] {
        let mut life = Life::gathered(&["gpu", "rules"]);
        life.pod = pod;
        life.pass(120, None);
        assert_eq!(life.outcomes().len(), 1);
        life.pass(121, None);
        assert_eq!(life.outcomes()[0], outcome);
    }
}

#[test]
fn a_dropped_call_waits_a_little_for_the_cause_of_the_pods_death() {
    let dropped = Heard { result: Ok(failed(Reason::ProviderUnavailable)), at: at(5) };
    for (then, second, outcome) in
        [(preempted_pod as fn(_, _, _) -> _, 6, Reason::Preempted), (serving_pod, 15, Reason::ProviderUnavailable)]
    {
        let mut life = Life::gathered(&["gpu", "rules"]);
        life.pod = Some(serving_pod(0, "a", "task/1"));
        life.pass(1, None);
        assert_eq!(life.pass(5, Some(dropped.clone())).wake, Some(at(15)));
        life.pod = Some(then(0, "a", "task/1"));
        life.pass(second, Some(dropped.clone()));
        assert_eq!((life.outcomes(), life.status().usage), (vec![outcome, Reason::Running], Some(tokens(100))));
    }
}

#[test]
fn a_provider_that_is_suspended_during_the_wait_is_passed_over() {
    let mut life = Life::gathered(&["gpu", "rules"]);
    Arc::make_mut(&mut life.providers[0]).spec.suspend = true;
    life.pass(1, None);
    assert_eq!(life.outcomes(), [Reason::Suspended, Reason::Running]);
}

#[test]
fn an_outage_never_leads_to_a_provider_that_policy_refuses() {
    let after_outage = |tenants_own| {
        let mut life = Life::gathered(&["near", "far", "rules"]);
        life.policies =
            vec![policy("system", json!({"egress": {"dataClasses": ["Internal"]}})), policy("ci", tenants_own)];
        life.hear(1, failed(Reason::ProviderUnavailable));
        life.outcomes()[1]
    };
    assert_eq!(after_outage(json!({})), Reason::Running);
    assert_eq!(after_outage(json!({"localOnly": true})), Reason::EgressNotAllowed);
    assert_eq!(after_outage(json!({"residency": ["EU"]})), Reason::ResidencyNotMet);
}

#[test]
fn switching_off_refuses_a_new_task_and_stops_one_that_is_calling() {
    for mut life in [Life::new(&["near"]), Life::gathered(&["near"])] {
        life.policies = vec![policy("system", json!({"enabled": false}))];
        assert_eq!(life.pass(1, None).call, None);
        assert_eq!((life.reason(), life.status().phase), (Reason::Disabled, Some(Phase::Refused)));
    }
}

#[test]
fn policy_caps_the_deadline() {
    let mut life = Life::new(&["near"]);
    life.policies = vec![policy("system", json!({"maxBudget": {"maxDuration": "1m"}}))];
    assert_eq!(life.pass(0, None).wake, Some(at(61)));
}

#[test]
fn a_busy_endpoint_is_waited_for_but_not_for_ever() {
    let queued = || {
        let mut life = Life::new(&["near", "rules"]);
        Arc::make_mut(&mut life.providers[1]).spec.max_concurrency = Some(1);
        life.pass(0, None);
        life.hear(0, gathered());
        assert_eq!((life.pass(1, None).call, life.outcomes()), (None, vec![Reason::Queued]));
        life
    };
    assert_eq!(Life { has_turn: true, ..queued() }.pass(2, None).call, Some(1));
    assert_eq!(queued().pass(121, None).status.attempts[0].outcome, Reason::QueueTimeout);
}

#[test]
fn time_that_went_on_gathering_before_the_first_write_counts() {
    let (mut at_once, mut later) = (Life::new(&["near"]), Life::new(&["near"]));
    at_once.pass(0, None);
    assert_eq!(later.hear(7, gathered()).call, Some(1));
    assert_eq!(later.status().deadline, at_once.status().deadline);
}

#[test]
fn no_time_is_kept_back_for_rules_from_a_task_that_policy_has_left_little() {
    let mut life = Life::new(&["near", "rules"]);
    life.policies = vec![policy("system", json!({"maxBudget": {"maxDuration": "8s"}}))];
    assert_eq!((life.hear(0, gathered()).call, life.status().attempts[0].deadline), (Some(1), None));
}
