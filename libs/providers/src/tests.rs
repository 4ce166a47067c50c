use std::sync::{Arc, Mutex};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
};
use forgeyard_domain::model::Tokens;
use serde_json::{Value, json};

use super::*;

const KEY: &str = "key-0123456789";

struct Key;

impl Authorize for Key {
    async fn authorize(&self, _: &[u8]) -> Result<Option<String>, Problem> {
        Ok(Some(KEY.to_owned()))
    }
}

fn adapter(api: ModelApi, base_url: String) -> Adapter<Key> {
    Adapter {
        http: http_client().build().unwrap(),
        api,
        base_url,
        model: "m".into(),
        max_output_tokens: 99,
        sampling: Sampling { temperature: Some("0.2".into()), ..Sampling::default() },
        authorize: Key,
    }
}

fn prompt() -> Prompt {
    let schema = json!({"type": "object", "properties": {"a": {"type": "string", "maxLength": 9}}});
    Prompt { instructions: "do", input: "data".into(), schema }
}

type Requests = Vec<(Uri, HeaderMap, Value)>;

async fn call(api: ModelApi, base: &str, status: u16, body: impl ToString) -> (Result<Reply, Problem>, Requests) {
    let requests = Arc::new(Mutex::new(Requests::new()));
    let (seen, body) = (requests.clone(), body.to_string());
    let server = Router::new().fallback(move |uri, headers, request: String| async move {
        seen.lock().unwrap().push((uri, headers, serde_json::from_str(&request).unwrap_or_default()));
        (StatusCode::from_u16(status).unwrap(), [("location", "/elsewhere")], body)
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let adapter = adapter(api, format!("http://{}{base}", listener.local_addr().unwrap()));
    tokio::spawn(axum::serve(listener, server).into_future());
    let result = adapter.complete(&prompt()).await;
    (result, requests.lock().unwrap().clone())
}

fn completion(message: Value, finish_reason: &str) -> Value {
    json!({
        "model": "m-2026",
        "choices": [{"message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 7, "completion_tokens": 3},
    })
}

#[tokio::test]
async fn openai_gets_a_strict_schema() {
    let (reply, requests) =
        call(ModelApi::OpenAI, "/v1beta/openai/", 200, completion(json!({"content": "{}"}), "stop")).await;
    let reply = reply.unwrap();
    assert_eq!((reply.text.unwrap(), reply.model_version.unwrap()), ("{}".into(), "m-2026".into()));
    assert_eq!(reply.tokens, Some(Tokens { input: 7, output: 3 }));
    let (uri, headers, body) = &requests[0];
    assert_eq!(uri.path(), "/v1beta/openai/chat/completions");
    assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(body["response_format"]["json_schema"]["schema"]["properties"]["a"]["maxLength"], 9);
    assert_eq!(
        [&body["max_completion_tokens"], &body["temperature"], &body["top_p"]],
        [&json!(99), &json!(0.2), &Value::Null]
    );
}

#[test]
fn a_fine_tuned_model_gets_no_bounds() {
    let adapter = Adapter { model: "ft:gpt-4.1-mini:acme::7p4".into(), ..adapter(ModelApi::OpenAI, String::new()) };
    let body = chat::request(&adapter, &prompt());
    assert_eq!(body["response_format"]["json_schema"]["schema"]["properties"]["a"], json!({"type": "string"}));
}

#[tokio::test]
async fn llama_cpp_keeps_the_bounds_and_takes_any_form_of_its_url() {
    for base in ["", "/", "/v1", "/v1/chat/completions"] {
        let (uri, _, body) = &call(ModelApi::LlamaCpp, base, 200, "").await.1[0];
        assert_eq!(uri.path(), "/v1/chat/completions");
        assert_eq!(body["response_format"]["json_schema"]["schema"]["properties"]["a"]["maxLength"], 9);
        assert_eq!(body["max_tokens"], 99);
    }
}

#[tokio::test]
async fn a_200_that_is_no_answer_is_still_paid_for() {
    for (body, reason, counted) in [
        (completion(json!({"content": "{\"a"}), "length"), Reason::InvalidAnswer, true),
        (completion(json!({"content": null, "refusal": "No."}), "stop"), Reason::ModelRefused, true),
        (completion(json!({"content": ""}), "content_filter"), Reason::ModelRefused, true),
        (json!("<html>"), Reason::InvalidAnswer, false),
        (completion(json!({"content": "x".repeat(MAX_REPLY_BYTES)}), "stop"), Reason::InvalidAnswer, false),
    ] {
        let reply = call(ModelApi::OpenAI, "", 200, body).await.0.unwrap();
        assert_eq!((reply.text.unwrap_err().reason, reply.tokens.is_some()), (reason, counted));
    }
}

#[tokio::test]
async fn a_gateways_timeout_may_have_been_paid_for() {
    let reply = call(ModelApi::OpenAI, "", 504, "").await.0.unwrap();
    assert_eq!((reply.text.unwrap_err().reason, reply.tokens), (Reason::ProviderUnavailable, None));
}

#[tokio::test]
async fn errors_are_told_apart_and_neither_retried_nor_followed() {
    for (status, error, reason) in [
        (400, json!({"code": "context_length_exceeded"}), Reason::ContextTooSmall),
        (400, json!({"code": 400, "type": "exceed_context_size_error"}), Reason::ContextTooSmall),
        (400, json!({"message": format!("bad header {KEY}")}), Reason::ProviderRejected),
        (401, json!({"message": "Incorrect API key: key-01234***"}), Reason::ProviderRejected),
        (429, json!({"code": "rate_limit_exceeded"}), Reason::RateLimited),
        (429, json!({"type": "insufficient_quota"}), Reason::ProviderRejected),
        (503, json!("Loading model"), Reason::ProviderUnavailable),
        (307, json!({}), Reason::ProviderRejected),
    ] {
        let (result, requests) = call(ModelApi::OpenAI, "", status, json!({"error": error})).await;
        let problem = result.unwrap_err();
        assert_eq!((problem.reason, requests.len()), (reason, 1), "{problem}");
        assert!(!problem.message.contains("key-01234"), "{problem}");
    }
}
