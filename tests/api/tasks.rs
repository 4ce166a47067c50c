//! Tasks from start to end, with evidence in ConfigMaps.

use serde_json::json;

use crate::support::*;

#[test]
#[ignore = "needs an API server"]
fn the_default_install_answers_from_rules_in_at_most_three_writes_and_then_writes_no_more() {
    let (mut installation, tenant) = (Installation::start(), Tenant::new());
    tenant.ask("warm-up", json!({"question": "Another, so that it is not superseded."}));
    let before = task_status_writes();
    let task = tenant.ask("t", json!({}));
    let recommendation = &task["status"]["recommendation"];
    assert_eq!((text(&recommendation["generatedBy"]), text(&task["status"]["route"])), ("Rules", "forgeyard-ai/rules"));
    assert!(text(&recommendation["evidence"][0]["excerpt"]).contains("expected 3, got 4"));
    assert!(tenant.kubectl("get aitasks t").contains("Succeeded   rules"));
    until(|| tenant.kubectl("events --for aitask/t"), |events| events.contains("rules answered"));
    let written = task_status_writes() - before;
    // The third says that it is gathering, and is made only when that takes over a second.
    assert!(matches!(written, 2 | 3), "{written}");

    installation.crash_operator();
    tenant.kubectl("annotate aitask/t touched=yes");
    tenant.route(&["rules"]);
    assert_eq!(task_status_writes() - before, written);
    assert_eq!(tenant.get("aitask/t")["status"], task["status"]);
}

#[test]
#[ignore = "needs an API server"]
fn a_model_words_the_answer_and_no_secret_goes_anywhere() {
    let (installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let secret = format!("ghp_{}", "x7Qz".repeat(9));
    tenant.log(&LOG.replace("setting up", &format!("cloning with {secret}")));
    apply(
        &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "mock", "namespace": INSTALL}, "stringData": {"key": "the-api-key\n"}}),
    );
    let keyed = merged(model.provider(), json!({"endpoint": {"apiKeySecretRef": {"name": "mock", "key": "key"}}}));
    tenant.route(&[&tenant.provider("model", keyed)]);

    let task = tenant.ask("t", json!({}));
    let (status, recommendation) = (&task["status"], &task["status"]["recommendation"]);
    assert_eq!(
        (text(&recommendation["generatedBy"]), text(&recommendation["summary"])),
        ("Model", "The cart total is one too high.")
    );
    assert_eq!(
        (&recommendation["failures"][0]["line"], &recommendation["provenance"]["modelVersion"]),
        (&json!(12), &json!("mock-1"))
    );
    assert_eq!((&status["usage"]["cost"], &status["context"]["redactions"]), (&json!("0.002"), &json!(1)));

    let (headers, prompt) = model.requests().remove(0);
    assert_eq!(headers["authorization"], "Bearer the-api-key");
    let prompt = String::from_utf8(prompt.into()).unwrap();
    assert!(prompt.contains("cloning with [REDACTED:github-token]") && installation.stored().contains(&prompt));
    for place in [prompt, task.to_string(), installation.stored(), installation.logs(), tenant.kubectl("events")] {
        assert!(!place.contains(&secret[4..]) && !place.contains("the-api-key"), "{place}");
    }
}

