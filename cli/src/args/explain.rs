//! The arguments for explaining a failure, and the groups of them that other commands share.

use std::path::PathBuf;

use forgeyard_client::object_name;
use forgeyard_domain::{
    model::ModelApi,
    routing::{DataClass, TaskType},
};
use forgeyard_evidence::DEFAULT_MAX_BYTES;
use jiff::SignedDuration;

use super::{api, duration, url, variant};

#[derive(clap::Args)]
pub(crate) struct Explain {
    /// Logs and JUnit reports (plain, .gz or .zip), - for standard input, or one job/NAME, pod/NAME, taskrun/NAME,
    /// pipelinerun/NAME or workflow/NAME
    #[arg(required = true, value_name = "SUBJECT")]
    pub(crate) subjects: Vec<PathBuf>,
    /// Send the files to the cluster, to be explained there under its routes, policy and budgets
    #[arg(long)]
    pub(crate) upload: bool,
    /// Rank what may be behind it, each with an experiment that would tell
    #[arg(long)]
    pub(crate) hypotheses: bool,
    #[command(flatten)]
    pub(crate) inquiry: Inquiry,
    #[command(flatten)]
    pub(crate) evidence: EvidenceArgs,
    #[command(flatten)]
    pub(crate) model: ModelArgs,
}

#[derive(clap::Args)]
pub(crate) struct ExplainRun {
    /// The page of a run, an attempt, a job, or a pull or merge request
    #[arg(value_name = "URL")]
    pub(crate) page: String,
    /// Read the run from this machine, with your own token and no cluster
    #[arg(long, conflicts_with_all = ["connection", "data_class"])]
    pub(crate) local: bool,
    /// The AiConnection to read it through. The default is the one for the URL's server, or the one that a trigger uses
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    pub(crate) connection: Option<String>,
    /// Rank what may be behind it, each with an experiment that would tell
    #[arg(long)]
    pub(crate) hypotheses: bool,
    #[command(flatten)]
    pub(crate) inquiry: Inquiry,
    #[command(flatten)]
    pub(crate) redaction: RedactionArgs,
    #[command(flatten)]
    pub(crate) model: ModelArgs,
}

#[derive(clap::Args)]
pub(crate) struct Inquiry {
    /// Something for the model to answer as well
    #[arg(long)]
    pub(crate) question: Option<String>,
    /// In a cluster, a class to add to the evidence, such as Confidential
    #[arg(long, value_name = "CLASS", value_delimiter = ',', value_parser = variant::<DataClass>)]
    pub(crate) data_class: Vec<DataClass>,
    /// How long the answer may take, with a cold start
    #[arg(long, default_value = "15m", value_parser = duration)]
    pub(crate) timeout: SignedDuration,
}

pub(crate) fn failure_type(hypotheses: bool) -> TaskType {
    if hypotheses { TaskType::RootCauseHypothesis } else { TaskType::FailureSummary }
}

#[derive(clap::Args)]
pub(crate) struct Preview {
    /// Logs and JUnit reports (plain, .gz or .zip), or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// The most that the lines may total, with their line ends
    #[arg(long, default_value_t = DEFAULT_MAX_BYTES as u32, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_bytes: u32,
    #[command(flatten)]
    pub(crate) evidence: EvidenceArgs,
}

#[derive(clap::Args)]
pub(crate) struct Redact {
    /// A text file (plain, .gz or .zip), or - for standard input
    pub(crate) file: PathBuf,
    #[command(flatten)]
    pub(crate) redaction: RedactionArgs,
}

#[derive(clap::Args, Default, PartialEq)]
pub(crate) struct EvidenceArgs {
    /// The log of a run that passed. What it printed too counts for less
    #[arg(long, value_name = "FILE")]
    pub(crate) baseline: Vec<PathBuf>,
    /// The repository's hints for a model. They are untrusted, and no claim may rest on them
    #[arg(long, value_name = "FILE")]
    pub(crate) guidance: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) redaction: RedactionArgs,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Redaction")]
pub(crate) struct RedactionArgs {
    /// Also mask this regular expression's first group, or else its whole match
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    pub(crate) redact: Vec<String>,
    /// Leave what this regular expression matches
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    pub(crate) allow: Vec<String>,
    /// Also mask this environment variable's value, plain or encoded
    #[arg(long, value_name = "NAME")]
    pub(crate) redact_env: Vec<String>,
    /// Also mask e-mail addresses
    #[arg(long)]
    pub(crate) redact_emails: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Model, with no cluster (without one, rules alone answer)")]
pub(crate) struct ModelArgs {
    /// The server's API: OpenAI (also for vLLM, Gemini and gateways), AzureOpenAI, Anthropic, Ollama or LlamaCpp
    #[arg(long, requires_all = ["url", "model"], value_parser = api)]
    pub(crate) api: Option<ModelApi>,
    /// The server's base URL, such as http://localhost:8080/v1
    #[arg(long, requires = "api", value_parser = url)]
    pub(crate) url: Option<String>,
    /// The model's name
    #[arg(long, requires = "api")]
    pub(crate) model: Option<String>,
    /// A model of the same server that makes embeddings, to help find a runbook's sections
    #[arg(long, requires = "api", value_name = "MODEL")]
    pub(crate) embedding_model: Option<String>,
    /// The environment variable that holds the API key
    #[arg(long, requires = "api", value_name = "NAME")]
    pub(crate) api_key_env: Option<String>,
    /// The environment variable that holds a bearer token, such as one of Microsoft Entra's
    #[arg(long, requires = "api", conflicts_with = "api_key_env", value_name = "NAME")]
    pub(crate) token_env: Option<String>,
    /// For AzureOpenAI, an api-version such as 2024-10-21. Without it the v1 API is used
    #[arg(long, requires = "api", value_name = "VERSION")]
    pub(crate) api_version: Option<String>,
    /// The tokens that the model can hold, prompt and answer together
    #[arg(long, requires = "api", default_value_t = 16384, value_name = "TOKENS")]
    pub(crate) context_window: u32,
    /// The longest answer
    #[arg(long, requires = "api", default_value_t = 2048, value_name = "TOKENS")]
    pub(crate) max_output_tokens: u32,
}
