//! What the wire formats share.

use forgeyard_domain::{
    model::{Prompt, Reply, Sampling, Tokens},
    reason::{Problem, Reason},
};
use reqwest::Url;
use serde_json::{Value, json};

pub(crate) struct Request {
    pub(crate) url: Url,
    pub(crate) body: Value,
}

/// `base` less each of `endings` in turn, and then `path`. People paste any part of an API's address as its base.
pub(crate) fn url(base: &str, endings: &[&str], path: &[&str]) -> Result<Url, Problem> {
    let invalid = || Reason::ProviderRejected.because("The provider's url is not a valid HTTP address.");
    let mut url = Url::parse(base).map_err(|_| invalid())?;
    let whole = url.path().trim_end_matches('/');
    let root = endings.iter().fold(whole, |rest, ending| rest.strip_suffix(ending).unwrap_or(rest)).to_owned();
    url.set_path(&root);
    url.path_segments_mut().map_err(|()| invalid())?.pop_if_empty().extend(path);
    Ok(url)
}

pub(crate) fn messages(prompt: &Prompt) -> Value {
    json!([{"role": "system", "content": prompt.instructions}, {"role": "user", "content": prompt.input}])
}

/// Only the settings that were given, since some models refuse them.
pub(crate) fn with_sampling(mut object: Value, sampling: &Sampling) -> Value {
    let decimal = |text: &Option<String>| Some(json!(text.as_ref()?.parse::<f64>().ok()?));
    let settings = [
        ("temperature", decimal(&sampling.temperature)),
        ("top_p", decimal(&sampling.top_p)),
        ("seed", sampling.seed.map(Value::from)),
    ];
    for (name, value) in settings {
        if let Some(value) = value {
            object[name] = value;
        }
    }
    object
}

/// Bounds stop a small model from rambling, but some APIs refuse them. The answer is cut to fit anyway.
pub(crate) fn without_bounds(schema: &Value) -> Value {
    if let Some(choices) = schema.as_array() {
        return choices.iter().map(without_bounds).collect();
    }
    let Some(object) = schema.as_object() else { return schema.clone() };
    let is_bound = |key: &str| matches!(key, "minLength" | "maxLength" | "minItems" | "maxItems");
    object.iter().filter(|(key, _)| !is_bound(key)).map(|(key, value)| (key.clone(), without_bounds(value))).collect()
}

/// The answer in a message's content, which is a string or a list of blocks, with no thinking.
pub(crate) fn text(content: &Value) -> Result<String, Problem> {
    let joined: String = match content {
        Value::Array(blocks) => {
            blocks.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect()
        }
        other => other.as_str().unwrap_or_default().to_owned(),
    };
    match after_thinking(joined.trim()).trim() {
        "" => Err(Reason::InvalidAnswer.because("The server's reply holds no answer.")),
        answer => Ok(answer.to_owned()),
    }
}

/// A server with no reasoning parser leaves the thinking in the text. Its template may have written the opening tag.
fn after_thinking(text: &str) -> &str {
    const TAGS: [(&str, &str); 4] =
        [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>"), ("[THINK]", "[/THINK]")];
    // An answer may quote such a tag from a log.
    if text.starts_with('{') {
        return text;
    }
    if let Some((_, close)) = TAGS.iter().find(|(open, _)| text.starts_with(open)) {
        return text.split_once(close).map_or("", |(_, answer)| answer);
    }
    text.split_once("</think>").map_or(text, |(_, answer)| answer)
}

/// `None` for what no server could mean, so that a budget's sums stay in range.
pub(crate) fn count(value: &Value) -> Option<i64> {
    u32::try_from(value.as_u64()?).ok().map(i64::from)
}

/// Gateways that do not count say 0, and no prompt is empty.
pub(crate) fn tokens(input: Option<i64>, output: Option<i64>) -> Option<Tokens> {
    Some(Tokens { input: input.filter(|input| *input > 0)?, output: output? })
}

pub(crate) fn model(reply: &Value) -> Option<String> {
    reply["model"].as_str().filter(|model| !model.is_empty()).map(str::to_owned)
}

pub(crate) fn cut_off() -> Problem {
    Reason::InvalidAnswer
        .because("The answer was cut off. Raise the provider's maxOutputTokens, which covers thinking.")
}

pub(crate) fn declined() -> Problem {
    Reason::ModelRefused.because("The model declined to answer.")
}

/// The request went out, so it may have been billed.
pub(crate) fn lost(problem: Problem) -> Reply {
    Reply { text: Err(problem), tokens: None, model_version: None }
}

pub(crate) fn mask(text: &str, credential: Option<&str>) -> String {
    match credential {
        Some(credential) if !credential.is_empty() => text.replace(credential, "[REDACTED:api-key]"),
        _ => text.to_owned(),
    }
}
