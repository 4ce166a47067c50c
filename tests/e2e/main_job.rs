//! The main job: a failed Job, explained by real llama.cpp in an inference pod.

use serde_json::{Value, json};

use crate::support::*;

#[test]
#[ignore = "needs pods"]
fn a_failed_job_is_explained_by_a_pod_that_is_reused_and_then_exits() {
    let tenant = Tenant::new();
    let provider = tenant.provider("gpu", smoke_test_provider(json!({"idleTimeout": "20s"})));
    tenant.route(&[&provider]);
    let tolerant = json!({"spec": {"template": {"spec": {"tolerations": [{"operator": "Exists"}]}}}});
    tenant.apply(merged(manifest("examples/failing-job.yaml"), tolerant));
    tenant.apply(manifest("examples/task.yaml"));
    let task = tenant.ended("why-nightly-failed");
    assert_eq!(outcomes(&task), ["Succeeded"], "{task:#}");

    let pod = pods_of(&provider).remove(0);
    let node = get(&format!("node/{}", text(&pod["spec"]["nodeName"])));
    assert_eq!(node["spec"]["taints"][0]["key"], "nvidia.com/gpu");
    assert_eq!(pod["spec"]["initContainers"][1]["resources"]["limits"]["nvidia.com/gpu"], "1");

    // Another question, through the command.
    let asked = run(
        command(binary("forgeyard")).args([
            "ai",
            "explain-failure",
            "job/nightly",
            "--question=Why?",
            "-o",
            "json",
            "-n",
            &tenant.name,
        ]),
        "",
    );
    let second: Value = serde_json::from_str(&asked.unwrap()).unwrap();
    assert_eq!(second["recommendation"]["generatedBy"], "Model");
    assert_eq!(pods_of(&provider)[0]["metadata"]["uid"], pod["metadata"]["uid"], "the warm pod is reused");
    let pod_logs = kubectl(&format!("logs -n {MODELS} {} --all-containers", text(&pod["metadata"]["name"])));
    assert_eq!(pod_logs.matches(r#""served""#).count(), 2);
    until(
        || tenant.get(&format!("aitask/{}", text(&second["task"]))),
        |task| task["status"]["lifecycle"]["state"] == "Viewed",
    );
    let writes = task_status_writes();

    let (status, log) = (&task["status"], tenant.kubectl("logs job/nightly"));
    let (recommendation, cited) = (&status["recommendation"], &status["recommendation"]["evidence"][0]);
    assert_eq!(recommendation["generatedBy"], "Model");
    assert!(status["usage"]["outputTokens"].as_i64() > Some(0) && status["usage"]["gpuSeconds"].as_i64() > Some(0));
    let [first, last] = ["firstLine", "lastLine"].map(|end| cited[end].as_u64().unwrap() as usize);
    assert_eq!(text(&cited["excerpt"]), log.lines().collect::<Vec<_>>()[first - 1..last].join("\n"));
    assert!(text(&cited["excerpt"]).contains("FAIL ten_percent_discount\n  cart_test.sh:7: expected 1800, got 2000"));

    // The store holds the exact body of every prompt.
    let secret = &log.split_once("ghp_").unwrap().1[..36];
    let stored = in_cluster("grep -rh '' /volumes/store").unwrap();
    assert!(
        stored.contains("You explain why a CI job failed") && stored.contains("GITHUB_TOKEN=[REDACTED:github-token]")
    );
    let our_logs = kubectl(&format!("logs -n {INSTALL} -l app.kubernetes.io/name=forgeyard-ai --tail=-1"));
    for place in [stored, tenant.get("aitasks").to_string(), our_logs, pod_logs, kubectl("events -A")] {
        assert!(!place.is_empty() && !place.contains(secret), "{place}");
    }

    until(|| pods_of(&provider), Vec::is_empty);
    until(|| get(&format!("aiprovider/{provider}")), |provider| provider["status"]["pods"] == 0);
    assert_eq!(task_status_writes(), writes, "finished tasks are left alone");
}

#[test]
#[ignore = "needs pods"]
fn both_endpoint_adapters_work_with_a_real_server() {
    let tenant = Tenant::new();
    let operator = get(&format!("deployment/forgeyard-ai-operator -n {INSTALL}"));
    let flags = items(&operator["spec"]["template"]["spec"]["containers"][0]["args"]);
    let image = flags.iter().find_map(|flag| text(flag).strip_prefix("--llama-cpp-image=")).unwrap();
    let mut args = items(&smoke_test_provider(json!({}))["managed"]["args"]).to_vec();
    args.extend("-m /m/model.gguf -c 4096 -np 1 --host 0.0.0.0 --port 8080 --offline".split(' ').map(Value::from));
    let mounts = json!([{"name": "m", "mountPath": "/m"}]);
    let probe = json!({"httpGet": {"path": "/health", "port": 8080}, "periodSeconds": 1});
    let copy = json!({"name": "copy", "image": "localhost/weights:dev", "command": ["cp", "/weights/model.gguf", "/m"], "volumeMounts": mounts});
    tenant.apply(pod(
        "llama",
        "",
        json!({"image": image, "command": null, "args": args, "volumeMounts": mounts, "readinessProbe": probe}),
        json!({"initContainers": [copy], "volumes": [{"name": "m", "emptyDir": {}}]}),
    ));
    let server = until(|| tenant.get("pod/llama"), |pod| condition(pod, "Ready")["status"] == "True");
    for (role, api, path) in [("llama", "LlamaCpp", ""), ("openai", "OpenAI", "/v1/")] {
        let endpoint = json!({"api": api, "url": format!("http://{}:8080{path}", text(&server["status"]["podIP"])), "locality": "InCluster"});
        let spec =
            json!({"model": "smoke", "contextWindow": 4096, "sampling": {"temperature": "0"}, "endpoint": endpoint});
        tenant.route(&[&tenant.provider(role, spec)]);
        let task = tenant.ask(role, json!({}));
        assert_eq!(task["status"]["recommendation"]["generatedBy"], "Model", "{task:#}");
    }
}
