//! What the tools give, and the rules that their output meets.

use serde_json::{Value, json};

use crate::support::*;

fn read(first: usize, last: usize) -> Value {
    json!({"tool": "ReadLogs", "source": "configmap/log/build.log", "firstLine": first, "lastLine": last})
}

fn long_log(early: &str) -> String {
    format!("{0}{early}\n{0}{LOG}", "nothing to see here\n".repeat(900))
}

#[test]
#[ignore = "needs an API server"]
fn what_a_tool_reads_is_masked_and_citable_and_a_draft_is_handed_over() {
    let patch = json!({"tool": "DraftPatch", "source": "configmap/src/cart.sh", "search": "+ 1", "replace": "+ 0"});
    let (installation, tenant, model) =
        (Installation::start(), Tenant::new(), MockServer::taking(json!([patch, read(901, 901)])));
    let secret = format!("ghp_{}", "x7Qz".repeat(9));
    tenant.log(&long_log(&format!("using {secret}")));
    let source = "total() {\n  echo $(( $1 + 1 ))\n}\n";
    tenant.apply(
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "src"}, "data": {"cart.sh": source}}),
    );
    tenant.route(&[&tenant.provider("model", model.provider())]);
    let evidence = json!([task_spec()["evidence"][0], {"configMap": {"name": "src", "key": "cart.sh"}}]);
    let run = tenant.investigate("r", json!({"evidence": evidence, "capabilities": ["ReadLogs", "DraftPatch"]}));
    let (status, found) = (&run["status"], &run["status"]["recommendation"]);
    assert_eq!(
        (&status["phase"], &status["plan"][0], &found["generatedBy"]),
        (&json!("Completed"), &json!("Read the log."), &json!("Model"))
    );
    let cited = &found["evidence"][found["hypotheses"][0]["evidence"][0].as_u64().unwrap() as usize];
    assert_eq!((&cited["firstLine"], text(&cited["excerpt"])), (&json!(901), "using [REDACTED:github-token]"));
    assert!(!installation.stored().contains(&secret));

    let admin = installation.admin(&tenant);
    assert!(admin.run("recommendations show r").contains("Hypothesis 1: The total may be rounded twice."));
    let applied: Value =
        serde_json::from_str(&admin.once_trusted("recommendations apply aiagentrun/r -o json").unwrap()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cart.sh"), source).unwrap();
    crate::support::run(
        std::process::Command::new("git").arg("apply").current_dir(&folder),
        text(&applied["actions"][0]["diff"]),
    )
    .unwrap();
    assert_eq!(std::fs::read_to_string(folder.path().join("cart.sh")).unwrap(), source.replace("+ 1", "+ 0"));
}

#[test]
#[ignore = "needs an API server"]
fn a_tools_output_is_classed_before_a_model_sees_it() {
    let (installation, tenant, model) =
        (Installation::start(), Tenant::new(), MockServer::taking(json!([read(901, 901)])));
    tenant.log(&long_log("patient record 88123456"));
    tenant.admins_policy(json!({"classification": {"rules": [{"pattern": "patient", "dataClass": "PersonalData"}]}}));
    tenant.route(&[&tenant.provider("model", model.provider()), "rules"]);
    let run = tenant.investigate("r", json!({}));
    assert_eq!(run["status"]["steps"][3]["attempts"][0]["outcome"], "DataClassNotAllowed");
    assert!(model.requests().iter().all(|(_, body)| !String::from_utf8_lossy(body).contains("88123456")));
    assert_eq!((&run["status"]["recommendation"]["withheld"], model.requests().len()), (&json!(true), 2));
    let admin = installation.admin(&tenant);
    assert!(admin.run("recommendations show r").contains("expected 3, got 4"));
    until(
        || admin.records(&tenant.name, "Denial"),
        |denials| denials.iter().any(|it| it["task"]["kind"] == "AiAgentRun"),
    );
    admin.try_run("purge --secret-file -", "88123456").unwrap();
    assert!(tenant.get("aiagentrun/r").is_null() && !installation.stored().contains("88123456"));
}

