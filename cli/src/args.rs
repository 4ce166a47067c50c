//! The command line.

mod agent;
mod eval;
mod explain;
mod governance;
mod studies;
mod tools;

use std::path::Path;

use clap::{Parser, Subcommand};
use forgeyard_client::{ClientError, Cluster, Location, namespace_name, object_name, subjects};
use forgeyard_crds::ObjectSubject;
use forgeyard_domain::model::ModelApi;
use jiff::SignedDuration;
use strum::VariantArray;

pub(crate) use self::{agent::*, eval::*, explain::*, governance::*, studies::*, tools::*};
use crate::output::Format;

#[derive(Parser)]
#[command(version, about = "Explains CI failures and recommends improvements, and cites the lines that it rests on")]
pub(crate) enum Forgeyard {
    /// Explain failures, study pipelines and changes, decide on recommendations, and account for what models were asked
    #[command(
        after_help = "Exit status: 0 for an answer, 1 if the task failed or was refused, 2 for bad usage or unreadable input."
    )]
    Ai(Args),
}

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: AiCommand,
    /// How to print the result
    #[arg(short, long, global = true, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    pub(crate) output: Format,
    #[command(flatten)]
    pub(crate) cluster: ClusterArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct ClusterArgs {
    /// The namespace, if not the context's
    #[arg(short, long, global = true, value_parser = namespace_name)]
    pub(crate) namespace: Option<String>,
    /// Every namespace, for the commands that list
    #[arg(short = 'A', long, global = true, conflicts_with = "namespace")]
    pub(crate) all_namespaces: bool,
    /// The kubeconfig context, if not the current one
    #[arg(long, global = true)]
    pub(crate) context: Option<String>,
    /// Where Forgeyard AI is installed
    #[arg(long, global = true, env = "FORGEYARD_INSTALL_NAMESPACE", default_value = "forgeyard-ai", value_name = "NAMESPACE", value_parser = namespace_name)]
    pub(crate) install_namespace: String,
    /// Reach the broker here, and not through the API server
    #[arg(long, global = true, env = "FORGEYARD_BROKER_URL", value_name = "URL", value_parser = url)]
    pub(crate) broker_url: Option<String>,
}

impl ClusterArgs {
    pub(crate) fn location(&self, program: &'static str) -> Location {
        Location {
            context: self.context.clone(),
            namespace: self.namespace.clone(),
            install_namespace: self.install_namespace.clone(),
            broker_url: self.broker_url.clone(),
            program,
        }
    }

    pub(crate) async fn connect(&self) -> Result<Cluster, ClientError> {
        self.location("cli").connect().await
    }
}

