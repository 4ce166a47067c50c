//! Inference pods that really fail. Each cause must be named.

use serde_json::{Value, json};

use crate::support::*;

fn fails_with(managed: Value, reason: &str, words: &str) {
    let tenant = Tenant::new();
    let provider = tenant.provider("gpu", smoke_test_provider(managed));
    tenant.route_with(json!([{"provider": provider, "maxQueueWait": "8s"}]));
    let task = tenant.ask("t", json!({}));
    assert!(verdict(&task).0 == reason && verdict(&task).1.contains(words), "{task:#}");
    until(|| get(&format!("aiprovider/{provider}")), |provider| provider["status"]["lastFailure"]["reason"] == reason);
    if reason != "Unschedulable" {
        until(|| pods_of(&provider), Vec::is_empty);
    }
}

#[test]
#[ignore = "needs pods"]
fn no_free_gpu() {
    fails_with(json!({"resources": {"limits": {"nvidia.com/gpu": 2}}}), "Unschedulable", "Insufficient nvidia.com/gpu");
}

#[test]
#[ignore = "needs pods"]
fn a_bad_image() {
    fails_with(json!({"image": "127.0.0.1:1/absent:1"}), "ImagePullFailed", "127.0.0.1:1/absent:1");
}

#[test]
#[ignore = "needs pods"]
fn a_wrong_checksum() {
    let files = json!([{"name": "model.gguf", "sha256": "0".repeat(64)}]);
    fails_with(json!({"weights": {"url": {"files": files}}}), "ChecksumMismatch", "model.gguf");
}

#[test]
#[ignore = "needs pods"]
fn weights_that_are_not_there() {
    let files = json!([{"name": "typo.gguf", "sha256": "0".repeat(64)}]);
    fails_with(json!({"weights": {"url": {"files": files}}}), "WeightsUnavailable", "404");
}

#[test]
#[ignore = "needs pods"]
fn an_oom_kill() {
    fails_with(json!({"resources": {"limits": {"memory": "64Mi"}}}), "OutOfMemory", "resources.limits.memory");
}

#[test]
#[ignore = "needs pods"]
fn a_crashing_engine() {
    fails_with(json!({"args": ["--no-such-flag"]}), "EngineCrashed", "--no-such-flag");
}

#[test]
#[ignore = "needs pods"]
fn a_deadline_and_then_a_ci_pod_each_end_a_call() {
    let tenant = Tenant::new();
    // So little CPU that a call lasts far longer than the test needs.
    let provider = tenant.provider("gpu", smoke_test_provider(json!({"resources": {"limits": {"cpu": "100m"}}})));
    tenant.route(&[&provider, "rules"]);
    tenant.log(&(LOG.to_owned() + &(0..300).map(|n| format!("error: step {n} failed\n")).collect::<String>()));
    tenant.start("warm-up", json!({}));
    tenant.task_when("warm-up", |task| outcomes(task) == ["Running"]);
    tenant.kubectl("delete aitask/warm-up");

    let late = tenant.ask("late", json!({"question": "Late?", "budget": {"maxDuration": "3s"}}));
    assert!(
        matches!(verdict(&late), ("DeadlineExceeded", message) if message.contains("(3s). Last state: Asking")),
        "{late:#}"
    );

    tenant.start("preempted", json!({"question": "Preempted?"}));
    tenant.task_when("preempted", |task| outcomes(task) == ["Running"]);
    tenant.apply(pod("ci", "true", json!({"resources": {"limits": {"nvidia.com/gpu": 1}}}), json!({})));
    assert_eq!(outcomes(&tenant.ended("preempted")), ["Preempted", "Succeeded"]);
    until(|| tenant.get("pod/ci"), |pod| pod["status"]["phase"] == "Succeeded");
}
