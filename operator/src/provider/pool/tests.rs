use forgeyard_domain::{pod::CLAIM_ANNOTATION, reason::Reason};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::{Value, json};

use super::*;
use crate::fixtures::*;

/// A claim's first letter is its tenant.
fn waiters(claims: &[&str]) -> Vec<Waiter> {
    claims
        .iter()
        .map(|claim| Waiter { claim: (*claim).into(), tenant_uid: claim[..1].into(), needs_pod: true })
        .collect()
}

fn plan_for(provider: &AiProvider, pods: &[Pod], waiters: &[Waiter], second: i64) -> (Vec<String>, Health) {
    let digest = template(provider).digest;
    let plan = decide(&Pool { provider, template: Some(&digest), pods, waiters }, at(second));
    let told = plan.actions.iter().map(|action| match action {
        Action::Create { name, waiter } => format!("create {name} for {}", waiter.claim),
        Action::Update { pod, claim, stage } => format!("{} {stage} {}", pod.name_any(), claim.unwrap_or("free")),
        Action::Delete(pod) => format!("delete {}", pod.name_any()),
    });
    (told.collect(), plan.health)
}

fn plan(changes: Value, pods: &[Pod], claims: &[&str], second: i64) -> Vec<String> {
    plan_for(&managed(changes), pods, &waiters(claims), second).0
}

fn idle(slot: u32, tenant: &str, since: i64) -> Pod {
    let mut pod = serving_pod(slot, tenant, "");
    pod.annotations_mut().remove(CLAIM_ANNOTATION);
    pod.annotations_mut().insert(IDLE_SINCE_ANNOTATION.into(), at(since).to_string());
    pod
}

fn stopping(mut pod: Pod) -> Pod {
    pod.metadata.deletion_timestamp = Some(Time(at(0)));
    pod
}

const NOTHING: [&str; 0] = [];

#[test]
fn no_more_than_max_pods_start_and_a_stopping_pod_counts() {
    assert_eq!(
        plan(json!({"maxPods": 2}), &[], &["a1", "b1", "a2"], 0),
        ["create gpu-0 for a1", "create gpu-1 for b1"]
    );
    assert_eq!(plan(json!({}), &[stopping(idle(0, "a", 0))], &["a1"], 0), NOTHING);
}

#[test]
fn lowering_max_pods_starts_nothing_until_the_surplus_is_gone() {
    assert_eq!(plan(json!({}), &[serving_pod(1, "a", "a1")], &["a1", "a2"], 0), NOTHING);
    assert_eq!(plan(json!({}), &[serving_pod(1, "a", "a1")], &["a2"], 0), ["delete gpu-1"]);
}

#[test]
fn a_warm_pod_takes_its_tenants_next_task_and_never_anothers() {
    let used = [serving_pod(0, "a", "a1")];
    assert_eq!(plan(json!({}), &used, &["a1", "a2"], 0), NOTHING);
    assert_eq!(plan(json!({}), &used, &["a2"], 0), ["gpu-0 serving a2"]);
    assert_eq!(plan(json!({}), &used, &["b1"], 0), ["delete gpu-0"]);
    assert_eq!(plan(json!({"maxPods": 2}), &used, &["b1"], 0), ["create gpu-1 for b1", "gpu-0 serving free"]);
}

#[test]
fn a_busy_tenant_cannot_keep_a_pod_from_one_that_waited_longer() {
    assert_eq!(plan(json!({}), &[serving_pod(0, "a", "a1")], &["b1", "a2"], 0), ["delete gpu-0"]);
}

#[test]
fn one_waiter_makes_only_one_pod_yield_and_it_is_the_longest_idle() {
    assert_eq!(plan(json!({"maxPods": 2}), &[idle(0, "a", 9), idle(1, "b", 5)], &["c1"], 10), ["delete gpu-1"]);
    assert_eq!(plan(json!({"maxPods": 2}), &[idle(0, "a", 9), stopping(idle(1, "b", 5))], &["c1"], 10), NOTHING);
}

