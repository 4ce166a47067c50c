//! What only real pods show: the API server's way to the broker, mounted Secrets, and reuse with no pod.

use serde_json::json;

use crate::support::*;

#[test]
#[ignore = "needs pods"]
fn a_mounted_secret_is_masked_once_the_tenant_grants_the_read() {
    let tenant = Tenant::new();
    tenant.kubectl("create secret generic db --from-literal word=plumorchard --from-literal port=5432");
    let script = "echo \"ERROR: 5432 refused $word, or $(printf %s $word | base64)\"; exit 1";
    tenant.apply(pod("p", script, json!({"envFrom": [{"secretRef": {"name": "db"}}]}), json!({})));
    let excerpt =
        |name| tenant.ask(name, about("Pod", "p"))["status"]["recommendation"]["evidence"][0]["excerpt"].take();
    assert!(text(&excerpt("before")).contains("plumorchard"));
    Person::new(None, &tenant, None).run("enable --mask-secrets");
    assert_eq!(excerpt("after"), "ERROR: 5432 refused [REDACTED:known-secret], or [REDACTED:known-secret]");

    tenant.log("ERROR: guessing pearorchard plumorchard\n");
    let guessing = tenant.ask("guess", json!({"subject": about("Pod", "p")["subject"]}));
    assert!(guessing.to_string().contains("guessing pearorchard plumorchard"), "masking would confirm the guess");
}

#[test]
#[ignore = "needs pods"]
fn a_user_reaches_the_broker_through_the_api_server() {
    let tenant = Tenant::new();
    tenant.kubectl("create rolebinding dev --clusterrole edit --user dev");
    let dev = Person::new(None, &tenant, Some("dev"));
    let log = "compiling a crate\n".repeat(500_000) + LOG;
    let answer: serde_json::Value =
        serde_json::from_str(&dev.try_run("explain-failure - --upload --data-class Restricted -o json", &log).unwrap())
            .unwrap();
    assert_eq!(answer["recommendation"]["failures"][0]["test"], "cart_total");
    dev.run(&format!("recommendations accept {}", text(&answer["task"])));
    assert_eq!(dev.json("audit verify")["items"][0]["records"], 2);
    dev.is_refused("audit list -A", "forgeyard-ai-audit");
}

#[test]
#[ignore = "needs pods"]
fn gpu_time_is_in_the_ledger_and_a_reused_answer_starts_no_pod() {
    let tenant = Tenant::new();
    let provider = tenant.provider("gpu", smoke_test_provider(json!({"isolation": "PerTask"})));
    tenant.route(&[&provider]);
    tenant.admins_policy(json!({"spend": {"perDay": {"maxCost": "1"}}}));
    let paid = tenant.ask("paid", json!({}))["status"]["usage"].take();
    let reused = tenant.ask("reused", json!({}));
    assert_eq!((outcomes(&reused), reused["status"]["attempts"][0].get("pod")), (vec!["Succeeded"], None));
    let usage = Person::new(None, &tenant, None).json(&format!("usage -n {}", tenant.name))["items"][0].take();
    assert!(
        paid["gpuSeconds"].as_i64() > Some(0)
            && usage["gpuSeconds"] == paid["gpuSeconds"]
            && usage["cost"] == paid["cost"]
    );

    // Under another policy the stored answer does not count, so a pod is needed after all.
    tenant.admins_policy(json!({"spend": {"perDay": {"maxCost": "2"}}}));
    let again = tenant.ask("again", json!({}));
    assert!(outcomes(&again) == ["Succeeded"] && again["status"]["attempts"][0]["pod"].is_string(), "{again:#}");
}
