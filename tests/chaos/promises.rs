//! What must be true afterwards.

use std::collections::{BTreeMap, BTreeSet};

use forgeyard_domain::digest::Digest;
use serde_json::{Value, json};

use super::{
    faults::Parts,
    work::{SPEND_LIMIT, Work, name_in},
};
use crate::support::*;

/// What was seen along the way.
#[derive(Default)]
pub(super) struct Witness {
    /// By uid.
    recommendations: BTreeMap<String, Value>,
}

impl Witness {
    /// Gives the tasks and runs of the tenants that are left.
    pub(super) fn look(&mut self, work: &Work) -> Vec<Value> {
        let mut all = items(&get("aitasks,aiagentruns -A")["items"]).to_vec();
        for object in &all {
            let (uid, now) = (text(&object["metadata"]["uid"]), &object["status"]["recommendation"]);
            let first = self.recommendations.entry(uid.to_owned()).or_default();
            assert!(first.is_null() || first == now, "a recommendation changed: {first:#} {object:#}");
            *first = now.clone();
        }
        all.retain(|object| work.tenants.iter().any(|tenant| object["metadata"]["namespace"] == *tenant.name));
        all
    }
}

fn tally<T: Ord>(all: impl IntoIterator<Item = T>) -> BTreeMap<T, u64> {
    let mut counts = BTreeMap::new();
    all.into_iter().for_each(|one| *counts.entry(one).or_default() += 1);
    counts
}

fn number(value: &Value) -> f64 {
    value.as_f64().or_else(|| text(value).parse().ok()).unwrap_or_default()
}

pub(super) fn check(parts: &mut Parts, work: &Work, mut witness: Witness) {
    let open = || {
        parts.revive();
        witness.look(work).into_iter().filter(|object| !is_reported(object)).collect::<Vec<_>>()
    };
    until(open, Vec::is_empty);
    let (all, admin) = (witness.look(work), parts.installation.admin(&work.tenants[0]));
    let attempts = |object: &Value| {
        let steps = items(&object["status"]["steps"]).iter().flat_map(|step| items(&step["attempts"]));
        steps.chain(items(&object["status"]["attempts"])).map(|it| text(&it["outcome"]).to_owned()).collect::<Vec<_>>()
    };
    eprintln!("endings: {:?}", tally(all.iter().map(|object| (text(&object["kind"]), verdict(object).0))));
    eprintln!("attempts: {:?}", tally(all.iter().flat_map(attempts)));

    all.iter().for_each(kept_its_budget);
    every_call_is_on_record_and_made_once(work, &admin);
    no_effect_happened_twice(work, &admin, &all);
    let chains = admin.json("audit verify -A");
    let is_verified = |name: &String| items(&chains["items"]).iter().any(|it| it["chain"]["namespace"] == *name);
    assert!(work.deleted.iter().chain(work.tenants.iter().map(|it| &it.name)).all(is_verified), "{chains:#}");

    for namespace in &work.deleted {
        until(|| get(&format!("namespace/{namespace}")), Value::is_null);
    }
    until(
        || (work.pods(), kubectl("get jobs,pods -A -l ai.forgeyard.dev/sandbox -o name")),
        |(pods, sandboxes)| pods.is_empty() && sandboxes.is_empty(),
    );
    assert!(!parts.installation.logs().contains("panicked"));

    // Nothing is left that keeps the next task from its model.
    let tenant = &work.tenants[0];
    let mut names = (0..).map(|number| format!("after-{number}"));
    let mut ask = || tenant.ask(&names.next().unwrap(), json!({"question": "And work-9999?"}));
    until(&mut ask, |task| outcomes(task) == ["Succeeded"]);

    (parts.operators, parts.installation.broker) = (Vec::new(), None);
    an_ordinary_job_runs(tenant);
}

