//! Agents on real pods: the sandbox, and the real small model.

use serde_json::{Value, json};

use crate::support::*;

const FAIL: &str = "echo 'FAIL cart_total'; echo '  cart.sh:12: expected 3, got 4'; exit 1";

fn job(tenant: &Tenant, name: &str, script: &str, end: &str) {
    let template = json!({"spec": pod("", script, json!({}), json!({}))["spec"]});
    let metadata = json!({"name": name, "labels": {"app.kubernetes.io/name": "nightly"}});
    tenant.apply(json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {"backoffLimit": 0, "template": template}}));
    until(|| tenant.get(&format!("job/{name}")), |job| condition(job, end)["status"] == "True");
}

fn in_sandbox(script: Option<&str>, repeats: usize) -> Value {
    let (image, command) = script.map(|script| ("busybox:1.37", ["sh", "-c", script])).unzip();
    let sandbox = json!({"image": image, "command": command, "repeats": repeats, "nodeSelector": null, "tolerations": [{"operator": "Exists"}]});
    merged(about("Job", "nightly"), json!({"sandbox": sandbox, "capabilities": ["CompareRuns", "RequestReproduction"]}))
}

#[test]
#[ignore = "needs pods"]
fn code_tells_flaky_from_reproduced_and_from_not_reproduced() {
    let tenant = Tenant::new();
    job(&tenant, "earlier", "true", "Complete");
    job(&tenant, "nightly", FAIL, "Failed");
    // It depends on where it runs, which here is on its pod's name: the second run passes.
    let digest = tenant
        .awaiting("flaky", in_sandbox(Some(&format!("case $HOSTNAME in sandbox-*-*-2-*) exit 0;; esac; {FAIL}")), 3));
    Person::new(None, &tenant, None).once_trusted(&format!("approve flaky --digest {digest}")).unwrap();
    let flaky = tenant.run_in("flaky", "Completed")["status"].take();
    assert_eq!(
        flaky["recommendation"]["reproduction"],
        json!({"verdict": "Flaky", "failedAlike": 2, "passed": 1, "other": 0})
    );
    assert_eq!(flaky["steps"][4]["message"], "Of the latest 1 other run, 1 passed and 0 failed.");

    tenant.admins_policy(json!({"agents": {"delegatedTools": ["RequestReproduction"]}}));
    let confined =
        "test $(id -u) = 65532 && ! test -e /var/run/secrets && grep -q 'CapEff:.0000000000000000' /proc/self/status";
    let verdict = |name, script| {
        tenant.investigate(name, in_sandbox(script, 1))["status"]["recommendation"]["reproduction"]["verdict"].take()
    };
    let offline = FAIL.replace("expected 3, got 4", "could not resolve host db");
    assert_eq!(verdict("confined", Some(confined)), "NotReproduced");
    assert_eq!(verdict("otherwise", Some(&offline)), "Inconclusive");
    assert_eq!(verdict("not-allowed", None), Value::Null);
    tenant.policy(json!({"agents": {"reproduceSubject": true}}));
    assert_eq!(verdict("copied", None), "Reproduced");
    tenant.kubectl("label job/nightly ai.forgeyard.dev/data-class=Restricted");
    assert_eq!(verdict("restricted", None), Value::Null);

    tenant.failed_job("sleep 600");
    let hanging = merged(
        in_sandbox(Some("echo waiting; exec sleep 600"), 1),
        json!({"subject": {"object": {"name": "j"}}, "sandbox": {"timeout": "6s"}}),
    );
    assert_eq!(
        tenant.investigate("hang", hanging)["status"]["recommendation"]["reproduction"]["verdict"],
        "Reproduced"
    );
    until(|| tenant.get("jobs,pods -l ai.forgeyard.dev/sandbox"), |left| items(&left["items"]).is_empty());
}

#[test]
#[ignore = "needs pods"]
fn the_real_small_model_completes_a_run_through_the_command() {
    let tenant = Tenant::new();
    job(&tenant, "nightly", FAIL, "Failed");
    tenant.route(&[&tenant.provider("gpu", smoke_test_provider(json!({})))]);
    // The second choice can only be to conclude, whatever so small a model would rather do.
    let answer = Person::new(None, &tenant, None)
        .json("investigate job/nightly --capabilities ReadRun,SearchEvidence --max-steps 5");
    let found = &answer["recommendation"];
    assert!(found["generatedBy"] == "Model" && !items(&found["hypotheses"][0]["evidence"]).is_empty(), "{answer:#}");
    assert!(
        items(&answer["steps"]).iter().all(|step| step["outcome"] == "Succeeded")
            && answer["usage"]["gpuSeconds"].as_i64() > Some(0)
    );
}
