//! The chat completions wire format, in OpenAI's and llama.cpp's dialects.

use forgeyard_domain::{
    model::{ModelApi, Prompt, Reply, Tokens},
    reason::{Problem, Reason},
    text::one_line,
};
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Adapter, lost};

pub(crate) fn url<A>(adapter: &Adapter<A>) -> String {
    let base = adapter.base_url.trim_end_matches('/').trim_end_matches("/chat/completions");
    match adapter.api {
        // Not every compatible server's base ends in /v1.
        ModelApi::OpenAI => format!("{base}/chat/completions"),
        ModelApi::LlamaCpp => format!("{}/v1/chat/completions", base.trim_end_matches("/v1")),
    }
}

pub(crate) fn request<A>(adapter: &Adapter<A>, prompt: &Prompt) -> Value {
    let mut schema = prompt.schema.clone();
    if adapter.model.starts_with("ft:") {
        drop_bounds(&mut schema);
    }
    let limit = match adapter.api {
        ModelApi::OpenAI => "max_completion_tokens",
        ModelApi::LlamaCpp => "max_tokens",
    };
    let mut body = json!({
        "model": adapter.model,
        "messages": [{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.input}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": schema}},
        limit: adapter.max_output_tokens,
    });
    let decimal = |text: &Option<String>| Some(json!(text.as_ref()?.parse::<f64>().ok()?));
    let sampling = &adapter.sampling;
    let settings = [
        ("temperature", decimal(&sampling.temperature)),
        ("top_p", decimal(&sampling.top_p)),
        ("seed", sampling.seed.map(Value::from)),
    ];
    for (name, value) in settings {
        if let Some(value) = value {
            body[name] = value;
        }
    }
    body
}

/// Bounds stop a small model from rambling, but OpenAI's fine-tuned models refuse them. The answer is cut to fit anyway.
fn drop_bounds(schema: &mut Value) {
    if let Some(object) = schema.as_object_mut() {
        object.retain(|key, _| !matches!(key.as_str(), "minLength" | "maxLength" | "minItems" | "maxItems"));
        object.values_mut().for_each(drop_bounds);
    }
}

#[derive(Deserialize)]
struct Completion {
    model: Option<String>,
    choices: Vec<Choice>,
    usage: Option<Counted>,
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<String>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
struct Counted {
    prompt_tokens: Option<u32>,
    completion_tokens: Option<u32>,
}

pub(crate) fn reply(body: &[u8]) -> Reply {
    let Ok(completion) = serde_json::from_slice::<Completion>(body) else {
        return lost(
            Reason::InvalidAnswer
                .because("The server's reply is not a chat completion. Check the provider's url and api."),
        );
    };
    let text = match completion.choices.into_iter().next() {
        None => Err(Reason::InvalidAnswer.because("The server's reply holds no answer.")),
        Some(Choice { message, finish_reason }) => match finish_reason.as_deref() {
            Some("content_filter") => {
                Err(Reason::ModelRefused.because("The provider's content filter stopped the answer."))
            }
            _ if message.refusal.is_some_and(|refusal| !refusal.is_empty()) => {
                Err(Reason::ModelRefused.because("The model declined to answer."))
            }
            Some("length") => {
                Err(Reason::InvalidAnswer.because("The answer was cut off. Raise the provider's maxOutputTokens."))
            }
            _ => Ok(message.content.unwrap_or_default()),
        },
    };
    let tokens =
        |usage: Counted| Some(Tokens { input: usage.prompt_tokens?.into(), output: usage.completion_tokens?.into() });
    Reply {
        text,
        tokens: completion.usage.and_then(tokens),
        model_version: completion.model.map(|model| one_line(&model, 200)),
    }
}

pub(crate) fn failure(status: StatusCode, body: &[u8], bearer: Option<&str>) -> Problem {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let error = body.get("error").unwrap_or(&body);
    let said = error.as_str().or(error["message"].as_str()).unwrap_or_default();
    let is = |name: &str| error["code"] == name || error["type"] == name;
    let reason = match status.as_u16() {
        _ if is("context_length_exceeded") || is("exceed_context_size_error") => Reason::ContextTooSmall,
        400 if said.contains("maximum context length") => Reason::ContextTooSmall,
        _ if is("content_filter") => Reason::ModelRefused,
        // What a server says about a bad key often quotes part of it.
        401 | 403 => {
            return Reason::ProviderRejected
                .because(format!("The server answered {status}. Check the provider's API key."));
        }
        429 if !is("insufficient_quota") => Reason::RateLimited,
        408 | 500.. => Reason::ProviderUnavailable,
        _ => Reason::ProviderRejected,
    };
    let said = bearer
        .filter(|key| !key.is_empty())
        .map_or_else(|| said.to_owned(), |key| said.replace(key, "[REDACTED:api-key]"));
    let detail = if said.is_empty() { ".".to_owned() } else { format!(": {}", one_line(&said, 300)) };
    reason.because(format!("The server answered {status}{detail}"))
}