#[test]
#[ignore = "needs an API server"]
fn a_task_falls_back_past_every_kind_of_bad_candidate() {
    let (_installation, tenant) = (Installation::start(), Tenant::new());
    let unused = MockServer::saying(good_answer());
    let limited = MockServer::replying(429, json!({"error": {"message": "slow down"}}));
    let inventing = MockServer::saying(merged(good_answer(), json!({"evidence": ["E99"]})));
    let unless = |role, changes| tenant.provider(role, merged(unused.provider(), changes));
    tenant.route(&[
        "typo",
        &unless("external", json!({"endpoint": {"locality": null}})),
        &unless("public", json!({"allowedDataClasses": ["Public"]})),
        &unless("theirs", json!({"namespaceSelector": {"matchLabels": {"team": "other"}}})),
        &unless("keyless", json!({"endpoint": {"apiKeySecretRef": {"name": "absent", "key": "key"}}})),
        &tenant.provider("limited", limited.provider()),
        &tenant.provider("inventing", inventing.provider()),
        "rules",
    ]);
    let task = tenant.ask("t", json!({}));
    let refusals = ["ProviderNotFound", "EgressNotAllowed", "DataClassNotAllowed", "TenantNotAllowed"];
    assert_eq!(
        outcomes(&task),
        [refusals, ["CredentialsUnavailable", "RateLimited", "InvalidAnswer", "Succeeded"]].concat()
    );
    assert_eq!((unused.requests().len(), &task["status"]["usage"]["inputTokens"]), (0, &json!(2000)));
    assert!(text(&condition(&tenant.get("modelroute/route"), "Ready")["message"]).contains("typo (ProviderNotFound)"));
}

#[test]
#[ignore = "needs an API server"]
fn a_call_that_the_budget_cannot_cover_is_not_made() {
    let (_installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    tenant.route(&[&tenant.provider("model", model.provider())]);
    for (name, budget) in [("tokens", json!({"maxTotalTokens": 500})), ("cost", json!({"maxCost": "0.001"}))] {
        let task = tenant.ask(name, json!({"budget": budget}));
        assert_eq!((verdict(&task).0, text(&task["status"]["phase"])), ("BudgetExceeded", "Refused"));
    }
    assert!(model.requests().is_empty());
}

#[test]
#[ignore = "needs an API server"]
fn evidence_that_cannot_be_had_is_named() {
    let (_installation, tenant, outsider) = (Installation::start(), Tenant::new(), Tenant::not_enabled());
    assert_eq!(verdict(&outsider.ask("t", json!({}))).0, "TenantNotEnabled");
    assert_eq!(verdict(&tenant.ask("job", about("Job", "absent"))).0, "SubjectNotFound");
    let with = |optional| json!({"evidence": [task_spec()["evidence"][0], {"configMap": {"name": "log", "key": "typo"}, "optional": optional}]});
    assert_eq!(
        verdict(&tenant.ask("required", with(false))),
        ("EvidenceUnavailable", "ConfigMap log has no key typo.")
    );
    assert_eq!(tenant.ask("optional", with(true))["status"]["context"]["missing"][0]["source"], "configmap/log/typo");

    tenant.kubectl("delete rolebinding forgeyard-ai-evidence");
    assert!(verdict(&tenant.ask("revoked", json!({}))).1.contains("may not read ConfigMaps"));
}

#[test]
#[ignore = "needs an API server"]
fn a_pod_that_is_refused_or_finds_no_node_leads_to_the_next_candidate() {
    let (_installation, tenant) = (Installation::start(), Tenant::new());
    let gpu = |role, managed| {
        tenant
            .provider(role, merged(manifest("examples/provider-gpu.yaml")["spec"].take(), json!({"managed": managed})))
    };
    let refused = gpu("refused", json!({"runtimeClassName": "absent"}));
    let nowhere = gpu("nowhere", json!({"engine": "Vllm", "nodeSelector": {"pool": "nowhere"}}));
    tenant
        .route_with(json!([{"provider": refused}, {"provider": nowhere, "maxQueueWait": "1s"}, {"provider": "rules"}]));
    let task = tenant.ask("t", json!({}));
    assert_eq!(outcomes(&task), ["PodRejected", "Unschedulable", "Succeeded"]);
    assert!(text(&task["status"]["attempts"][0]["message"]).contains(r#"RuntimeClass "absent" not found"#));
    assert_eq!(get(&format!("aiprovider/{refused}"))["status"]["lastFailure"]["reason"], "PodRejected");

    let spec = &pods_of(&nowhere)[0]["spec"];
    assert_eq!((&spec["priority"], &spec["activeDeadlineSeconds"]), (&json!(-10), &json!(3600)));
    assert!(!spec.to_string().contains("serviceAccountToken"), "{spec:#}");
}
