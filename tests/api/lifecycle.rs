//! Decisions, states and freshness.

use serde_json::{Value, json};

use crate::support::*;

fn decision(name: &str, action: &str, user: &str, task: &Value) -> Value {
    let target = json!({"kind": "AiTask", "name": task["metadata"]["name"]});
    let digest = &task["status"]["lifecycle"]["digest"];
    resource("AiDecision", name, json!({"target": target, "action": action, "by": {"user": user}, "digest": digest}))
}

fn outcome(tenant: &Tenant, name: &str) -> String {
    let decision = until(
        || tenant.get(&format!("aidecision/{name}")),
        |it| matches!(text(&condition(it, "Succeeded")["status"]), "True" | "False"),
    );
    verdict(&decision).0.to_owned()
}

#[track_caller]
fn until_state(tenant: &Tenant, task: &str, state: &str) -> Value {
    until(
        || tenant.get(&format!("aitask/{task}"))["status"]["lifecycle"].take(),
        |lifecycle| lifecycle["state"] == state,
    )
}

fn apply_once_trusted(person: &Person, words: &str) -> Result<String, String> {
    person.once_trusted(&format!("recommendations apply {words}"))
}

#[test]
#[ignore = "needs an API server"]
fn a_recommendation_is_viewed_accepted_and_applied_and_each_step_is_on_record() {
    let (installation, tenant) = (Installation::start(), Tenant::new());
    let dev = installation.user(&tenant, "dev", &["edit"]);
    let written = tenant.ask("t", json!({}))["status"]["recommendation"].take();
    assert_eq!(dev.json("recommendations show t")["freshness"]["state"], "Current");
    until_state(&tenant, "t", "Viewed");
    dev.run("recommendations reject t --comment flaky");
    dev.is_refused("recommendations apply t", "WrongState");
    let token = format!("ghp_{}", "x7Qz".repeat(9));
    dev.run(&format!("recommendations accept t --link https://git.test/?key={token}"));
    assert!(!(tenant.get("aitask/t").to_string() + &installation.stored()).contains(&token));
    let said = apply_once_trusted(&dev, "t --link https://git.test/pull/7").unwrap();
    assert!(said.contains("Next: Run cart_total on its own"), "{said}");
    dev.is_refused("recommendations reject t", "is Applied");

    let lifecycle = until_state(&tenant, "t", "Applied");
    assert_eq!(
        (&lifecycle["decisions"][2]["link"], &lifecycle["decisions"][2]["user"]),
        (&json!("https://git.test/pull/7"), &json!("dev"))
    );
    assert_eq!(tenant.get("aitask/t")["status"]["recommendation"], written);
    assert_eq!(
        ["applied", "viewed"]
            .map(|state| items(&dev.json(&format!("recommendations list --state {state}"))["items"]).len()),
        [1, 0]
    );
    let records =
        dev.records(&tenant.name, "Decision").into_iter().filter(|it| it["outcome"] != "AdmissionNotEnforced");
    let records: Vec<_> = records.map(|it| format!("{} {}", text(&it["action"]), text(&it["outcome"]))).collect();
    assert_eq!(
        records,
        ["Reject Succeeded", "Apply WrongState", "Accept Succeeded", "Apply Succeeded", "Reject WrongState"]
    );
}

