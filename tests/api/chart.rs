//! What the chart renders, and what its roles allow.

use serde::Deserialize;
use serde_json::{Value, json};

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
    let reader = format!("{borrowed}-security-reader");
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
        ("viewer", "get aidecisions", here, false),
        (&operator, "create aidecisions", here, false),
        (&broker, "create aidecisions", here, false),
        (&reader, "get aitasks", here, false),
        (&reader, "get pods --subresource log", here, false),
        ("editor", "patch aidecisions --subresource status", here, false),
        ("owner", "create serviceaccounts/forgeyard-ai-auditor --subresource token", INSTALL, false),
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
        ("proxy.url=http://user:password@proxy.test", "does not match"),
        ("broker.tokenVolume.projected.sources[0].serviceAccountToken.path=t", "audience"),
        (
            "broker.tokenVolume.projected.sources[0].serviceAccountToken.audience=https://kubernetes.default.svc",
            "audience",
        ),
        ("broker.tokenVolume.persistentVolumeClaim.claimName=forgeyard-ai-store", "not allowed"),
        ("maskSecretsIn={other}", "not in tenants"),
        ("broker.store.persistent=true,broker.store.s3.bucket=audit", "only one of"),
        ("privateCa.pem=x,privateCa.existingConfigMap=y", "only one of"),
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
fn the_broker_is_told_where_its_store_is_and_whether_it_lasts() {
    let broker = |values: &str| helm_template(&format!("--show-only templates/broker.yaml {values}")).unwrap();
    let s3 = broker(
        "--set broker.store.s3.bucket=audit,broker.store.s3.region=eu-west-1,broker.store.s3.credentialsSecret=aws",
    );
    try_kubectl("apply --dry-run=server --server-side --field-manager helm -f -", &s3).unwrap();
    assert!(["--s3-bucket=audit", "--s3-region=eu-west-1", "envFrom"].iter().all(|words| s3.contains(words)));
    let all = [broker(""), broker("--set broker.store.persistent=true"), s3];
    assert_eq!(all.map(|rendered| rendered.contains("--store-is-temporary")), [true, false, false]);
}

#[test]
#[ignore = "needs an API server"]
fn the_proxy_the_ca_the_mirror_and_the_identity_reach_the_pods() {
    let rendered = helm_template("--values tests/api/enterprise-values.yaml").unwrap();
    try_kubectl("apply --dry-run=server --server-side --field-manager helm -f -", &rendered).unwrap();
    let objects: Vec<_> =
        serde_yaml::Deserializer::from_str(&rendered).map(|document| Value::deserialize(document).unwrap()).collect();
    let all = |kind, name: &str| -> Vec<_> {
        let name = format!("forgeyard-ai-{name}");
        objects.iter().filter(|object| object["kind"] == kind && object["metadata"]["name"] == name).collect()
    };
    let [broker, operator] = ["broker", "operator"].map(|name| &all("Deployment", name)[0]["spec"]["template"]);
    for (pod, own) in [
        (broker, ["--ca-file=/etc/private-ca/ca.crt", "--token-dir=/var/run/model-tokens"]),
        (operator, ["--ca-config-map=forgeyard-ai-private-ca", "--image-registry=mirror.test/ai"]),
    ] {
        let container = &pod["spec"]["containers"][0];
        assert!(text(&container["image"]).starts_with("mirror.test/ai/forgeyard-ai:"));
        let shared =
            ["--proxy=http://proxy.test:3128", "--no-proxy=localhost,127.0.0.0/8,.svc,.cluster.local,.corp.test"];
        for flag in shared.iter().chain(&own) {
            assert!(items(&container["args"]).contains(&json!(flag)), "{flag}");
        }
    }
    let variables = items(&broker["spec"]["containers"][0]["env"]).iter().map(|variable| text(&variable["name"]));
    assert!(variables.eq(["OTEL_EXPORTER_OTLP_ENDPOINT", "FORGEYARD_PROXY_USERNAME", "FORGEYARD_PROXY_PASSWORD"]));
    assert!(!operator.to_string().contains("proxy-login"));
    assert_eq!(broker["metadata"]["labels"]["azure.workload.identity/use"], "true");
    assert_eq!(broker["metadata"]["labels"]["app.kubernetes.io/component"], "broker");
    assert!(
        all("ServiceAccount", "broker")[0]["metadata"]["annotations"]["azure.workload.identity/client-id"].is_string()
    );
    assert!(all("ConfigMap", "private-ca").iter().map(|map| &map["metadata"]["namespace"]).eq([INSTALL, MODELS]));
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
