//! What the API server itself accepts and refuses. No operator runs here.

use forgeyard_domain::digest::Digest;
use serde_json::{Value, json};

use crate::support::*;

/// Each case is a change to `base`, and part of the message that refuses it, or "" if it is accepted.
fn check(kind: &str, base: &Value, cases: Value) {
    for case in items(&cases) {
        let name = case[2].as_str().unwrap_or("case");
        let object = resource(kind, name, merged(base.clone(), case[0].clone()));
        match (try_kubectl("create --dry-run=server -n default -f -", &object.to_string()), text(&case[1])) {
            (Ok(_), "") => {}
            (Err(error), expected) if !expected.is_empty() && error.contains(expected) => {}
            (outcome, _) => panic!("{case}: {outcome:?}"),
        }
    }
}

#[test]
#[ignore = "needs an API server"]
fn tasks_are_validated() {
    let job = |group| json!({"subject": {"named": null, "object": {"kind": "Job", "name": "j", "apiGroup": group}}});
    let lasting = |time| json!({"budget": {"maxDuration": time}});
    let cases = json!([
        [{}, ""],
        [job("batch"), ""],
        [{"evidence": [{"optional": true}]}, "exactly one of configMap, upload"],
        [job("apps"), "apiGroup must be batch"],
        [{"subject": {"object": {"kind": "Pod", "name": "p"}}}, "exactly one of object, ci and named"],
        [{"subject": {"named": null}}, "exactly one of object, ci and named"],
        [{"evidence": null}, "a named subject has no logs"],
        [lasting("1h30m"), ""],
        [lasting("0s"), "must be a duration"],
        [lasting("10 minutes"), "must be a duration"],
        [lasting("169h"), "must be a duration"],
        [{"budget": {"maxCost": "0.10"}}, ""],
        [{"budget": {"maxCost": "-1"}}, "maxCost"],
        [{"budget": {"maxCost": 0.1}}, "must be of type string"],
        [{"type": "Deploy"}, "supported values"],
    ]);
    check("AiTask", &task_spec(), cases);
}

#[test]
#[ignore = "needs an API server"]
fn providers_and_routes_are_validated() {
    let selector = |operator, values: &[&str]| json!({"namespaceSelector": {"matchExpressions": [{"key": "a", "operator": operator, "values": values}]}});
    let at = |url| json!({"managed": null, "endpoint": {"api": "OpenAI", "url": url}});
    let cases = json!([
        [{}, ""],
        [{}, "no dots", "qwen3.5"],
        [at("http://vllm:8000/v1"), "", "qwen3.5"],
        [at("https://user:key@vllm/v1"), "should match"],
        [{"rules": {}}, "exactly one of endpoint, managed and rules"],
        [{"managed": null}, "exactly one of endpoint, managed and rules"],
        [{"managed": null, "model": null, "rules": {}}, ""],
        [{"model": null}, "needs spec.model"],
        [{"maxOutputTokens": 16384}, "less than contextWindow"],
        [{"managed": {"args": ["--host", "0.0.0.0"]}}, "--host and --port cannot be set"],
        [{"managed": {"resources": {"limits": {"memory": "24GB"}}}}, "should match"],
        [{"managed": {"weights": {"url": {"baseUrl": "http://w", "files": [{"name": "m", "sha256": Digest::of("").hex()}]}}}}, "only one schema"],
        [{"managed": {"weights": {"huggingFace": {"files": [{"name": "../m", "sha256": Digest::of("").hex()}]}}}}, "should match"],
        [selector("In", &["b"]), ""],
        [selector("In", &[]), "In and NotIn need values"],
        [selector("Exists", &["b"]), "In and NotIn need values"],
    ]);
    check("AiProvider", &manifest("examples/provider-gpu.yaml")["spec"], cases);
    let twice = json!({"candidates": [{"provider": "a"}, {"provider": "a"}]});
    check(
        "ModelRoute",
        &manifest("examples/route.yaml")["spec"],
        json!([[{}, ""], [twice, "only once"], [{"candidates": []}, "at least 1"]]),
    );
}

