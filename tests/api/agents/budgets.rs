//! A model that never stops, and the person who stops it.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::*;

fn endless() -> MockServer {
    let count = AtomicUsize::new(0);
    MockServer::agent(
        move |_, _| json!({"tool": "SearchEvidence", "text": format!("word{}", count.fetch_add(1, Ordering::SeqCst))}),
    )
}

fn driven_by(model: &MockServer) -> (Installation, Tenant) {
    let (installation, tenant) = (Installation::start(), Tenant::new());
    tenant.route(&[&tenant.provider("model", model.provider())]);
    (installation, tenant)
}

#[track_caller]
fn assert_stopped(run: &Value, phase: &str, reason: &str) {
    let found = &run["status"]["recommendation"];
    assert_eq!(
        (text(&run["status"]["phase"]), verdict(run).0, text(&found["failures"][0]["test"])),
        (phase, reason, "cart_total"),
        "{run:#}"
    );
}

#[test]
#[ignore = "needs an API server"]
fn each_budget_in_turn_stops_it_and_it_leaves_what_it_found() {
    let model = endless();
    let (_installation, tenant) = driven_by(&model);
    let within = |name, budget| tenant.investigate(name, json!({"budget": merged(json!({"maxSteps": 48}), budget)}));
    let steps = within("steps", json!({"maxSteps": 7}));
    assert_stopped(&steps, "Failed", "StepsExhausted");
    assert_eq!((items(&steps["status"]["steps"]).len(), model.requests().len()), (7, 4));
    let tokens = within("tokens", json!({"maxTotalTokens": 12_000}));
    assert_stopped(&tokens, "Failed", "BudgetExceeded");
    assert!((2000..=10_000).contains(&tokens["status"]["usage"]["inputTokens"].as_i64().unwrap()));
    let cost = within("cost", json!({"maxCost": "0.03"}));
    assert_stopped(&cost, "Failed", "BudgetExceeded");
    assert!(("0.004".."0.03").contains(&text(&cost["status"]["usage"]["cost"])));
    tenant.admins_policy(json!({"agents": {"maxSteps": 3}}));
    assert_eq!(within("capped", json!({}))["status"]["spent"]["steps"], 3);
    model.hold();
    assert_stopped(&within("time", json!({"maxDuration": "3s"})), "Failed", "DeadlineExceeded");
    model.until_open(0);

    tenant.route(&["rules"]);
    tenant.admins_policy(json!({"agents": {"maxSandboxJobs": 1, "delegatedTools": ["RequestReproduction"]}}));
    assert_eq!(tool_steps(&tenant.investigate("jobs", reproducing())), ["RequestReproduction BudgetExceeded"]);
    assert!(tenant.sandbox_jobs().is_empty());
}

#[test]
#[ignore = "needs an API server"]
fn a_repeated_step_ends_it() {
    let model = MockServer::agent(|_, _| json!({"tool": "SearchEvidence", "text": "cart"}));
    let (_installation, tenant) = driven_by(&model);
    let run = tenant.investigate("r", json!({}));
    assert_stopped(&run, "Failed", "Stalled");
    assert_eq!(tool_steps(&run), ["SearchEvidence Succeeded"]);
}

#[test]
#[ignore = "needs an API server"]
fn its_limits_hold_across_restarts() {
    let model = endless().held();
    let (mut installation, tenant) = driven_by(&model);
    let second = tenant.provider("second", model.provider());
    tenant.route(&[&format!("{}-model", tenant.name), &second]);
    tenant.apply(run_of("r", json!({"budget": {"maxSteps": 5}})));
    model.until_open(1);
    installation.crash_operator();
    installation.start_broker();
    until(|| model.requests().len(), |count| *count == 2);
    installation.crash_operator();
    model.release();
    let run = tenant.run_in("r", "Failed");
    assert_stopped(&run, "Failed", "StepsExhausted");
    assert_eq!((model.requests().len(), &run["status"]["usage"]["outputTokens"]), (4, &json!(2048 + 300)));
    assert_eq!(
        installation.admin(&tenant).json("usage")["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["calls"].as_i64().unwrap())
            .sum::<i64>(),
        4
    );
}

#[test]
#[ignore = "needs an API server"]
fn pause_and_cancel_hang_up_mid_step_and_nothing_else_can_be_edited() {
    let model = endless().held();
    let (installation, tenant) = driven_by(&model);
    let dev = installation.user(&tenant, "dev", &["edit"]);
    tenant.apply(run_of("r", json!({})));
    model.until_open(1);
    dev.run("pause r");
    model.until_open(0);
    let paused = tenant.run_when("r", |run| run["status"]["steps"][0]["finishedAt"].is_string());
    assert_eq!(
        (&paused["status"]["phase"], &paused["status"]["usage"]["outputTokens"]),
        (&json!("Paused"), &json!(2048))
    );
    dev.run("resume r");
    model.until_open(1);

    let edit = |spec: Value| {
        try_kubectl(&format!("patch aiagentrun/r -n {} --type merge -p {}", tenant.name, json!({"spec": spec})), "")
    };
    for spec in [
        json!({"goal": "x"}),
        json!({"capabilities": []}),
        json!({"budget": {"maxSteps": 40}}),
        json!({"sandbox": {"image": "x"}}),
        json!({"sandbox": null}),
    ] {
        assert!(edit(spec).unwrap_err().contains("only spec.control can be changed"));
    }
    dev.run("cancel r");
    assert_stopped(&tenant.run_in("r", "Cancelled"), "Cancelled", "Cancelled");
    model.until_open(0);
    assert!(edit(json!({"control": "Run"})).unwrap_err().contains("Cancel is final") && model.requests().len() == 2);
}