#[test]
#[ignore = "needs an API server"]
fn revoking_a_role_binding_denies_the_next_read() {
    let (installation, tenant, model) =
        (Installation::start(), Tenant::new(), MockServer::taking(json!([read(1, 2), read(3, 4)])));
    tenant.route(&[&tenant.provider("model", model.provider())]);
    model.hold_from(3);
    tenant.apply(run_of("r", json!({})));
    until(|| model.requests().len(), |count| *count == 3);
    tenant.kubectl("delete rolebinding forgeyard-ai-evidence");
    let account = format!("system:serviceaccount:{}:forgeyard-ai", tenant.name);
    until(|| try_kubectl(&format!("auth can-i get configmaps -n {} --as {account}", tenant.name), ""), Result::is_err)
        .unwrap_err();
    model.release();
    assert_eq!(tool_steps(&tenant.run_in("r", "Completed")), ["ReadLogs Succeeded", "ReadLogs Forbidden"]);
    assert_eq!(installation.admin(&tenant).records(&tenant.name, "Denial")[0]["tool"], "ReadLogs");
}

#[test]
#[ignore = "needs an API server"]
fn an_author_needs_the_rights_that_the_tools_would_use() {
    let tenant = Tenant::new();
    tenant.kubectl("create role r --verb create,get --resource aiagentruns,jobs,pods,pods/log");
    tenant.kubectl("create rolebinding r --role r --user author");
    let refusal =
        |changes| Person::new(None, &tenant, Some("author")).create(&run_of("r", changes)).err().unwrap_or_default();
    assert!(refusal(json!({})).contains("may not get the ConfigMap log"));
    assert!(refusal(about("Job", "j")).contains("may not list them"));
    assert_eq!(refusal(merged(about("Job", "j"), json!({"capabilities": ["ReadLogs"]}))), "");
}

#[test]
#[ignore = "needs an API server"]
fn hypotheses_come_from_rules_or_a_model_and_are_never_certain() {
    let answer = merged(conclusion(), json!({"tool": null}));
    let (_installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(answer));
    let ask = |name| tenant.ask(name, json!({"type": "RootCauseHypothesis"}))["status"]["recommendation"].take();
    let by_rules = ask("rules");
    tenant.route(&[&tenant.provider("model", model.provider())]);
    for (found, expected) in [(by_rules, "Run cart_total on its own"), (ask("model"), "Round it once.")] {
        let first = &found["hypotheses"][0];
        assert!(
            text(&first["nextExperiment"]).starts_with(expected)
                && first["evidence"] == json!([0])
                && found["confidence"] == "Medium",
            "{found:#}"
        );
    }
}

#[test]
#[ignore = "needs an API server"]
fn logs_are_not_read_again_once_a_masked_secret_has_changed() {
    let (installation, tenant, model) =
        (Installation::start(), Tenant::new(), MockServer::taking(json!([read(1, 2)])).held());
    installation.admin(&tenant).run("enable --mask-secrets");
    tenant.route(&[&tenant.provider("model", model.provider())]);
    tenant.kubectl("create secret generic db --from-literal word=plumorchard");
    until(|| tenant.get("serviceaccount/default"), Value::is_object);
    tenant.apply(pod(
        "p",
        "false",
        json!({"envFrom": [{"secretRef": {"name": "db"}}]}),
        json!({"nodeSelector": {"pool": "nowhere"}}),
    ));
    tenant.kubectl(&format!(
        "patch pod/p --subresource status -p {}",
        json!({"status": {"phase": "Failed", "reason": "Evicted"}})
    ));
    tenant.apply(run_of("r", json!({"subject": about("Pod", "p")["subject"]})));
    model.until_open(1);
    tenant.kubectl("delete secret db");
    model.release();
    assert_eq!(tool_steps(&tenant.run_in("r", "Completed")), ["ReadLogs EvidenceUnavailable"]);
}
