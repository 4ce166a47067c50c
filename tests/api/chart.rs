//! What the chart renders, and what its roles allow.

use serde_json::json;

use crate::support::*;

#[test]
#[ignore = "needs an API server"]
fn each_account_has_only_the_rights_of_its_job() {
    let tenant = Tenant::new();
    tenant.kubectl("create rolebinding edit --clusterrole edit --user editor");
    tenant.kubectl("create rolebinding view --clusterrole view --user viewer");
    tenant.kubectl("create rolebinding admin --clusterrole admin --user owner");
    let [operator, broker] =
        ["operator", "broker"].map(|name| format!("system:serviceaccount:{INSTALL}:forgeyard-ai-{name}"));
    let borrowed = format!("system:serviceaccount:{}:forgeyard-ai", tenant.name);
    let here = tenant.name.as_str();
    for (user, action, namespace, allowed) in [
        (&*operator, "create pods", MODELS, true),
        (&operator, "create pods", here, false),
        (&operator, "create pods", INSTALL, false),
        (&operator, "get secrets", INSTALL, false),
        (&operator, "get pods --subresource log", MODELS, false),
        (&operator, "patch aiproviders", here, false),
        (&broker, "get pods --subresource log", here, false),
        (&broker, "get secrets", here, false),
        (&broker, "patch aitasks --subresource status", here, false),
        (&broker, "create serviceaccounts/forgeyard-ai --subresource token", here, true),
        (&broker, "create serviceaccounts/default --subresource token", here, false),
        (&borrowed, "get pods --subresource log", here, true),
        (&borrowed, "get pods --subresource log", "default", false),
        (&borrowed, "get secrets", here, false),
        ("editor", "create aitasks", here, true),
        ("editor", "patch aitasks --subresource status", here, false),
        ("editor", "create aiproviders", here, false),
        ("editor", "delete aipolicies", here, false),
        ("owner", "create aipolicies", here, true),
        ("owner", "create aipolicies", INSTALL, false),
        ("viewer", "get aitasks", here, false),
    ] {
        let answer = try_kubectl(&format!("auth can-i {action} -n {namespace} --as {user}"), "");
        assert_eq!(answer.is_ok(), allowed, "{user} {action} in {namespace}: {answer:?}");
    }
}

#[test]
#[ignore = "needs an API server"]
fn the_chart_renders_the_same_twice_and_refuses_unsafe_values() {
    assert_eq!(helm_template("").unwrap(), helm_template("").unwrap());
    for (values, expected) in [
        ("broker.replicas=2", "maximum"),
        ("models.priority=0", "maximum"),
        ("tenants={forgeyard-ai}", "must not be a tenant"),
        ("tenant={ci}", "'tenant' not allowed"),
        ("models.namespace=forgeyard-ai", "neither the install namespace nor a tenant"),
    ] {
        let error = helm_template(&format!("--set {values}")).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
#[ignore = "needs an API server"]
fn every_option_renders_what_the_api_server_takes() {
    let options = "--set broker.store.persistent=true,broker.store.storageClassName=fast,imagePullSecrets={pull},\
                   otlpEndpoint=http://collector:4318,operator.nodeSelector.pool=system,operator.replicas=2";
    let applied =
        try_kubectl("apply --dry-run=server --server-side --field-manager helm -f -", &helm_template(options).unwrap())
            .unwrap();
    assert!(applied.contains("persistentvolumeclaim/forgeyard-ai-store"), "{applied}");
}

#[test]
#[ignore = "needs an API server"]
fn the_models_namespace_takes_only_restricted_pods() {
    let ordinary = pod("p", "true", json!({}), json!({})).to_string();
    assert!(
        try_kubectl(&format!("create --dry-run=server -n {MODELS} -f -"), &ordinary)
            .unwrap_err()
            .contains("violates PodSecurity")
    );
}
