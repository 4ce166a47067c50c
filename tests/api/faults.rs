//! Deadlines, cancellation, crashes and callers, all while a call is in flight.

use serde_json::{Value, json};

use crate::support::*;

/// A task `t` whose call to a hanging model has begun. The rules provider is next.
fn mid_call(changes: Value) -> (Installation, Tenant, MockServer) {
    let (installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::hanging());
    tenant.route(&[&tenant.provider("model", model.provider()), "rules"]);
    tenant.start("t", changes);
    model.until_open(1);
    (installation, tenant, model)
}

#[test]
#[ignore = "needs an API server"]
fn the_deadline_ends_a_call_and_charges_its_worst_case() {
    let (_installation, tenant, model) = mid_call(json!({"budget": {"maxDuration": "4s"}}));
    let task = tenant.ended("t");
    assert_eq!((verdict(&task).0, outcomes(&task)), ("DeadlineExceeded", vec!["DeadlineExceeded"]));
    assert_eq!(
        (&condition(&task, "Stalled")["status"], &task["status"]["usage"]["outputTokens"]),
        (&json!("True"), &json!(2048))
    );
    model.until_open(0);
}

#[test]
#[ignore = "needs an API server"]
fn the_deadline_holds_with_the_broker_down() {
    let (mut installation, tenant) = (Installation::start(), Tenant::new());
    installation.broker = None;
    let task = tenant.ask("t", json!({"budget": {"maxDuration": "2s"}}));
    assert!(
        matches!(verdict(&task), ("DeadlineExceeded", message) if message.contains("The broker cannot be used")),
        "{task:#}"
    );
}

#[test]
#[ignore = "needs an API server"]
fn an_outage_of_the_model_and_of_every_part_of_ours_stands_in_no_builds_way() {
    let (mut installation, tenant, _model) = mid_call(json!({}));
    (installation.operator, installation.broker) = (None, None);
    let template = json!({"spec": pod("", "true", json!({}), json!({}))["spec"]});
    tenant.apply(
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "build"}, "spec": {"template": template}}),
    );
    until(|| tenant.get("pods"), |pods| !items(&pods["items"]).is_empty());
    for policy in ["tasks", "decisions"].map(|name| get(&format!("validatingadmissionpolicy/forgeyard-ai-{name}"))) {
        assert!(
            items(&policy["spec"]["matchConstraints"]["resourceRules"])
                .iter()
                .all(|rule| rule["apiGroups"] == json!(["ai.forgeyard.dev"]))
        );
    }
    assert!(!helm_template("").unwrap().contains("WebhookConfiguration"));
    kubectl(&format!("delete namespace {} --timeout 2m", tenant.name));
}

#[test]
#[ignore = "needs an API server"]
fn deleting_a_task_hangs_up_on_the_model() {
    let (_installation, tenant, model) = mid_call(json!({}));
    tenant.kubectl("delete aitask/t");
    model.until_open(0);
    assert_eq!(model.requests().len(), 1);
}

#[test]
#[ignore = "needs an API server"]
fn an_operator_crash_does_not_pay_twice() {
    let (mut installation, tenant, model) = mid_call(json!({}));
    installation.crash_operator();
    model.release();
    assert_eq!((outcomes(&tenant.ended("t")), model.requests().len()), (vec!["Succeeded"], 1));
}

#[test]
#[ignore = "needs an API server"]
fn a_broker_crash_is_charged_and_not_replayed() {
    let (mut installation, tenant, model) = mid_call(json!({}));
    installation.broker = None;
    tenant.task_when("t", |task| verdict(task).0 == "BrokerUnavailable");
    installation.start_broker();
    let task = tenant.ended("t");
    assert_eq!((outcomes(&task), model.requests().len()), (vec!["OutcomeUnknown", "Succeeded"], 1));
    assert_eq!(task["status"]["usage"]["outputTokens"], 2048);
}

