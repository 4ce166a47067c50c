//! An endpoint's credentials and the way to it, from the manifest to the wire.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

fn nowhere(secrets: &[&str], installation: &Installation, tenant: &Tenant, model: &MockServer) {
    let prompts = model.requests().into_iter().map(|(_, body)| String::from_utf8(body.into()).unwrap());
    let records = [installation.stored(), installation.logs(), tenant.kubectl("get aitasks,events -o json")];
    for place in prompts.chain(records) {
        assert!(!secrets.iter().any(|secret| place.contains(secret)), "{place}");
    }
}

fn set_key(tenant: &Tenant, key: &str) -> Value {
    let metadata = json!({"name": tenant.name, "namespace": INSTALL});
    apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"key": key}}));
    json!({"name": tenant.name, "key": "key"})
}

fn route_to(tenant: &Tenant, model: &MockServer, endpoint: Value) {
    tenant.route(&[&tenant.provider("model", merged(model.provider(), json!({"endpoint": endpoint})))]);
}

#[test]
#[ignore = "needs an API server"]
fn a_key_rotates_with_no_restart_and_an_echo_of_it_is_masked() {
    let keys = ["plainfirstwordsofakey", "plainsecondwordsofakey"];
    let (installation, tenant) = (Installation::start(), Tenant::new());
    let model = MockServer::replying(400, json!({"error": {"message": format!("What is {}?", keys[0])}}));
    route_to(&tenant, &model, json!({"api": "Anthropic", "apiKeySecretRef": set_key(&tenant, keys[0])}));
    assert_eq!(outcomes(&tenant.ask("first", json!({}))), ["ProviderRejected"]);
    nowhere(&keys, &installation, &tenant, &model);

    set_key(&tenant, keys[1]);
    tenant.ask("second", json!({}));
    assert_eq!(model.requests().iter().map(|(headers, _)| &headers["x-api-key"]).collect::<Vec<_>>(), keys);

    tenant.log(&LOG.replace("got 4", &format!("got {}", keys[1])));
    tenant.route(&[text(&tenant.get("modelroute/route")["spec"]["candidates"][0]["provider"]), "rules"]);
    assert_eq!((outcomes(&tenant.ask("third", json!({}))), model.requests().len()), (vec!["SecretInEvidence"], 2));
}

#[test]
#[ignore = "needs an API server"]
fn a_token_file_and_workload_identity_need_no_key() {
    let files = tempfile::tempdir().unwrap();
    let (tokens, federated) = (files.path().join("tokens"), files.path().join("federated"));
    fs::create_dir(&tokens).unwrap();
    fs::write(&federated, "the-assertion").unwrap();
    let authority = MockServer::replying(200, json!({"access_token": "from-entra", "expires_in": 3600}));
    let (mut installation, tenant, model) = (Installation::start(), Tenant::new(), MockServer::saying(good_answer()));
    let variables = [
        ("AZURE_AUTHORITY_HOST", &*authority.url),
        ("AZURE_TENANT_ID", "tenant"),
        ("AZURE_CLIENT_ID", "client"),
        ("AZURE_FEDERATED_TOKEN_FILE", federated.to_str().unwrap()),
    ];
    installation.restart_broker(&format!("--token-dir {}", tokens.display()), &variables);

    route_to(&tenant, &model, json!({"api": "AzureOpenAI", "tokenFile": "gateway"}));
    for task in ["first", "second"] {
        fs::write(tokens.join("gateway"), format!("{task}-from-file")).unwrap();
        assert_eq!(outcomes(&tenant.ask(task, json!({"question": task}))), ["Succeeded"]);
    }
    route_to(&tenant, &model, json!({"api": "AzureOpenAI", "azureWorkloadIdentity": {}}));
    for task in ["third", "fourth"] {
        assert_eq!(outcomes(&tenant.ask(task, json!({"question": task}))), ["Succeeded"]);
    }
    assert_eq!(
        model.requests().iter().map(|(headers, _)| &headers["authorization"]).collect::<Vec<_>>(),
        ["Bearer first-from-file", "Bearer second-from-file", "Bearer from-entra", "Bearer from-entra"]
    );
    assert_eq!(authority.requests().len(), 1);
    nowhere(&["-from-file", "from-entra", "the-assertion"], &installation, &tenant, &model);
}

#[test]
#[ignore = "needs an API server"]
fn neither_the_api_server_nor_an_endpoint_in_the_cluster_goes_through_the_proxy() {
    let (mut installation, tenant) = (Installation::start(), Tenant::new());
    let (proxy, model) = (MockServer::replying(502, json!({})), MockServer::saying(good_answer()));
    installation.restart_broker(&format!("--proxy {}", proxy.url), &[("HTTP_PROXY", &proxy.url)]);
    route_to(&tenant, &model, json!({}));
    assert_eq!((outcomes(&tenant.ask("t", json!({}))), proxy.requests().len()), (vec!["Succeeded"], 0));
}
