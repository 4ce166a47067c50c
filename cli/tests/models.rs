//! The command's model flags, and the usual variables for a proxy and a private CA.
#![expect(clippy::unwrap_used, reason = "helpers of tests")]

use std::{net::SocketAddr, sync::mpsc};

use axum::{
    Router,
    http::{HeaderMap, Uri},
};
use axum_server::{Handle, tls_rustls::RustlsConfig};
use serde_json::json;
use tokio::process::Command;

type Requests = mpsc::Receiver<(Uri, HeaderMap)>;

/// Its one reply is a good answer in every API.
async fn server(tls: Option<RustlsConfig>) -> (SocketAddr, Requests) {
    let failures = json!({"F1": {"explanation": "It got 9.", "nextStep": "Check the sum."}});
    let answer =
        json!({"evidence": ["E1"], "summary": "The total is wrong.", "failures": failures, "confidence": "Low"});
    let message = json!({"content": answer.to_string()});
    let reply = json!({
        "choices": [{"message": message}],
        "type": "message", "content": [{"type": "text", "text": answer.to_string()}],
        "message": message, "done": true,
    });
    let (tell, requests) = mpsc::channel();
    let app = Router::new().fallback(move |uri: Uri, headers: HeaderMap, _: String| async move {
        tell.send((uri, headers)).unwrap();
        reply.to_string()
    });
    let (handle, any, app) = (Handle::new(), SocketAddr::from(([127, 0, 0, 1], 0)), app.into_make_service());
    match tls {
        Some(tls) => tokio::spawn(axum_server::bind_rustls(any, tls).handle(handle.clone()).serve(app)),
        None => tokio::spawn(axum_server::bind(any).handle(handle.clone()).serve(app)),
    };
    (handle.listening().await.unwrap(), requests)
}

/// The exit status, and all that was printed.
async fn explain(flags: &str, variables: &[(&str, &str)]) -> (i32, String) {
    let log = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&log, "--- FAIL: TestTotal (0.00s)\n    cart_test.go:12: got 9\n").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_forgeyard"));
    command.env_clear().env("KEY", "s3cr3t-value").envs(variables.iter().copied());
    command.args(["ai", "explain-failure", "--model", "m"]).arg(log.path()).args(flags.split(' '));
    let output = command.output().await.unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[tokio::test]
async fn every_api_can_be_named() {
    let (address, requests) = server(None).await;
    for (flags, path, header) in [
        ("OpenAI --api-key-env KEY", "/chat/completions", "authorization"),
        ("azure-openai --api-key-env KEY", "/openai/v1/chat/completions", "api-key"),
        (
            "AzureOpenAI --token-env KEY --api-version 2024-10-21",
            "/openai/deployments/m/chat/completions?api-version=2024-10-21",
            "authorization",
        ),
        ("Anthropic --api-key-env KEY", "/v1/messages", "x-api-key"),
        ("ollama --api-key-env KEY", "/api/chat", "authorization"),
        ("llama.cpp --api-key-env KEY", "/v1/chat/completions", "authorization"),
    ] {
        let (code, printed) = explain(&format!("--url http://{address} --api {flags}"), &[]).await;
        assert!(code == 0 && printed.contains("The total is wrong."), "{flags}: {printed}");
        let (uri, headers) = requests.try_recv().unwrap();
        assert!(uri == path && headers[header].to_str().unwrap().ends_with("s3cr3t-value"), "{flags}: {uri}");
    }
    for flags in
        ["OpenAI --api-version 2024-10-21", "OpenAI --api-key-env KEY --token-env KEY", "OpenAI --token-env UNSET"]
    {
        assert_eq!(explain(&format!("--url http://{address} --api {flags}"), &[]).await.0, 2, "{flags}");
    }
}

#[tokio::test]
async fn the_proxy_is_used_except_for_this_machine_and_no_proxy() {
    let ((address, _direct), (proxy, proxied)) = (server(None).await, server(None).await);
    let proxy = format!("http://{proxy}");
    // Still loopback, but in a spelling that is not exempt.
    let mapped = format!("[::ffff:127.0.0.1]:{}", address.port());
    for (host, no_proxy, is_proxied) in
        [(&mapped, "", true), (&mapped, "::/0", false), (&address.to_string(), "", false)]
    {
        explain(&format!("--api OpenAI --url http://{host}"), &[("HTTP_PROXY", &proxy), ("NO_PROXY", no_proxy)]).await;
        assert_eq!(proxied.try_recv().is_ok(), is_proxied, "{host} with NO_PROXY={no_proxy}");
    }
}

#[tokio::test]
async fn ssl_cert_file_vouches_for_a_private_server() {
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let (made, ca) = (
        rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap(),
        tempfile::NamedTempFile::new().unwrap(),
    );
    std::fs::write(&ca, made.cert.pem()).unwrap();
    let tls = RustlsConfig::from_pem(made.cert.pem().into(), made.signing_key.serialize_pem().into()).await.unwrap();
    let (address, _requests) = server(Some(tls)).await;
    let flags = format!("--api OpenAI --url https://{address}");
    let (code, printed) = explain(&flags, &[]).await;
    assert!(code == 1 && printed.contains("certificate"), "{printed}");
    assert_eq!(explain(&flags, &[("SSL_CERT_FILE", ca.path().to_str().unwrap())]).await.0, 0);
}

#[tokio::test]
async fn https_proxy_also_serves_for_a_cluster() {
    let ((cluster, _direct), (proxy, proxied)) = (server(None).await, server(None).await);
    let config = json!({
        "clusters": [{"name": "c", "cluster": {"server": format!("https://{cluster}")}}],
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "current-context": "c",
    });
    let kubeconfig = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&kubeconfig, config.to_string()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_forgeyard"));
    command.env_clear().env("KUBECONFIG", kubeconfig.path()).env("HTTPS_PROXY", format!("http://{proxy}"));
    let output = command.args(["ai", "recommendations", "show", "t"]).output().await.unwrap();
    assert_eq!(proxied.try_recv().map(|(uri, _)| uri.to_string()), Ok(cluster.to_string()), "{output:?}");
}