#[test]
#[ignore = "needs an API server"]
fn connections_triggers_and_runs_are_validated() {
    let grant = |grant| json!({"grants": [merged(json!({"namespaces": ["pay"]}), grant)]});
    let cases = json!([
        [{}, ""],
        [{"webhook": {"url": "https://hooks.example.com"}}, "exactly one of github, gitlab"],
        [{"github": {"tokenSecretRef": {"name": "a", "key": "b"}}}, "exactly one of app and tokenSecretRef"],
        [{"github": {"url": "https://user:key@git.example.com"}}, "should match"],
        [grant(json!({"allow": ["Read"]})), "lists repositories"],
        [grant(json!({"allow": ["Notify"], "repositories": ["a/b"]})), "allows Read, Comment or Propose"],
    ]);
    check("AiConnection", &manifest("examples/connection-github.yaml")["spec"], cases);
    let watching = |repository| json!({"when": {"runFailed": {"repositories": [repository]}}});
    let cases = json!([
        [watching("group/sub.group/pay"), ""],
        [watching("acme/../vault"), "should match"],
        [watching("acme/*"), "should match"],
        [{"when": {"runFailed": {"poll": "2h"}}}, "at most 1h"],
        [{"when": {"objectFailed": {"kind": "Job"}}}, "exactly one of objectFailed and runFailed"],
        [{"when": {"runFailed": null, "objectFailed": {"kind": "Job"}}}, "needs when.runFailed"],
        [{"report": [{}]}, "exactly one of comment and connection"],
        [{"template": {"evidence": [{"diff": {}}]}}, ""],
    ]);
    check("AiTrigger", &manifest("examples/trigger-runs.yaml")["spec"], cases);
    let cases = json!([
        [{}, ""],
        [{"subject": {"ci": {"job": "2"}}}, "exactly one of run, job, changeProposal and pipeline"],
        [{"subject": {"ci": {"run": "latest"}}}, "should match"],
    ]);
    check("AiTask", &merged(task_spec(), about_run("github", REPOSITORY, "1")), cases);
}

#[test]
#[ignore = "needs an API server"]
fn each_type_takes_only_what_it_can_use() {
    let (prometheus, pipeline) =
        (json!({"prometheus": {"connection": "p"}}), json!({"run": null, "pipeline": "ci.yml"}));
    let cases = json!([
        [about("Deployment", "shop"), "no one failure"],
        [merged(about("Deployment", "shop"), json!({"type": "ResourceTuning", "evidence": [prometheus]})), ""],
        [{"type": "ResourceTuning", "evidence": [prometheus, prometheus]}, "only one"],
        [{"evidence": [prometheus]}, "only ResourceTuning and"],
        [{"type": "Custom"}, "go together"],
        [{"parameters": {"customType": "plan"}}, "go together"],
        [{"type": "NaturalLanguageQuery"}, "needs a question"],
        [{"type": "NaturalLanguageQuery", "parameters": {"query": {"since": "now() - 1"}}}, "should match"],
        [{"type": "NaturalLanguageQuery", "parameters": {"query": {"groupBy": ["Test"], "since": "7d"}}}, ""],
    ]);
    check("AiTask", &task_spec(), cases);
    let cases = json!([
        [{"subject": {"ci": pipeline}}, "no one failure"],
        [{"subject": {"ci": pipeline}, "type": "PipelineOptimization"}, ""],
        [{"subject": {"ci": {"revision": "main"}}}, "revision goes with pipeline"],
        [{"type": "CodeReviewAssistance", "report": [{"comment": {}}]}, "only a failure's explanation"],
    ]);
    check("AiTask", &merged(task_spec(), about_run("github", REPOSITORY, "1")), cases);
}