fn kept_its_budget(object: &Value) {
    let (status, budget) = (&object["status"], &object["spec"]["budget"]);
    let (usage, most) = (&status["usage"], |field: &str| budget.get(field).map_or(f64::INFINITY, number));
    let spent = [
        ("maxTotalTokens", number(&usage["inputTokens"]) + number(&usage["outputTokens"])),
        ("maxCost", number(&usage["cost"])),
        ("maxSteps", items(&status["steps"]).len() as f64),
    ];
    assert!(spent.iter().all(|(field, spent)| *spent <= most(field)), "over its budget: {object:#}");
}

fn every_call_is_on_record_and_made_once(work: &Work, admin: &Person) {
    let calls: Vec<_> = work.models().flat_map(MockServer::requests).map(|(_, body)| body).collect();
    let calls: Vec<_> = calls.iter().map(|body| str::from_utf8(body).unwrap()).collect();
    let lines = admin.run("audit list -A --kind Egress -o jsonl");
    let audited =
        tally(lines.lines().map(|line| text(&serde_json::from_str::<Value>(line).unwrap()["body"]).to_owned()));
    for (body, times) in tally(&calls) {
        assert_eq!((times, audited.contains_key(&Digest::of(body).to_string())), (1, true), "{body}");
    }

    // The mocks bill 1,100 tokens for an answer, and a call that was cut short is charged at more.
    let usage = admin.json("usage -A --by tenant,task");
    let rows = || items(&usage["items"]).iter();
    let tokens = |row: &Value| number(&row["inputTokens"]) + number(&row["outputTokens"]);
    for (name, times) in tally(calls.iter().map(|body| name_in(body))) {
        let charged: f64 = rows().filter(|row| row.to_string().contains(name)).map(tokens).sum();
        assert!(charged >= 1100.0 * times as f64, "{name} made {times} calls, and was charged {charged} tokens");
    }
    let limited = rows().filter(|row| row.to_string().contains(&work.tenants[1].name));
    let spent: f64 = limited.map(|row| number(&row["cost"])).sum();
    assert!(spent <= SPEND_LIMIT.parse().unwrap(), "{spent}");
    eprintln!("{} calls, and {spent:.4} spent of {SPEND_LIMIT}", calls.len());
    assert!(!calls.is_empty());
}

fn no_effect_happened_twice(work: &Work, admin: &Person, all: &[Value]) {
    let messages = work.webhook.requests();
    let told = tally(messages.iter().map(|(_, body)| name_in(str::from_utf8(body).unwrap())));
    assert!(told.values().all(|times| *times == 1), "{told:?}");
    for task in all.iter().filter(|task| deliveries(task) == ["Succeeded"]) {
        assert!(told.contains_key(text(&task["metadata"]["name"])), "{task:#}");
    }

    // The Job controller's Events outlive the Jobs, and a Job that was made again would have another uid.
    let events = work.tenants[0].get("events --field-selector involvedObject.kind=Job");
    let jobs = items(&events["items"]).iter().map(|event| ["name", "uid"].map(|it| text(&event["involvedObject"][it])));
    let made = tally(jobs.collect::<BTreeSet<_>>().into_iter().map(|[name, _]| name));
    let actions = admin.records(&work.tenants[0].name, "Action");
    for (name, times) in &made {
        assert!(*times == 1 && actions.iter().any(|action| action["creates"] == format!("job/{name}")), "{name}");
    }
    assert!(tally(made.keys().map(|name| name.split('-').nth(1))).values().all(|jobs| *jobs <= 2), "{made:?}");
    eprintln!("{} reports and {} sandbox Jobs", told.len(), made.len());
}

fn an_ordinary_job_runs(tenant: &Tenant) {
    let template = json!({"spec": pod("", "true", json!({}), json!({}))["spec"]});
    tenant.apply(
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "build"}, "spec": {"template": template}}),
    );
    let has_run = |job: &Value| job["status"][if has_pods() { "succeeded" } else { "active" }] == 1;
    until(|| tenant.get("job/build"), has_run);
}