#[test]
fn an_idle_pod_yields_its_gpu_even_to_another_provider_in_the_same_pool() {
    let mut starved = unschedulable_pod(7, "b", "b1");
    starved.labels_mut().insert(PROVIDER_LABEL.into(), "other".into());
    let with_gpus = |mut pod: Pod, count: &str| {
        let resources = serde_json::from_value(json!({"limits": {"nvidia.com/gpu": count}})).unwrap();
        pod.spec
            .as_mut()
            .unwrap()
            .init_containers
            .iter_mut()
            .flatten()
            .for_each(|it| it.resources.clone_from(&resources));
        pod
    };
    let holder = with_gpus(idle(0, "a", 0), "1");
    assert_eq!(plan(json!({}), &[holder.clone(), with_gpus(starved.clone(), "1")], &[], 1), ["delete gpu-0"]);
    assert_eq!(plan(json!({}), &[holder.clone(), with_gpus(starved.clone(), "8")], &[], 1), NOTHING);
    assert_eq!(plan(json!({}), &[idle(0, "a", 0), starved.clone()], &[], 1), NOTHING);
    starved.spec.get_or_insert_default().node_selector = Some([("pool".into(), "elsewhere".into())].into());
    assert_eq!(plan(json!({}), &[holder, starved], &[], 1), NOTHING);
}

#[test]
fn a_task_moves_to_a_warm_pod_and_the_new_claim_is_written_first() {
    let pods = [unschedulable_pod(0, "a", "a2"), serving_pod(1, "a", "a1")];
    assert_eq!(plan(json!({"maxPods": 2}), &pods, &["a2"], 0), ["gpu-1 serving a2", "gpu-0 downloading free"]);
}

#[test]
fn a_free_pod_ends_when_idle_old_outdated_or_single_use() {
    assert_eq!(plan(json!({}), &[idle(0, "a", 0)], &[], 299), NOTHING);
    assert_eq!(plan(json!({}), &[idle(0, "a", 0)], &[], 300), ["delete gpu-0"]);
    assert_eq!(plan(json!({}), &[idle(0, "a", 3299)], &["a1"], 3300), ["delete gpu-0"]);
    assert_eq!(plan(json!({"args": ["-t", "2"]}), &[idle(0, "a", 0)], &["a1"], 1), ["delete gpu-0"]);
    assert_eq!(plan(json!({"isolation": "PerTask"}), &[serving_pod(0, "a", "a1")], &["a2"], 1), ["delete gpu-0"]);
}

#[test]
fn suspending_lets_a_call_end_and_starts_nothing() {
    let mut provider = (*managed(json!({"maxPods": 3}))).clone();
    provider.spec.suspend = true;
    assert_eq!(
        plan_for(&provider, &[serving_pod(0, "a", "a1"), idle(1, "a", 0)], &waiters(&["a1", "a2"]), 1).0,
        ["delete gpu-1"]
    );
}

#[test]
fn a_failed_pod_stays_until_its_task_has_read_the_cause() {
    let (provider, pods) = (managed(json!({})), [preempted_pod(0, "a", "a1")]);
    assert_eq!(plan_for(&provider, &pods, &waiters(&["a1"]), 0), (vec![], Health::Unchanged));
    let (actions, health) = plan_for(&provider, &pods, &[], 0);
    assert_eq!(actions, ["delete gpu-0"]);
    assert!(matches!(health, Health::Failed(problem) if problem.reason == Reason::Preempted));
}

#[test]
fn a_ready_pod_is_marked_and_clears_the_last_failure() {
    let planned = plan_for(&managed(json!({})), &[ready_pod(0, "a", "a1")], &waiters(&["a1"]), 0);
    assert_eq!(planned, (vec!["gpu-0 serving a1".to_owned()], Health::Started));
}

#[test]
fn an_attempt_that_lost_its_pod_gets_no_second_one() {
    let lost = [Waiter { claim: "a1".into(), tenant_uid: "a".into(), needs_pod: false }];
    assert_eq!(plan_for(&managed(json!({})), &[], &lost, 0).0, NOTHING);
}