#[test]
#[ignore = "needs an API server"]
fn decisions_and_retention_are_validated() {
    let me = kubectl("auth whoami -o jsonpath={.status.userInfo.username}");
    let accept = json!({"target": {"kind": "AiTask", "name": "t"}, "action": "Accept", "by": {"user": me}});
    let cases = json!([
        [{}, ""],
        [{"action": "Apply"}, "Apply needs a digest"],
        [{"action": "Feedback"}, "Feedback needs a rating"],
        [{"rating": "Helpful"}, "no other action takes one"],
    ]);
    check("AiDecision", &accept, cases);
    let keeping = |age| json!({"retention": {"audit": age}});
    check("AiPolicy", &json!({}), json!([[keeping("400d"), ""], [keeping("1y"), "such as 12h or 30d"]]));
}

#[test]
#[ignore = "needs an API server"]
fn an_endpoint_has_at_most_one_credential_and_names_no_path() {
    let with = |changes| json!({"endpoint": changes});
    let file = |name| with(json!({"azureWorkloadIdentity": null, "tokenFile": name}));
    let scope = |scope| with(json!({"azureWorkloadIdentity": {"scope": scope}}));
    let cases = json!([
        [with(json!({"apiVersion": "2024-10-21"})), ""],
        [with(json!({"apiVersion": "2024-10-21", "api": "OpenAI"})), "only for the AzureOpenAI api"],
        [with(json!({"tokenFile": "gateway"})), "at most one of"],
        [with(json!({"apiKeySecretRef": {"name": "a", "key": "b"}})), "at most one of"],
        [file("gateway.jwt"), ""],
        [file("../token.key"), "should match"],
        [file("/store/token.key"), "should match"],
        [scope("https://cognitiveservices.azure.us/.default"), ""],
        [scope("https://management.azure.com/.default"), "should match"],
    ]);
    check("AiProvider", &manifest("examples/provider-azure.yaml")["spec"], cases);
}

#[test]
#[ignore = "needs an API server"]
fn not_even_an_admin_can_edit_a_spec_or_a_written_recommendation() {
    let tenant = Tenant::not_enabled();
    tenant.start("t", json!({}));
    let patch = |flag: &str, patch: Value| {
        try_kubectl(
            &format!("patch aitask/t -n {} {flag} --type merge --patch-file /dev/stdin", tenant.name),
            &patch.to_string(),
        )
    };
    let status = |status| patch("--subresource status", json!({"status": status}));
    assert_eq!(tenant.get("aitask/t")["status"], json!({"observedGeneration": -1}));
    assert!(patch("", json!({"spec": {"question": "Why?"}})).unwrap_err().contains("spec is immutable"));
    patch("", json!({"metadata": {"labels": {"team": "pay"}}})).unwrap();

    let provenance = json!({"provider": "rules", "schemaVersion": 1, "generatedAt": "2026-01-01T00:00:00Z"});
    status(json!({"recommendation": {
        "id": "1", "generatedBy": "Rules", "category": "Debugging", "summary": "s", "confidence": "Low",
        "provenance": provenance, "fingerprint": Digest::of(""),
    }}))
    .unwrap();
    assert!(status(json!({"recommendation": {"summary": "other"}})).unwrap_err().contains("written once"));
    assert!(status(json!({"recommendation": null})).unwrap_err().contains("cannot be removed"));
    assert!(status(Value::Null).unwrap_err().contains("cannot be removed"));
    status(json!({"phase": "Succeeded"})).unwrap();
}

#[test]
#[ignore = "needs an API server"]
fn every_example_applies_and_explain_describes_a_field() {
    let applied = kubectl("apply --dry-run=server -f examples");
    let files = std::fs::read_dir(root().join("examples")).unwrap().filter(|it| it.as_ref().unwrap().path().is_file());
    assert_eq!(applied.lines().count(), files.count());
    assert!(kubectl("apply --dry-run=server -f examples/tasks").matches("aitask.").count() >= 11);
    until(
        || try_kubectl("explain aiprovider.spec.managed.idleTimeout", ""),
        |told| told.as_ref().is_ok_and(|told| told.contains("warm pod")),
    )
    .unwrap();
}
