//! Queues and the circuit breaker.

use serde_json::{Value, json};

use crate::support::*;

#[test]
#[ignore = "needs an API server"]
fn one_at_a_time_and_a_backlog_does_not_starve_another_tenant() {
    let (mut installation, model) = (Installation::start(), MockServer::hanging());
    let (busy, quiet) = (Tenant::new(), Tenant::new());
    let provider = busy.provider("model", merged(model.provider(), json!({"maxConcurrency": 1})));
    [&busy, &quiet].iter().for_each(|tenant| tenant.route(&[&provider]));
    busy.start("first", json!({}));
    model.until_open(1);
    for (tenant, name) in [(&busy, "second"), (&busy, "third"), (&quiet, "late")] {
        tenant.start(name, json!({"question": format!("{name}?")}));
        tenant.task_when(name, |task| outcomes(task) == ["Queued"]);
    }
    installation.crash_operator();
    quiet.route_with(json!([{"provider": provider, "maxQueueWait": "1s"}, {"provider": "rules"}]));
    assert_eq!(outcomes(&quiet.ask("impatient", json!({}))), ["QueueTimeout", "Succeeded"]);
    assert_eq!(model.requests().len(), 1);

    model.release();
    busy.ended("third");
    let asked = |name: &str| model.requests().iter().position(|(_, body)| String::from_utf8_lossy(body).contains(name));
    assert_eq!(["late?", "second?", "third?"].map(asked), [Some(1), Some(2), Some(3)]);
}

#[test]
#[ignore = "needs an API server"]
fn a_failing_provider_is_left_alone_and_then_tried_again() {
    let (mut installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::hanging());
    let fragile = json!({"callTimeout": "1s", "circuitBreaker": {"failures": 2, "openFor": "10s"}});
    let provider = tenant.provider("model", merged(model.provider(), fragile));
    tenant.route(&[&provider, "rules"]);
    let until_circuit = |state: &str| -> Value {
        until(|| get(&format!("aiprovider/{provider}"))["status"].take(), |status| status["health"]["circuit"] == state)
    };
    for name in ["a", "b"] {
        assert_eq!(outcomes(&tenant.ask(name, json!({}))), ["ProviderUnavailable", "Succeeded"]);
    }
    assert_eq!(until_circuit("Open")["health"]["consecutiveFailures"], 2);
    assert_eq!((outcomes(&tenant.ask("c", json!({}))), model.requests().len()), (vec!["CircuitOpen", "Succeeded"], 2));

    installation.crash_operator();
    model.release();
    until_circuit("HalfOpen");
    assert_eq!(outcomes(&tenant.ask("d", json!({}))), ["Succeeded"]);
    assert_eq!(until_circuit("Closed")["modelVersion"], "mock-1");
}
