//! Evidence that a task lists.

use serde_json::{Value, json};

use crate::support::*;

fn entry(key: &str, changes: Value) -> Value {
    merged(json!({"configMap": {"name": "reports", "key": key}}), changes)
}

fn with_reports() -> Tenant {
    let tenant = Tenant::new();
    let junit =
        r#"<testsuite><testcase name="adds"/><testcase name="total"><failure message="got 4"/></testcase></testsuite>"#;
    // "error: boom", gzipped.
    let gzipped = "H4sIAAAAAAAAA0stKsovslJIys/P5QIAw/d8CgwAAAA=";
    tenant.apply(json!({
        "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "reports"},
        "data": {"junit.xml": junit, "cut.xml": &junit[..34], "page": "<html>Sign in</html>"},
        "binaryData": {"log.gz": gzipped},
    }));
    tenant
}

#[test]
#[ignore = "needs an API server"]
fn reports_and_compressed_logs_are_read_and_what_is_optional_may_be_unreadable() {
    let (_installation, tenant) = (Installation::start(), with_reports());
    let evidence = [
        entry("junit.xml", json!({"format": "JUnit"})),
        entry("log.gz", json!({})),
        entry("page", json!({"optional": true})),
    ];
    let status = tenant.ask("t", json!({"evidence": evidence}))["status"].take();
    let recommendation = &status["recommendation"];
    assert_eq!((&recommendation["tests"]["cases"], &recommendation["tests"]["failed"]), (&json!(2), &json!(1)));
    assert_eq!(recommendation["failures"][0]["test"], "total");
    assert_eq!(recommendation["failures"][1]["explanation"], "error: boom");
    assert!(text(&status["context"]["missing"][0]["reason"]).contains("web page"), "{status}");
}

#[test]
#[ignore = "needs an API server"]
fn unreadable_evidence_fails_the_task_and_is_never_taken_for_a_pass() {
    let (_installation, tenant) = (Installation::start(), with_reports());
    for (name, evidence, why) in [
        ("cut", entry("cut.xml", json!({})), "cut off"),
        ("page", entry("page", json!({})), "is a web page"),
        ("log", entry("log.gz", json!({"format": "JUnit"})), "is not a JUnit report"),
    ] {
        let task = tenant.ask(name, json!({"evidence": [evidence]}));
        assert!(verdict(&task).0 == "EvidenceUnavailable" && verdict(&task).1.contains(why), "{task}");
    }
}