#[test]
#[ignore = "needs an API server"]
fn a_stale_recommendation_cannot_be_applied() {
    let (installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let admin = installation.admin(&tenant);
    let is_stale = |task: &str, state: &str| {
        assert_eq!(admin.json(&format!("recommendations show {task}"))["freshness"]["state"], state);
        let said = apply_once_trusted(&admin, task).unwrap_err();
        assert!(said.contains(&format!("(Stale). Its freshness is {state}")), "{said}");
    };
    tenant.route(&[&tenant.provider("model", model.provider())]);
    tenant.ask("t", json!({}));
    tenant.provider("model", merged(model.provider(), json!({"model": "newer"})));
    is_stale("t", "ModelChanged");
    tenant.log("FAIL something_else\n");
    is_stale("t", "EvidenceChanged");

    tenant.failed_job("true");
    tenant.ask("of-job", about("Job", "j"));
    assert_eq!(admin.json("recommendations show of-job")["freshness"]["state"], "Current");
    tenant.kubectl("delete job/j");
    tenant.failed_job("false");
    is_stale("of-job", "SubjectChanged");
}

#[test]
#[ignore = "needs an API server"]
fn a_newer_answer_supersedes_and_age_expires_what_nobody_decided_on() {
    let (mut installation, tenant) = (Installation::start(), Tenant::new());
    let admin = installation.admin(&tenant);
    tenant.ask("accepted", json!({"question": "Why?"}));
    admin.run("recommendations accept accepted");
    tenant.ask("old", json!({}));
    tenant.log("FAIL something_else\n");
    tenant.ask("new", json!({}));
    assert_eq!(until_state(&tenant, "old", "Superseded")["supersededBy"], "new");
    for action in ["apply", "reject"] {
        admin.is_refused(&format!("recommendations {action} old"), "AiTask new has a newer one");
    }
    installation.crash_operator();
    tenant.policy(json!({"retention": {"recommendations": "3s"}}));
    until_state(&tenant, "new", "Expired");
    until_state(&tenant, "accepted", "Accepted");
    assert!(apply_once_trusted(&admin, "accepted").unwrap_err().contains("Its freshness is Expired"));
}

#[test]
#[ignore = "needs an API server"]
fn a_decision_is_its_makers_own_and_about_what_they_read() {
    let (mut installation, tenant) = (Installation::start(), Tenant::new());
    let (dev, user) =
        (installation.user(&tenant, "dev", &["edit"]), installation.user(&tenant, "user", &["forgeyard-ai-user"]));
    let robot = format!("system:serviceaccount:{}:robot", tenant.name);
    tenant.kubectl(&format!("create rolebinding robot --clusterrole edit --user {robot}"));
    tenant.kubectl("create role blind --verb create --resource aidecisions");
    tenant.kubectl("create rolebinding blind --role blind --user blind");
    let first = tenant.ask("t", json!({}));
    for (person, action, by, expected) in [
        (&dev, "Accept", "boss", "must be your own name, which is dev"),
        (&user, "Apply", "user", "needs the verb apply"),
        (&Person::new(None, &tenant, Some(&robot)), "Apply", &robot, "a service account cannot"),
        (&Person::new(None, &tenant, Some("blind")), "Reject", "blind", "may not get the AiTask"),
    ] {
        let said = person.create(&decision("d", action, by, &first)).unwrap_err();
        assert!(said.contains(expected), "{said}");
    }
    tenant.kubectl("delete aitask/t");
    let second = tenant.ask("t", json!({}));
    dev.create(&decision("replayed", "Accept", "dev", &first)).unwrap();
    assert_eq!(outcome(&tenant, "replayed"), "DigestMismatch");

    // It takes effect only once it is on record.
    installation.broker = None;
    dev.create(&decision("waiting", "Accept", "dev", &second)).unwrap();
    until(|| tenant.get("aidecision/waiting"), |it| verdict(it).0 == "BrokerUnavailable");
    until_state(&tenant, "t", "Generated");
    installation.start_broker();
    assert_eq!(outcome(&tenant, "waiting"), "Succeeded");
}

#[test]
#[ignore = "needs an API server"]
fn an_apply_that_slipped_past_the_admission_policy_does_not_count() {
    let (mut installation, tenant) = (Installation::start(), Tenant::new());
    let (dev, task) = (installation.user(&tenant, "dev", &["edit"]), tenant.ask("t", json!({})));
    let forge = |name: &str| dev.create(&decision(name, "Apply", "boss", &task));
    let off = Unenforced::new("decisions");
    until(|| forge("at-once"), Result::is_ok).unwrap();
    // Long enough after the change that only the dry run can tell.
    let created = |name: &str| {
        text(&tenant.get(&format!("aidecision/{name}"))["metadata"]["creationTimestamp"])
            .parse::<jiff::Timestamp>()
            .unwrap()
    };
    let settled = created("at-once") + jiff::SignedDuration::from_secs(4);
    until(jiff::Timestamp::now, |now| *now > settled);
    forge("later").unwrap();
    let later = outcome(&tenant, "later");

    installation.operator = None;
    forge("while-away").unwrap();
    drop(off);
    let mut tries = 0..;
    until(
        || {
            dev.create(&decision(
                &format!("probe-{}", tries.next().unwrap()),
                "Reject",
                "boss",
                &json!({"metadata": {"name": "none"}}),
            ))
        },
        Result::is_err,
    )
    .unwrap_err();
    installation.crash_operator();
    assert_eq!([later, outcome(&tenant, "while-away")], ["AdmissionNotEnforced"; 2]);
    until_state(&tenant, "t", "Generated");
    apply_once_trusted(&dev, "t").unwrap();
}
