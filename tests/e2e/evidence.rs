//! Pods and Jobs that really fail, each in its own way.

use serde_json::{Value, json};

use crate::support::*;

#[test]
#[ignore = "needs pods"]
fn each_way_for_a_pod_to_fail_is_told_apart() {
    let tenant = Tenant::new();
    let clone =
        json!({"name": "clone", "image": "busybox:1.37", "command": ["sh", "-c", "cat /proc/1/nothing; no-such-tool"]});
    let limited = |limits| json!({"resources": {"limits": limits}});
    let cases = [
        (pod("init", "true", json!({}), json!({"initContainers": [clone]})), "Config", "no-such-tool: not found"),
        (
            pod("restart", "echo 'FAIL on_start'; exit 3", json!({}), json!({"restartPolicy": "Always"})),
            "Test",
            "FAIL on_start",
        ),
        (
            pod("memory", "exec tail /dev/zero", limited(json!({"memory": "24Mi"})), json!({})),
            "Resources",
            "ran out of memory at its limit of 24Mi",
        ),
        (
            pod("image", "true", json!({"image": "localhost/absent:1", "imagePullPolicy": "Never"}), json!({})),
            "Dependency",
            "localhost/absent:1",
        ),
        (
            pod(
                "evicted",
                "head -c 4000000 /dev/zero >/tmp/f; exec sleep 600",
                limited(json!({"ephemeral-storage": "1Mi"})),
                json!({}),
            ),
            "Resources",
            "evicted",
        ),
    ];
    until(|| tenant.get("serviceaccount/default"), Value::is_object);
    for (pod, ..) in &cases {
        let name = text(&pod["metadata"]["name"]);
        tenant.apply(pod.clone());
        tenant.start(name, about("Pod", name));
    }
    for (pod, cause, words) in cases {
        let task = tenant.ended(text(&pod["metadata"]["name"]));
        let recommendation = &task["status"]["recommendation"];
        assert!(
            recommendation["failures"][0]["cause"] == cause
                && text(&recommendation["evidence"][0]["excerpt"]).contains(words),
            "{task:#}"
        );
    }
}

#[test]
#[ignore = "needs pods"]
fn a_jobs_retries_fold_and_a_good_job_is_not_explained() {
    let tenant = Tenant::new();
    for (name, script, spec, end) in [
        (
            "retried",
            "echo \"dial 10.0.0.1:$((RANDOM + 1024)): connection refused\"; exit 1",
            json!({"backoffLimit": 1}),
            "Failed",
        ),
        ("slow", "exec sleep 600", json!({"activeDeadlineSeconds": 2}), "Failed"),
        ("good", "true", json!({}), "Complete"),
    ] {
        let spec = merged(spec, json!({"template": {"spec": pod("", script, json!({}), json!({}))["spec"]}}));
        tenant.apply(json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}));
        until(|| tenant.get(&format!("job/{name}")), |job| condition(job, end)["status"] == "True");
    }
    let failures = |name| tenant.ask(name, about("Job", name))["status"]["recommendation"]["failures"].take();
    let retried = failures("retried");
    assert_eq!(
        (items(&retried).len(), text(&retried[0]["cause"]), items(&retried[0]["alsoIn"]).len()),
        (1, "Network", 1),
        "{retried:#}"
    );
    assert_eq!(failures("slow")[0]["cause"], "Timeout");
    assert_eq!(verdict(&tenant.ask("good", about("Job", "good"))).0, "NothingFailed");

    let volume = json!({"restartPolicy": "OnFailure", "volumes": [{"name": "kept", "emptyDir": {}}]});
    let mount = json!({"volumeMounts": [{"name": "kept", "mountPath": "/kept"}]});
    tenant.apply(pod("recovers", "test -e /kept/ran || ! touch /kept/ran", mount, volume));
    until(|| tenant.get("pod/recovers"), |pod| pod["status"]["phase"] == "Succeeded");
    assert_eq!(verdict(&tenant.ask("recovers", about("Pod", "recovers"))).0, "NothingFailed");
}
