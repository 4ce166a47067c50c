//! Spend limits, rates, reuse and usage. A call to the mock costs 0.002, and about 0.023 at worst.

use serde_json::{Value, json};

use crate::support::*;

fn with_model(model: &MockServer) -> (Installation, Tenant) {
    let (installation, tenant) = (Installation::start(), Tenant::new());
    tenant.route(&[&tenant.provider("model", model.provider()), "rules"]);
    (installation, tenant)
}

fn asking(question: impl ToString) -> Value {
    json!({"question": question.to_string()})
}

fn start_many(tenant: &Tenant, count: usize, changes: impl Fn(usize) -> Value) {
    let tasks: Vec<_> =
        (0..count).map(|n| resource("AiTask", &format!("t{n}"), merged(task_spec(), changes(n)))).collect();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": tasks});
    try_kubectl(&format!("create -n {} -f -", tenant.name), &list.to_string()).unwrap();
}

fn all_ended(tenant: &Tenant) -> Vec<Value> {
    until(
        || items(&tenant.get("aitasks")["items"]).to_vec(),
        |tasks| tasks.iter().all(|task| verdict(task).0 == "Succeeded"),
    )
}

fn usage(installation: &Installation, tenant: &Tenant) -> Value {
    installation.admin(tenant).json(&format!("usage -n {}", tenant.name))["items"][0].take()
}

#[test]
#[ignore = "needs an API server"]
fn a_hundred_tasks_at_once_use_the_limit_and_no_more() {
    let model = MockServer::hanging();
    let (installation, tenant) = with_model(&model);
    tenant.admins_policy(json!({"spend": {"perMonth": {"maxCost": "0.15"}}}));
    tenant.policy(json!({"spend": {"perMonth": {"maxCost": "1000"}}}));
    start_many(&tenant, 100, asking);
    let waiting = |tasks: &Value| items(&tasks["items"]).iter().filter(|task| verdict(task).0 == "Queued").count();
    until(|| waiting(&tenant.get("aitasks")), |waiting| *waiting == 94);
    assert_eq!(model.requests().len(), 6, "the worst cases of a seventh would not fit");

    model.release();
    let tasks = all_ended(&tenant);
    let (paid, usage) = (model.requests().len(), usage(&installation, &tenant));
    assert_eq!(
        (paid, &usage["calls"], &usage["cost"], &usage["unsettled"]),
        (64, &json!(64), &json!("0.128"), &json!(0))
    );
    assert_eq!(tasks.iter().filter(|task| outcomes(task) == ["SpendLimitReached", "Succeeded"]).count(), 100 - paid);
    for namespace in [&*tenant.name, INSTALL] {
        let events = || kubectl(&format!("get events -n {namespace} --field-selector reason=SpendLimitNear"));
        until(|| events().matches(&format!("namespace {} has used 0.12,", tenant.name)).count(), |count| *count == 1);
    }
}

#[test]
#[ignore = "needs an API server"]
fn deleting_a_task_or_killing_the_broker_gives_nothing_back() {
    let model = MockServer::hanging();
    let (mut installation, tenant) = with_model(&model);
    tenant.admins_policy(json!({"spend": {"perDay": {"maxTotalTokens": 10_000}}}));
    tenant.start("deleted", asking(1));
    model.until_open(1);
    tenant.kubectl("delete aitask/deleted");
    until(|| usage(&installation, &tenant), |usage| usage["unsettled"] == 0);
    tenant.start("crashed", asking(2));
    until(|| model.requests().len(), |count| *count == 2);
    installation.start_broker();
    model.release();

    assert_eq!(outcomes(&tenant.ask("third", asking(3))), ["SpendLimitReached", "Succeeded"]);
    let usage = usage(&installation, &tenant);
    assert_eq!((model.requests().len(), &usage["outputTokens"], &usage["unsettled"]), (2, &json!(4096), &json!(1)));
}

#[test]
#[ignore = "needs an API server"]
fn a_rate_limit_is_each_tenants_own() {
    let model = MockServer::saying(good_answer());
    let ((_installation, tenant), neighbour) = (with_model(&model), Tenant::new());
    neighbour.route(&[&format!("{}-model", tenant.name)]);
    for tenant in [&tenant, &neighbour] {
        tenant.policy(json!({"rateLimit": {"callsPerHour": 2}}));
    }
    start_many(&tenant, 5, asking);
    assert_eq!(all_ended(&tenant).iter().filter(|task| outcomes(task)[0] == "RateLimitReached").count(), 3);
    assert_eq!((outcomes(&neighbour.ask("t", json!({}))), model.requests().len()), (vec!["Succeeded"], 3));
}

