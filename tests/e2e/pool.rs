//! Sharing pods, weights and GPUs.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::support::*;

fn is_answered(task: &Value) -> bool {
    outcomes(task) == ["Succeeded"]
}

#[test]
#[ignore = "needs pods"]
fn max_pods_holds_and_tenants_take_turns_in_pods_of_their_own() {
    let tenants = [Tenant::new(), Tenant::new()];
    // With no GPU to wait for, only maxPods can hold the second pod back.
    let managed = json!({"cache": {"claimName": "cache"}, "resources": {"limits": {"nvidia.com/gpu": null}}});
    let provider = tenants[0].provider("shared", smoke_test_provider(managed));
    let downloads = || kubectl("logs -n default weights").matches("response:200").count();
    in_cluster("rm -rf /volumes/cache/*").unwrap();
    let before = downloads();
    for tenant in &tenants {
        tenant.route(&[&provider]);
        tenant.start("t", json!({}));
    }

    let mut served = HashMap::new();
    let watch = || {
        let pods = pods_of(&provider);
        assert!(pods.len() <= 1, "{pods:#?}");
        served.extend(pods.iter().map(|pod| {
            (pod["metadata"]["uid"].to_string(), pod["metadata"]["labels"]["ai.forgeyard.dev/tenant-uid"].clone())
        }));
        tenants.each_ref().map(|tenant| tenant.get("aitask/t"))
    };
    until(watch, |tasks| tasks.iter().all(is_answered));
    for tenant in &tenants {
        let uid = get(&format!("namespace/{}", tenant.name))["metadata"]["uid"].take();
        assert_eq!(served.values().filter(|served| **served == uid).count(), 1);
    }
    assert_eq!(downloads() - before, 1, "the second pod finds the weights in the cache");
}

#[test]
#[ignore = "needs pods"]
fn only_the_broker_reaches_a_warm_pod_and_it_yields_its_gpu_to_another_provider() {
    let tenant = Tenant::new();
    let cached = tenant.provider("cached", smoke_test_provider(json!({"cache": {"claimName": "cache"}})));
    tenant.route(&[&cached]);
    assert!(is_answered(&tenant.ask("first", json!({}))));

    // The prober is on the pod's node. A NetworkPolicy, where one is enforced, stops it sooner.
    let warm = pods_of(&cached).remove(0);
    let post = |port| {
        in_cluster(&format!(
            "timeout 5 wget -qO- --post-data '{{}}' http://{}:{port}/v1/chat/completions",
            text(&warm["status"]["podIP"])
        ))
    };
    let (runtime, engine) = (post(8080).unwrap_err(), post(8000).unwrap_err());
    assert!(runtime.contains("401") || !runtime.contains("HTTP"), "{runtime}");
    assert!(!engine.contains("HTTP"), "{engine}");

    let directory = text(&warm["metadata"]["annotations"]["ai.forgeyard.dev/weights"]).trim_start_matches("sha256:");
    let files = &smoke_test_provider(json!({}))["managed"]["weights"]["url"]["files"];
    let weights =
        json!({"url": null, "persistentVolumeClaim": {"claimName": "cache", "path": directory, "files": files}});
    let single_use =
        tenant.provider("volume", smoke_test_provider(json!({"weights": weights, "isolation": "PerTask"})));
    tenant.route(&[&single_use]);
    let second = tenant.ask("second", json!({"question": "And now?"}));
    assert!(is_answered(&second) && pods_of(&cached).is_empty(), "{second:#}");
    until(|| pods_of(&single_use), Vec::is_empty);
}
