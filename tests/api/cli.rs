//! The `forgeyard` command against a cluster.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::*;

fn forgeyard(tenant: &Tenant, words: &str) -> Command {
    let mut command = command(binary("forgeyard"));
    command.args(["ai", "-n", &tenant.name]).args(words.split_whitespace());
    command
}

fn failure(tenant: &Tenant, words: &str) -> (Option<i32>, String) {
    let output = forgeyard(tenant, words).output().unwrap();
    assert!(output.stdout.is_empty());
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
#[ignore = "needs an API server"]
fn a_recommendation_prints_in_every_format() {
    let (_installation, tenant) = (Installation::start(), Tenant::new());
    let written = tenant.ask("t", json!({}))["status"]["recommendation"].take();
    let show =
        |format: &str| run(&mut forgeyard(&tenant, &format!("recommendations show aitask/t -o {format}")), "").unwrap();
    assert_eq!(serde_json::from_str::<Value>(&show("json")).unwrap()["recommendation"], written);
    assert_eq!(serde_yaml::from_str::<Value>(&show("yaml")).unwrap()["recommendation"], written);
    assert!(show("ron").contains("generatedBy: Rules"));
    assert!(show("markdown").contains("```text"));
    let page = show("text");
    assert!(
        page.contains("Rules output, no model") && page.contains("2 │ FAIL cart_total") && !page.contains('\x1b'),
        "{page}"
    );
}

#[test]
#[ignore = "needs an API server"]
fn the_exit_status_tells_a_failed_task_from_bad_usage() {
    let (_installation, tenant) = (Installation::start(), Tenant::new());
    for (words, code, expected) in [
        ("explain-failure job.batch/absent", 1, "(SubjectNotFound). There is no Job absent"),
        ("explain-failure job/Not_A_Name", 2, "is invalid"),
        ("explain-failure job/a --timeout soon", 2, "expected a duration"),
        ("recommendations show absent", 2, "not found"),
        ("recommendations show t --context absent", 2, "absent"),
    ] {
        let (status, stderr) = failure(&tenant, words);
        assert!(status == Some(code) && stderr.contains(expected), "{words}: {status:?} {stderr}");
    }
}

#[test]
#[ignore = "needs an API server"]
fn an_interrupt_cancels_the_task() {
    let (_installation, tenant) = (Installation::start(), Tenant::new());
    until(|| tenant.get("serviceaccount/default"), Value::is_object);
    tenant.apply(pod("waiting", "true", json!({}), json!({"nodeSelector": {"pool": "nowhere"}})));
    let child = forgeyard(&tenant, "explain-failure pod/waiting").stderr(Stdio::piped()).spawn().unwrap();
    until(|| tenant.get("aitasks"), |tasks| verdict(&tasks["items"][0]).0 == "WaitingForSubject");
    run(Command::new("kill").args(["-INT", &child.id().to_string()]), "").unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    assert!(items(&tenant.get("aitasks")["items"]).is_empty());
}
