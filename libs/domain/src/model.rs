//! The one thing that a model can do: turn a prompt into text.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::reason::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum ModelApi {
    OpenAI,
    AzureOpenAI,
    Anthropic,
    Ollama,
    LlamaCpp,
}

/// Sampling settings. One that is left out is not sent, since some models refuse them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Sampling {
    /// From "0" to "2", as a decimal string.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 8), pattern(r"^([01](\.[0-9]{1,4})?|2(\.0{1,4})?)$"))]
    pub temperature: Option<String>,
    /// From "0" to "1", as a decimal string.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 8), pattern(r"^(0(\.[0-9]{1,4})?|1(\.0{1,4})?)$"))]
    pub top_p: Option<String>,
    /// Seed for the sampler, where the server takes one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = i32::MIN, max = i32::MAX))]
    pub seed: Option<i32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Prompt {
    /// Ours, and never mixed with evidence.
    pub instructions: &'static str,
    pub input: String,
    /// The JSON Schema that the answer must follow.
    pub schema: serde_json::Value,
}

/// What a chat template adds around the messages.
pub const TEMPLATE_TOKENS: i64 = 64;

impl Prompt {
    /// The schema counts, since some servers put it into the prompt.
    pub fn bytes(&self) -> usize {
        self.instructions.len() + self.input.len() + self.schema.to_string().len()
    }

    /// An upper bound for any tokenizer: no token is shorter than a byte.
    pub fn most_tokens(&self) -> i64 {
        self.bytes() as i64 + TEMPLATE_TOKENS
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub input: i64,
    pub output: i64,
}

impl std::ops::Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { input: self.input + other.input, output: self.output + other.output }
    }
}

#[derive(Debug)]
pub struct Reply {
    /// Untrusted. A refusal or a cut-off answer is a problem that was still paid for.
    pub text: Result<String, Problem>,
    /// `None` if the call may have been billed, but nobody said for how much.
    pub tokens: Option<Tokens>,
    pub model_version: Option<String>,
}

pub trait Model {
    /// An error means that the model did no work.
    fn complete(&self, prompt: &Prompt) -> impl Future<Output = Result<Reply, Problem>> + Send;
}
