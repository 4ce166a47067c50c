//! A server that gives scripted replies, and the replies of each API.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
    response::AppendHeaders,
};
use forgeyard_domain::model::{ModelApi::*, Reply};

use super::*;

pub(crate) const APIS: [ModelApi; 5] = [OpenAI, AzureOpenAI, Anthropic, Ollama, LlamaCpp];
pub(crate) const ANSWER: &str = r#"{"cause":"Test","summary":"One too many."}"#;

#[derive(Clone)]
pub(crate) struct Scripted {
    status: u16,
    headers: Vec<(&'static str, String)>,
    pub(crate) body: Value,
}

pub(crate) fn reply(status: u16, body: Value) -> Scripted {
    Scripted { status, headers: Vec::new(), body }
}

impl Scripted {
    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    pub(crate) fn with(mut self, field: &str, value: Value) -> Self {
        self.body[field] = value;
        self
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Done,
    CutOff,
}

/// Of 20 tokens in and 3 out.
pub(crate) fn answer(api: ModelApi, text: &str, ending: Ending) -> Scripted {
    let word = |words: [&'static str; 2]| words[ending as usize];
    let body = match api {
        OpenAI | AzureOpenAI | LlamaCpp => json!({
            "choices": [{"message": {"content": text, "refusal": null, "reasoning": "Hm."}, "finish_reason": word(["stop", "length"])}],
            "usage": {"prompt_tokens": 20, "completion_tokens": 3, "total_tokens": 23},
        }),
        Anthropic => json!({
            "type": "message",
            "content": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}, {"type": "text", "text": text}],
            "stop_reason": word(["end_turn", "max_tokens"]),
            "usage": {"input_tokens": 5, "cache_creation_input_tokens": 7, "cache_read_input_tokens": 8, "output_tokens": 3},
        }),
        Ollama => json!({
            "message": {"role": "assistant", "content": text, "thinking": "Hm."},
            "done": true,
            "done_reason": word(["stop", "length"]),
            "prompt_eval_count": 20,
            "eval_count": 3,
        }),
    };
    reply(200, body).with("model", json!("smoke-2026"))
}

pub(crate) fn error(api: ModelApi, status: u16, message: &str) -> Scripted {
    let body = match api {
        OpenAI | AzureOpenAI | LlamaCpp => json!({"error": {"message": message, "code": null}}),
        Anthropic => json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}}),
        Ollama => json!({"error": message}),
    };
    reply(status, body)
}

pub(crate) fn overflow(api: ModelApi) -> Scripted {
    match api {
        OpenAI | AzureOpenAI => reply(400, json!({"error": {"code": "context_length_exceeded"}})),
        LlamaCpp => reply(400, json!({"error": {"code": 400, "type": "exceed_context_size_error"}})),
        Anthropic => error(api, 400, "prompt is too long: 200251 tokens > 200000 maximum"),
        Ollama => error(api, 400, "the input length exceeds the context length"),
    }
}

type Requests = Vec<(Uri, HeaderMap, Value)>;

pub(crate) struct Mock {
    pub(crate) url: String,
    requests: Arc<Mutex<Requests>>,
}

impl Mock {
    /// The last reply repeats.
    pub(crate) async fn start(script: impl Into<Vec<Scripted>>) -> Self {
        let (script, requests) = (script.into(), Arc::<Mutex<Requests>>::default());
        let seen = requests.clone();
        let server = Router::new().fallback(move |uri, headers, request: String| async move {
            let mut seen = seen.lock().unwrap();
            let Scripted { status, headers: ours, body } = script[seen.len().min(script.len() - 1)].clone();
            seen.push((uri, headers, serde_json::from_str(&request).unwrap_or_default()));
            let body = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
            (StatusCode::from_u16(status).unwrap(), AppendHeaders(ours), body)
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, server).into_future());
        Self { url, requests }
    }

    pub(crate) fn adapter(&self, api: ModelApi) -> Adapter<Key> {
        adapter(api, &self.url)
    }

    pub(crate) fn requests(&self) -> Requests {
        self.requests.lock().unwrap().clone()
    }
}

/// The outcome of one call, and how many requests it took. Each must have been authorized.
pub(crate) async fn call(api: ModelApi, script: impl Into<Vec<Scripted>>) -> (Result<Reply, Problem>, usize) {
    let mock = Mock::start(script).await;
    let adapter = mock.adapter(api);
    let outcome = adapter.complete(&prompt()).await;
    assert_eq!(adapter.authorize.asked.into_inner(), mock.requests().len());
    (outcome, mock.requests().len())
}
