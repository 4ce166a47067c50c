//! The chat completions format: OpenAI's, and that of the many servers and gateways that follow it.

use forgeyard_domain::{
    model::{Prompt, Reply},
    reason::{Problem, Reason},
};
use serde_json::{Value, json};

use crate::{
    Adapter,
    wire::{self, Request},
};

pub(crate) const ENDING: &str = "/chat/completions";

pub(crate) fn openai<A>(adapter: &Adapter<A>, prompt: &Prompt) -> Result<Request, Problem> {
    // Fine-tuned models refuse bounds, and Gemini has no string lengths. A gateway may put a prefix on either name.
    let name = adapter.model.rsplit('/').next().unwrap_or_default();
    let is_narrow = ["ft:", "gemini"].iter().any(|prefix| name.starts_with(prefix));
    let schema = if is_narrow { wire::without_bounds(&prompt.schema) } else { prompt.schema.clone() };
    Ok(Request {
        // Not every compatible server's base ends in /v1.
        url: wire::url(&adapter.server.base_url, &[ENDING], &["chat", "completions"])?,
        body: body(adapter, prompt, schema, "max_completion_tokens"),
    })
}

pub(crate) fn llama_cpp<A>(adapter: &Adapter<A>, prompt: &Prompt) -> Result<Request, Problem> {
    Ok(Request {
        url: wire::url(&adapter.server.base_url, &[ENDING, "/v1"], &["v1", "chat", "completions"])?,
        body: body(adapter, prompt, prompt.schema.clone(), "max_tokens"),
    })
}

pub(crate) fn body<A>(adapter: &Adapter<A>, prompt: &Prompt, schema: Value, limit: &str) -> Value {
    let body = json!({
        "model": adapter.model,
        "messages": wire::messages(prompt),
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": schema}},
        limit: adapter.max_output_tokens,
    });
    wire::with_sampling(body, &adapter.sampling)
}

pub(crate) fn reply(body: &Value) -> Option<Reply> {
    let choice = body["choices"].as_array()?.first().unwrap_or(&Value::Null);
    let text = match choice["finish_reason"].as_str().unwrap_or_default() {
        // Gemini adds the filter's name.
        finish if finish.starts_with("content_filter") => {
            Err(Reason::ModelRefused.because("The provider's content filter stopped the answer."))
        }
        _ if choice["message"]["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) => Err(wire::declined()),
        "length" => Err(wire::cut_off()),
        "error" | "abort" => Err(Reason::ProviderUnavailable.because("The server failed part of the way through.")),
        _ => wire::text(&choice["message"]["content"]),
    };
    let [input, output, total] =
        ["prompt_tokens", "completion_tokens", "total_tokens"].map(|name| wire::count(&body["usage"][name]));
    // Gemini bills thinking as output, but counts it only in the total.
    let rest = total.zip(input).map(|(total, input)| total - input).filter(|rest| *rest >= 0);
    Some(Reply { text, tokens: wire::tokens(input, output.max(rest)), model_version: wire::model(body) })
}