#[test]
#[ignore = "needs an API server"]
fn identical_requests_share_one_call_until_it_is_called_incorrect() {
    let model = MockServer::hanging();
    let ((installation, tenant), neighbour) = (with_model(&model), Tenant::new());
    start_many(&tenant, 10, |_| json!({}));
    until(|| tenant.get("aitasks"), |tasks| items(&tasks["items"]).iter().all(|task| outcomes(task) == ["Running"]));
    model.release();
    let is_reused = |task: &Value| task["status"]["recommendation"]["provenance"]["reusedFrom"].is_string();
    assert_eq!((all_ended(&tenant).iter().filter(|task| is_reused(task)).count(), model.requests().len()), (9, 1));
    tenant.kubectl("delete aitasks --all");
    let again = tenant.ask("t0", json!({}));
    assert_eq!((is_reused(&again), &again["status"]["usage"]["cost"]), (true, &json!("0.00")));
    assert_eq!(usage(&installation, &tenant)["reused"], 10);

    neighbour.route(&[&format!("{}-model", tenant.name)]);
    assert!(!is_reused(&neighbour.ask("elsewhere", json!({}))) && !is_reused(&tenant.ask("other", asking("Why?"))));
    installation.admin(&tenant).run("recommendations feedback t0 --rating incorrect");
    assert!(!is_reused(&tenant.ask("after-feedback", json!({}))));
    tenant.provider("model", merged(model.provider(), json!({"model": "newer"})));
    assert_eq!((is_reused(&tenant.ask("after-an-edit", json!({}))), model.requests().len()), (false, 5));
}

#[test]
#[ignore = "needs an API server"]
fn an_answer_is_not_reused_past_its_time_or_its_models_version() {
    let model = MockServer::saying(good_answer());
    let (_installation, tenant) = with_model(&model);
    let mut names = 0..;
    let mut calls_after = |question: &str| {
        (tenant.ask(&format!("t{}", names.next().unwrap()), asking(question)), model.requests().len()).1
    };
    assert_eq!(["a", "a"].map(&mut calls_after), [1, 1]);
    model.report_version("mock-2");
    calls_after("b");
    until(|| get(&format!("aiprovider/{}-model", tenant.name)), |it| it["status"]["modelVersion"] == "mock-2");
    assert_eq!(calls_after("a"), 3);
    tenant.policy(json!({"retention": {"answers": "0s"}}));
    assert_eq!(["a", "a"].map(&mut calls_after), [4, 5]);
    tenant.policy(json!({"retention": {"answers": "2s"}}));
    until(|| calls_after("a"), |calls| *calls == 7);
}

#[test]
#[ignore = "needs an API server"]
fn only_a_real_call_counts_for_or_against_a_provider() {
    let model = MockServer::saying(good_answer());
    let (_installation, tenant) = with_model(&model);
    tenant.ask("paid", asking("Why?"));
    model.fail_with(503);
    start_many(&tenant, 4, |_| json!({}));
    let running = |tasks: &Value| items(&tasks["items"]).iter().filter(|task| outcomes(task) == ["Running"]).count();
    until(|| running(&tenant.get("aitasks")), |running| *running == 4);
    // Once this has ended, the broker has had the four before it.
    tenant.ask("reused-early", asking("Why?"));
    model.release();
    assert_eq!(all_ended(&tenant).iter().filter(|task| outcomes(task)[0] == "JoinedCallFailed").count(), 3);
    tenant.ask("reused", asking("Why?"));
    tenant.ask("second-failure", json!({}));
    let health = || get(&format!("aiprovider/{}-model", tenant.name))["status"]["health"].take();
    until(health, |health| health["consecutiveFailures"] == 2 && health["circuit"] == "Closed");
    assert_eq!(model.requests().len(), 3);
}

#[test]
#[ignore = "needs an API server"]
fn running_out_of_money_does_not_move_evidence_to_a_cheaper_region() {
    let (_installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let placed = |residency, price| {
        merged(model.provider(), json!({"price": price, "endpoint": {"locality": "External", "residency": residency}}))
    };
    tenant.admins_policy(
        json!({"egress": {"dataClasses": ["Internal"]}, "residency": ["EU"], "spend": {"perDay": {"maxCost": "0"}}}),
    );
    tenant.route(&[
        &tenant.provider("dear", placed("EU", json!({}))),
        &tenant.provider("free", placed("US", Value::Null)),
        "rules",
    ]);
    assert_eq!(outcomes(&tenant.ask("t", json!({}))), ["SpendLimitReached", "ResidencyNotMet", "Succeeded"]);
    assert!(model.requests().is_empty());
}

#[test]
#[ignore = "needs an API server"]
fn usage_is_grouped_by_the_namespaces_label_before_the_tasks() {
    let model = MockServer::saying(good_answer());
    let ((installation, a), b) = (with_model(&model), Tenant::new());
    let provider = format!("{}-model", a.name);
    b.route(&[&provider]);
    let others: String = (0..40).map(|n| format!(" a{n}=x")).collect();
    kubectl(&format!("label namespace {} team=pay{others}", a.name));
    for tenant in [&a, &b] {
        tenant.apply(merged(resource("AiTask", "t", task_spec()), json!({"metadata": {"labels": {"team": "web"}}})));
        tenant.ended("t");
    }
    let month = text(&usage(&installation, &a)["month"]).to_owned();
    let words = format!("usage --month {month} --by tenant,provider,label:team -o csv");
    let row = |tenant: &Tenant, team| format!("{month},{},{provider},{team},1,0,0,1000,100,0,0.002\n", tenant.name);
    let header = "month,tenant,provider,label:team,calls,reused,unsettled,inputTokens,outputTokens,gpuSeconds,cost\n";
    let mut rows = [row(&a, "pay"), row(&b, "web")];
    rows.sort();
    assert_eq!(installation.admin(&a).run(&words), format!("{header}{}", rows.concat()));
    assert_eq!(installation.user(&b, "editor", &["edit"]).run(&words), format!("{header}{}", row(&b, "web")));
    assert_eq!(installation.admin(&a).run("usage --month 2020-01"), "No model was asked in 2020-01.\n");
}
