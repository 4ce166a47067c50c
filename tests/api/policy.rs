//! What policy lets through, and what it stops.

use serde_json::{Value, json};

use crate::support::*;

fn outside(model: &MockServer, residency: &str) -> Value {
    merged(model.provider(), json!({"endpoint": {"locality": "External", "residency": residency}}))
}

#[test]
#[ignore = "needs an API server"]
fn evidence_leaves_only_by_an_admins_leave_and_a_tenant_can_take_it_back() {
    let (_installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let (neighbour, egress) = (Tenant::new(), json!({"egress": {"dataClasses": ["Internal"]}}));
    let hosted = tenant.provider("hosted", outside(&model, "EU"));
    tenant.route(&[&hosted]);
    neighbour.route(&[&hosted]);
    tenant.policy(egress.clone());
    assert_eq!(verdict(&tenant.ask("by-its-own-leave", json!({}))).0, "EgressNotAllowed");

    tenant.admins_policy(egress);
    assert_eq!(verdict(&neighbour.ask("not-selected", json!({}))).0, "EgressNotAllowed");
    assert!(model.requests().is_empty());
    assert_eq!(verdict(&tenant.ask("allowed", json!({}))).0, "Succeeded");

    tenant.policy(json!({"localOnly": true}));
    let refused = tenant.ask("local-only", json!({}));
    let rule = format!("AiPolicy {}/own has localOnly: true, and {hosted} is External.", tenant.name);
    assert_eq!((verdict(&refused), model.requests().len()), (("EgressNotAllowed", &*rule), 1));
}

#[test]
#[ignore = "needs an API server"]
fn an_outage_does_not_move_evidence_out_of_its_region() {
    let (_installation, tenant) = (Installation::start(), Tenant::new());
    let (down, cheaper) = (MockServer::replying(503, json!({})), MockServer::saying(good_answer()));
    tenant.admins_policy(
        manifest("examples/policy.yaml")
            .pointer("/spec")
            .cloned()
            .map(|spec| merged(spec, json!({"namespaceSelector": null})))
            .unwrap(),
    );
    tenant.route(&[
        &tenant.provider("eu", outside(&down, "EU")),
        &tenant.provider("us", outside(&cheaper, "US")),
        "rules",
    ]);
    let task = tenant.ask("t", json!({}));
    assert_eq!(outcomes(&task), ["ProviderUnavailable", "ResidencyNotMet", "Succeeded"]);
    assert!(cheaper.requests().is_empty());
}

#[test]
#[ignore = "needs an API server"]
fn switching_off_hangs_up_and_reads_no_more_evidence() {
    let (_installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::hanging());
    tenant.route(&[&tenant.provider("model", model.provider()), "rules"]);
    tenant.start("running", json!({}));
    model.until_open(1);
    tenant.admins_policy(json!({"enabled": false}));
    assert_eq!(outcomes(&tenant.ended("running")), ["Disabled"]);
    model.until_open(0);
    let task = tenant.ask("new", json!({}));
    assert_eq!((verdict(&task).0, &task["status"]["context"]), ("Disabled", &Value::Null));
}

#[test]
#[ignore = "needs an API server"]
fn a_task_gets_no_more_than_the_most_that_policy_allows() {
    let (_installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    tenant.route(&[&tenant.provider("model", model.provider())]);
    tenant.admins_policy(json!({"maxBudget": {"maxCost": "0.001", "maxDuration": "1h30m"}}));
    let task = tenant.ask("t", json!({"budget": {"maxCost": "50", "maxDuration": "100h"}}));
    assert_eq!((verdict(&task).0, model.requests().len()), ("BudgetExceeded", 0));
    assert_eq!(task["status"]["budget"], json!({"maxCost": "0.001", "maxDuration": "1h30m", "maxTotalTokens": 40000}));
}

#[test]
#[ignore = "needs an API server"]
fn patterns_mask_evidence_and_questions_and_a_wrong_one_fails_closed() {
    let (installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    tenant.route(&[&tenant.provider("model", model.provider())]);
    tenant.log(&format!("{LOG}no door opens for badge X47110\n"));
    tenant.admins_policy(json!({"redaction": {"patterns": [r"badge (\w+)"]}}));
    tenant.policy(json!({"redaction": {"allow": ["badge.*"]}}));
    tenant.ask("t", json!({"question": "Is badge X90210 to blame?"}));
    let stored = installation.stored();
    assert!(
        stored.contains("badge [REDACTED:custom]") && !stored.contains("X47110") && !stored.contains("X90210"),
        "{stored}"
    );

    let wrong = tenant.admins_policy(json!({"redaction": {"patterns": ["badge ("]}}));
    assert_eq!(condition(&wrong, "Ready")["reason"], "InvalidPolicy");
    assert_eq!((verdict(&tenant.ask("wrong", json!({}))).0, model.requests().len()), ("InvalidPolicy", 1));
}

#[test]
#[ignore = "needs an API server"]
fn a_repair_is_not_sent_once_policy_forbids_it() {
    let (_installation, tenant, model) =
        (Installation::start(), Tenant::new(), MockServer::saying(json!("no answer")).held());
    tenant.admins_policy(json!({"egress": {"dataClasses": ["Internal"]}}));
    tenant.route(&[&tenant.provider("hosted", outside(&model, "EU"))]);
    tenant.start("t", json!({}));
    model.until_open(1);
    tenant.policy(json!({"localOnly": true}));
    model.release();
    assert_eq!((outcomes(&tenant.ended("t")), model.requests().len()), (vec!["EgressNotAllowed"], 1));
}