#[derive(Subcommand)]
pub(crate) enum AiCommand {
    /// Say why a build failed, from its logs and JUnit reports, or from a Job, Pod, Tekton run or Argo Workflow
    #[command(after_help = "Examples:
  gh run view --log-failed | forgeyard ai explain-failure -
  forgeyard ai explain-failure build.log junit.xml
  forgeyard ai explain-failure job/nightly -n ci
  forgeyard ai explain-failure pipelinerun/build-x7k2p -n ci")]
    ExplainFailure(Box<Explain>),
    /// Say why a run failed in GitHub Actions, GitLab CI or Jenkins, from its URL
    #[command(after_help = "Examples:
  GH_TOKEN=$(gh auth token) forgeyard ai explain-run https://github.com/acme/pay/pull/12 --local
  forgeyard ai explain-run https://gitlab.com/acme/pay/-/pipelines/41 --connection gitlab -n ci

With --local, a token goes only to its own server:
  GH_TOKEN or GITHUB_TOKEN            GITHUB_API_URL, GITHUB_SERVER_URL, or else github.com
  GITLAB_TOKEN                        GITLAB_HOST, CI_SERVER_URL, or else gitlab.com
  JENKINS_USER and JENKINS_API_TOKEN  JENKINS_URL")]
    ExplainRun(Box<ExplainRun>),
    #[command(flatten)]
    Study(Box<StudyCommand>),
    /// Have an agent look into a failed Job or Pod, step by step, and ask before it runs anything
    #[command(after_help = "Example:
  forgeyard ai investigate job/nightly -n ci --image ci:42 --repeats 5 -- make test")]
    Investigate(Box<Investigate>),
    /// Find the first commit that fails, by running a command on commits in a sandbox. It needs no model
    #[command(after_help = "Examples:
  forgeyard ai bisect https://github.com/acme/pay/actions/runs/8812 --image ci:42 -- make test
  forgeyard ai bisect job/nightly --connection github --repository acme/pay --good v1.4 --image ci:42 -- make test")]
    Bisect(Box<InSource>),
    /// Have a model draft a patch until the sandbox shows that it works. Nothing is published without your approval
    #[command(after_help = "Examples:
  forgeyard ai fix https://github.com/acme/pay/actions/runs/8812 --bisect --open --image ci:42 -- make test
  forgeyard ai fix job/nightly --connection github --repository acme/pay --image ci:42 -o draft -- make test | git apply")]
    Fix(Box<Fix>),
    /// Let the action that an agent is waiting on run
    Approve(Verdict),
    /// Refuse it. The agent goes on without
    Deny(Verdict),
    /// Stop an agent's step and its clock
    Pause(RunName),
    /// Let a paused agent go on
    Resume(RunName),
    /// End an agent's run for good. It still writes up what it found
    Cancel(RunName),
    /// Show the lines that a model would be given, most relevant first
    Preview(Preview),
    /// Print a file with its secrets masked, line for line
    Redact(Redact),
    /// Read what tasks recommended, and decide on it
    #[command(subcommand)]
    Recommendations(Recommendations),
    /// Score a model, or rules, on a suite of cases
    #[command(after_help = "Examples:
  forgeyard ai eval --api Ollama --url http://localhost:11434 --model qwen3 -o json > qwen3.json
  forgeyard ai eval compare qwen3.json
  forgeyard ai eval --provider gpu-large --baseline gpu-small")]
    Eval(Box<Eval>),
    /// Ask another provider what a model was asked before, and show both answers. No tool is used
    #[command(after_help = "Examples:
  forgeyard ai replay nightly-x7k --provider gpu-large -n ci
  forgeyard ai replay aiagentrun/flaky --step 3 --provider gpu-large -n ci")]
    Replay(Replay),
    /// Say what models were used for in a month, and what that cost
    #[command(after_help = "Example:
  forgeyard ai usage --month 2027-01 --by tenant,provider,label:team -o csv")]
    Usage(Usage),
    /// Read and check the log of what was sent, decided, denied and changed
    #[command(subcommand)]
    Audit(Audit),
    /// Remove a leaked secret from the broker's store, and delete the tasks that hold it
    Purge(Purge),
    /// Serve the console and the REST routes on this machine, with your kubeconfig
    Ui(crate::ui::Ui),
    /// Make a namespace a tenant
    Enable(Enable),
    /// Check the installation, its models and a tenant, and say how to fix what is wrong
    #[command(after_help = "Examples:
  forgeyard ai doctor -n ci
  forgeyard ai doctor -A -o json

It exits with 1 if a check fails.")]
    Doctor(Doctor),
    /// Serve an MCP client on standard input and output. It can ask and read, and cannot approve, accept or apply
    #[command(after_help = "Example:
  claude mcp add forgeyard -- forgeyard ai mcp")]
    Mcp(Box<Mcp>),
    /// Print a shell's completion script
    #[command(after_help = "Examples:
  source <(forgeyard ai completions bash)
  forgeyard ai completions zsh > \"${fpath[1]}/_forgeyard\"
  forgeyard ai completions fish > ~/.config/fish/completions/forgeyard.fish")]
    Completions(Completions),
}

pub(crate) const CLUSTER_SUBJECTS: &str = "job/NAME, pod/NAME, taskrun/NAME, pipelinerun/NAME or workflow/NAME";

/// A file of that name comes first.
pub(crate) fn cluster_subject(argument: &Path) -> Option<ObjectSubject> {
    subjects::object(argument.to_str()?).filter(|_| !argument.exists())
}

/// Whatever its case, and with or without hyphens.
fn variant<T: VariantArray + Copy + ToString>(text: &str) -> Result<T, String> {
    let names = || T::VARIANTS.iter().map(T::to_string);
    let found = names().position(|name| name.eq_ignore_ascii_case(&text.trim().replace(['-', '_'], "")));
    found
        .map(|position| T::VARIANTS[position])
        .ok_or_else(|| format!("expected one of {}", names().collect::<Vec<_>>().join(", ")))
}

fn api(text: &str) -> Result<ModelApi, &'static str> {
    match text.to_ascii_lowercase().replace(['.', '-', '_'], "").as_str() {
        "openai" => Ok(ModelApi::OpenAI),
        "azureopenai" => Ok(ModelApi::AzureOpenAI),
        "anthropic" => Ok(ModelApi::Anthropic),
        "ollama" => Ok(ModelApi::Ollama),
        "llamacpp" => Ok(ModelApi::LlamaCpp),
        _ => Err("expected OpenAI, AzureOpenAI, Anthropic, Ollama or LlamaCpp"),
    }
}

fn url(text: &str) -> Result<String, &'static str> {
    let is_http = text.starts_with("http://") || text.starts_with("https://");
    is_http.then(|| text.to_owned()).ok_or("expected a URL that begins with http:// or https://")
}

fn duration(text: &str) -> Result<SignedDuration, &'static str> {
    let within = SignedDuration::from_secs(1)..=SignedDuration::from_hours(168);
    text.parse()
        .ok()
        .filter(|duration| within.contains(duration))
        .ok_or("expected a duration from 1s to 168h, such as 90s or 10m")
}
