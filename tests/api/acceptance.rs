//! The promises of docs/acceptance.md that no feature's own tests cover, and that page itself.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn every_test_that_the_manual_names_exists() {
    let sources = walkdir::WalkDir::new(root()).into_iter().filter_entry(|entry| entry.file_name() != "target");
    let sources = sources.map(Result::unwrap).filter(|entry| entry.path().extension().is_some_and(|it| it == "rs"));
    let code: String = sources.map(|entry| std::fs::read_to_string(entry.path()).unwrap()).collect();
    for page in ["acceptance", "development"] {
        let page = std::fs::read_to_string(root().join(format!("docs/{page}.md"))).unwrap();
        let is_test = |word: &&str| word.contains('_') && word.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
        let named: Vec<_> = page.split('`').skip(1).step_by(2).filter(is_test).collect();
        let absent: Vec<_> = named.iter().filter(|name| !code.contains(&format!("fn {name}("))).collect();
        assert!(!named.is_empty() && absent.is_empty(), "{absent:?}");
    }
}

#[test]
fn the_chart_has_the_version_of_the_code() {
    let chart = manifest("charts/forgeyard-ai/Chart.yaml");
    assert_eq!([text(&chart["version"]), text(&chart["appVersion"])], [env!("CARGO_PKG_VERSION"); 2]);
}

#[test]
fn our_own_workflow_needs_no_explanation_to_pass() {
    let jobs = manifest(".github/workflows/ci.yaml")["jobs"].take();
    let explain = &jobs["explain"];
    assert!(explain["continue-on-error"] == true && text(&explain["if"]).contains("vars.EXPLAIN_FAILURES"));
    assert!(jobs.as_object().unwrap().values().all(|job| !job["needs"].to_string().contains("explain")));
    assert!(explain["permissions"].as_object().unwrap().values().all(|right| right == "read"));
}

#[test]
#[ignore = "needs an API server"]
fn an_answer_records_its_subject_its_evidence_and_what_made_it() {
    let (installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let provider = tenant.provider("model", merged(model.provider(), json!({"sampling": {"seed": 7}})));
    tenant.route(&[&provider]);
    let status = tenant.ask("t", json!({}))["status"].take();

    let (read, log) = (&status["context"]["objects"][0], tenant.get("configmap/log"));
    assert_eq!((text(&read["object"]), &read["uid"]), ("configmap/log", &log["metadata"]["uid"]));
    let tenant_uid = get(&format!("namespace/{}", tenant.name))["metadata"]["uid"].take();
    let blob =
        text(&status["context"]["bundle"]).replace("sha256:", &format!("store/tenants/{}/blobs/", text(&tenant_uid)));
    assert!(std::fs::read_to_string(installation.directory.path().join(blob)).unwrap().contains("expected 3, got 4"));

    let sent: Value = serde_json::from_slice(&model.requests()[0].1).unwrap();
    let instructions = forgeyard_domain::digest::Digest::of(text(&sent["messages"][0]["content"]));
    let expected = json!({
        "provider": provider, "model": "mock", "modelVersion": "mock-1", "promptTemplate": instructions, "schemaVersion": 1,
        "sampling": {"seed": 7},
    });
    assert_eq!(merged(status["recommendation"]["provenance"].clone(), json!({"generatedAt": null})), expected);
}

#[test]
#[ignore = "needs an API server"]
fn a_request_holds_only_its_prompt_and_a_rating_is_sent_nowhere() {
    let (installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    tenant.route(&[&tenant.provider("model", model.provider())]);
    tenant.ask("first", json!({}));
    let admin = installation.admin(&tenant);
    admin.run("recommendations feedback first --rating Incorrect --comment it-was-the-tax");
    tenant.ask("second", json!({}));

    // So nothing that a person said, and nothing of the first answer, has found its way into the second request.
    let [(_, first), (_, second)] = &model.requests()[..] else { panic!("{:?}", model.prompts()) };
    assert_eq!(first, second);
    let sent: Value = serde_json::from_slice(first).unwrap();
    let fields: Vec<_> = sent.as_object().unwrap().keys().collect();
    assert_eq!(fields, ["model", "messages", "response_format", "max_completion_tokens"]);
    assert_eq!(admin.records(&tenant.name, "Egress").len(), 2);
}
