//! Upgrading, restoring and uninstalling, with the chart from `helm package`. Each test leaves the installation working.

use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

/// The chart as a later version, outside the checkout, with the values that are installed now.
struct Release {
    folder: TempDir,
}

impl Release {
    fn package() -> Self {
        let release = Self { folder: tempfile::tempdir().unwrap() };
        release.helm(&format!("package {} --version 99.0.0", root().join("charts/forgeyard-ai").display()));
        std::fs::write(release.values(), release.helm("get values forgeyard-ai -o yaml")).unwrap();
        release
    }

    fn values(&self) -> PathBuf {
        self.folder.path().join("values.yaml")
    }

    fn helm(&self, words: &str) -> String {
        let words = words.split_whitespace().chain(["--namespace", INSTALL]);
        run(command("helm").current_dir(self.folder.path()).args(words), "").unwrap()
    }

    fn install(&self, flags: &str) {
        let fixed = "upgrade --install forgeyard-ai forgeyard-ai-99.0.0.tgz --create-namespace --wait --timeout 3m";
        self.helm(&format!("{fixed} --values {} {flags}", self.values().display()));
    }
}

fn pods(component: &str) -> Vec<Value> {
    items(&get(&format!("pods -n {INSTALL} -l app.kubernetes.io/component={component}"))["items"]).to_vec()
}

/// A tenant whose task `done` a model has answered, with evidence that only the store can quote.
fn with_an_answer() -> (Tenant, MockServer, Person) {
    let (tenant, model) = (Tenant::new(), MockServer::for_pods(vec![good_answer()]));
    let trusted = merged(model.provider(), json!({"allowedDataClasses": ["Internal", "SourceCode"]}));
    let spec =
        json!({"taskTypes": ["FailureSummary"], "candidates": [{"provider": tenant.provider("model", trusted)}]});
    tenant.apply(resource("ModelRoute", "route", spec));
    until(|| tenant.get("modelroute/route"), |route| readiness(route) == "Ready");
    assert_eq!(outcomes(&tenant.ask("done", json!({"dataClasses": ["SourceCode"]}))), ["Succeeded"]);
    let admin = Person::new(None, &tenant, None);
    (tenant, model, admin)
}

fn head(admin: &Person) -> String {
    text(&admin.json("audit verify")["items"][0]["head"]).to_owned()
}

fn still_has(tenant: &Tenant, admin: &Person, head: &str, calls: i64) {
    until(|| admin.try_run(&format!("audit verify --anchor {head}"), ""), Result::is_ok).unwrap();
    assert_eq!(admin.json(&format!("usage -n {}", tenant.name))["items"][0]["calls"], calls);
    assert!(admin.run("recommendations show done").contains("expected 3, got 4"));
}

#[test]
#[ignore = "needs pods"]
fn an_upgrade_keeps_answers_the_store_a_call_in_flight_and_a_run_that_waits() {
    let (release, (tenant, model, admin)) = (Release::package(), with_an_answer());
    let sandbox = json!({"sandbox": {"repeats": 1, "nodeSelector": null, "tolerations": [{"operator": "Exists"}]}});
    let (digest, head) = (tenant.awaiting("run", sandbox), head(&admin));
    let done = tenant.get("aitask/done")["status"]["recommendation"].take();
    model.hold();
    tenant.start("calling", json!({"question": "What broke?"}));
    model.until_open(1);

    let names = || ["operator", "broker"].map(|part| pods(part).pop().unwrap()["metadata"]["name"].take());
    let before = names();
    std::thread::scope(|scope| {
        scope.spawn(|| release.install("--set operator.resources.requests.cpu=21m,broker.resources.requests.cpu=51m"));
        until(|| kubectl(&format!("logs -n {INSTALL} {}", text(&before[1]))), |log| log.contains("stopping"));
        model.release();
    });
    until(names, |now| now.iter().all(|name| !before.contains(name)));

    assert_eq!((outcomes(&tenant.ended("calling")), model.requests().len()), (vec!["Succeeded"], 2));
    assert_eq!(tenant.get("aitask/done")["status"]["recommendation"], done);
    still_has(&tenant, &admin, &head, 2);
    admin.once_trusted(&format!("approve run --digest {digest}")).unwrap();
    assert_eq!(tenant.run_in("run", "Completed")["status"]["recommendation"]["reproduction"]["passed"], 1);
}

#[test]
#[ignore = "needs pods"]
fn a_copy_of_the_store_brings_back_the_audit_log_usage_and_answers() {
    let (release, (tenant, model, admin)) = (Release::package(), with_an_answer());
    let head = head(&admin);
    let while_stopped = |script: &str| {
        release.install("--set broker.replicas=0");
        until(|| pods("broker"), Vec::is_empty);
        in_cluster(script).unwrap();
        release.install("");
    };
    while_stopped("tar -cf /tmp/store.tar -C /volumes/store . && rm -r /volumes/store/*");
    until(|| admin.try_run("usage -o json", ""), Result::is_ok).unwrap();
    assert!(admin.try_run(&format!("audit verify --anchor {head}"), "").is_err(), "the store is lost");

    while_stopped("rm -r /volumes/store/* && tar -xf /tmp/store.tar -C /volumes/store");
    still_has(&tenant, &admin, &head, 1);
    let again = tenant.ask("again", json!({"dataClasses": ["SourceCode"]}));
    assert!(again["status"]["recommendation"]["provenance"]["reusedFrom"].is_string() && model.requests().len() == 1);
}

#[test]
#[ignore = "needs pods"]
fn an_uninstall_in_the_midst_of_work_leaves_nothing_stuck_and_a_new_install_finds_the_answers() {
    let (release, (tenant, _model, admin), busy) = (Release::package(), with_an_answer(), Tenant::new());
    let provider = busy.provider("gpu", smoke_test_provider(json!({})));
    busy.route(&[&provider]);
    busy.start("t", json!({}));
    until(|| pods_of(&provider), |pods| !pods.is_empty());
    let head = head(&admin);

    release.helm("uninstall forgeyard-ai --wait --timeout 2m");
    let ours = "deployments,services,clusterroles,clusterrolebindings,validatingadmissionpolicies,priorityclasses";
    assert_eq!(kubectl(&format!("get {ours} -A -l app.kubernetes.io/name=forgeyard-ai -o name")), "");
    kubectl(&format!("delete namespace/{} aiprovider/{provider} --timeout 2m", busy.name));
    until(|| pods_of(&provider), Vec::is_empty);

    release.install("");
    still_has(&tenant, &admin, &head, 1);
    assert_eq!(outcomes(&tenant.ask("after", json!({}))), ["Succeeded"]);
}