#[test]
#[ignore = "needs an API server"]
fn a_task_says_that_it_is_gathering_only_when_that_is_slow() {
    let (installation, tenant) = (Installation::start(), Tenant::new());
    let mut names = (0..).map(|number| format!("quick-{number}"));
    let mut ask = || tenant.ask(&names.next().unwrap(), json!({}));
    let writes_of_another = || {
        let (before, _) = (ask(), ask());
        let since =
            format!("watch=1&timeoutSeconds=1&resourceVersion={}", text(&before["metadata"]["resourceVersion"]));
        kubectl(&format!("get --raw /apis/ai.forgeyard.dev/v1alpha1/namespaces/{}/aitasks?{since}", tenant.name))
    };
    // On a busy machine, any one may be slow.
    until(writes_of_another, |writes| writes.contains("\"Running\"") && !writes.contains("GatheringEvidence"));

    let broker = installation.broker.as_ref().unwrap();
    broker.signal("STOP");
    tenant.start("t", json!({}));
    tenant.task_when("t", |task| verdict(task).0 == "GatheringEvidence");
    broker.signal("CONT");
    assert_eq!(verdict(&tenant.ended("t")).0, "Succeeded");
}

#[test]
#[ignore = "needs an API server"]
fn a_broker_that_is_told_to_stop_first_hands_over_its_answer() {
    let (mut installation, tenant, model) = mid_call(json!({}));
    let broker = installation.broker.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| broker.terminate());
        until(|| installation.logs(), |logs| logs.contains("stopping"));
        model.release();
    });
    assert_eq!(outcomes(&tenant.ended("t")), ["Succeeded"]);
}

#[test]
#[ignore = "needs an API server"]
fn a_model_that_hangs_leaves_rules_time_to_answer() {
    let (_installation, tenant, _model) = mid_call(json!({"budget": {"maxDuration": "30s"}}));
    let task = tenant.ended("t");
    assert_eq!(
        (outcomes(&task), &task["status"]["usage"]["outputTokens"]),
        (vec!["DeadlineExceeded", "Succeeded"], &json!(2048))
    );
}

#[test]
#[ignore = "needs an API server"]
fn only_the_leader_acts_and_a_standby_takes_over() {
    let (mut installation, tenant, lease) = (Installation::start(), Tenant::new(), new_lease());
    let logged = |installation: &Installation, words: &str, times| {
        until(|| installation.logs().matches(words).count(), |count| *count >= times)
    };
    logged(&installation, "reconciling", 1);
    installation.operator = None;
    let leader = installation.another_operator(&lease);
    logged(&installation, "reconciling", 2);
    let _standby = installation.another_operator(&lease);
    logged(&installation, "waiting to lead", 3);
    assert_eq!(verdict(&tenant.ask("first", json!({}))).0, "Succeeded");
    assert_eq!(installation.logs().matches("reconciling").count(), 2);

    leader.terminate();
    assert_eq!(verdict(&tenant.ask("second", json!({}))).0, "Succeeded");
}

#[test]
#[ignore = "needs an API server"]
fn the_broker_serves_only_the_operator_and_checks_each_step_for_itself() {
    let (mut installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let external = tenant.provider("external", merged(model.provider(), json!({"endpoint": {"locality": "External"}})));
    tenant.admins_policy(json!({"egress": {"dataClasses": ["Internal"]}}));
    tenant.policy(json!({"localOnly": true}));
    let context = tenant.ask("earlier", json!({}))["status"]["context"].take();
    installation.operator = None;
    tenant.start("t", json!({}));

    let path = format!("runs/{}/steps/1", text(&tenant.get("aitask/t")["metadata"]["uid"]));
    let body = json!({"namespace": tenant.name, "name": "t"});
    let put =
        |token: &str| installation.call(|http, url| http.put(format!("{url}/{path}")).bearer_auth(token).json(&body));
    let operator = token("operator", "--audience forgeyard-ai-broker");
    let others = ["not-a-token", &token("operator", ""), &token("broker", "--audience forgeyard-ai-broker")];
    assert_eq!(others.map(|token| put(token).0), [401, 401, 403]);
    assert_eq!(put(&operator).0, 409, "status does not call for the step");

    // As a faulty operator might: a step that is written down, but that the rules forbid.
    let attempt =
        json!({"provider": external, "outcome": "Running", "message": "", "startedAt": "2026-01-01T00:00:00Z"});
    let status = json!({"status": {"deadline": "2999-01-01T00:00:00Z", "context": context, "attempts": [attempt]}});
    tenant.kubectl(&format!("patch aitask/t --subresource status --type merge -p {status}"));
    assert!(put(&operator).1.contains("has localOnly: true") && model.requests().is_empty());
}
