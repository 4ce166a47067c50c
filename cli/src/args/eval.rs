//! The commands that score and compare models.

use std::path::PathBuf;

use clap::Subcommand;
use forgeyard_domain::{evaluation::Metric, money::Money};
use jiff::SignedDuration;

use super::{ModelArgs, RedactionArgs, duration, object_name, variant};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Eval {
    #[command(subcommand)]
    pub(crate) command: Option<EvalCommand>,
    #[command(flatten)]
    pub(crate) suite: SuiteArgs,
    /// Exit with 1 unless the score is at least this, such as Grounding=0.8
    #[arg(long, value_name = "CATEGORY=SCORE", value_delimiter = ',', value_parser = minimum)]
    pub(crate) min: Vec<(Metric, f64)>,
    /// How long all cases may take [default: 2h for each provider]
    #[arg(long, value_parser = duration)]
    pub(crate) timeout: Option<SignedDuration>,
    /// The most tokens that they may use [default: 1000000 for each provider]
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(i64).range(1..=100_000_000))]
    pub(crate) max_total_tokens: Option<i64>,
    /// Keep each case's score in this file, and go on from those that it has
    #[arg(long, value_name = "FILE", requires = "api")]
    pub(crate) resume: Option<PathBuf>,
    /// From 0 to 2. By default the server decides, and scores then vary more between runs
    #[arg(long, requires = "api", value_parser = temperature)]
    pub(crate) temperature: Option<String>,
    /// The price of a million prompt tokens
    #[arg(long, requires = "api", value_name = "PRICE")]
    pub(crate) input_price: Option<Money>,
    /// The price of a million generated tokens
    #[arg(long, requires = "api", value_name = "PRICE")]
    pub(crate) output_price: Option<Money>,
    #[command(flatten)]
    pub(crate) in_cluster: InCluster,
    #[command(flatten)]
    pub(crate) redaction: RedactionArgs,
    #[command(flatten)]
    pub(crate) model: ModelArgs,
}

#[derive(clap::Args)]
pub(crate) struct SuiteArgs {
    /// Cases of your own: a file, or a folder of files that end with .case.yaml
    #[arg(long, value_name = "PATH")]
    pub(crate) suite: Vec<PathBuf>,
    /// Leave out the built-in cases
    #[arg(long)]
    pub(crate) no_built_in: bool,
    /// Only the cases with these names or types
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) only: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "In a cluster (without -n, in the install namespace, where results count for the gate)")]
pub(crate) struct InCluster {
    /// Create an AiEvaluation of this AiProvider, and wait for it
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    #[arg(conflicts_with_all = ["api", "suite", "only", "redact", "allow", "redact_env", "redact_emails"])]
    pub(crate) provider: Option<String>,
    /// Another AiProvider, to take the same cases
    #[arg(long, requires = "provider", value_name = "NAME", value_parser = object_name)]
    pub(crate) baseline: Option<String>,
    /// A ConfigMap with cases of your own
    #[arg(long, requires = "provider", value_name = "NAME", value_parser = object_name)]
    pub(crate) config_map: Vec<String>,
}

#[derive(Subcommand)]
pub(crate) enum EvalCommand {
    /// Print a result, waiting for it if need be
    Show {
        /// A file that `eval -o json` wrote, or an AiEvaluation's name
        result: String,
    },
    /// Set a result beside another, case by case, and say what its model adds over rules
    Compare {
        /// A file that `eval -o json` wrote, or an AiEvaluation's name
        candidate: String,
        /// The same. The default is the AiEvaluation's own baseline, if it has one
        baseline: Option<String>,
        /// The cases of your own that they took, so that rules can take them too
        #[arg(long, value_name = "PATH")]
        suite: Vec<PathBuf>,
    },
    /// Check a suite, and list its cases
    Cases(SuiteArgs),
    /// Print a case made from a recommendation that was rated Incorrect
    AddCase(AddCase),
    /// Say how often each shadow agreed with the answers that were shown
    Shadows {
        /// Show the shadows of this AiTask beside its answer
        task: Option<String>,
    },
}

#[derive(clap::Args)]
pub(crate) struct AddCase {
    /// An AiTask's or AiAgentRun's name
    pub(crate) task: String,
    /// A phrase that a right answer holds. In a|b, either will do
    #[arg(long, value_name = "PHRASE", allow_hyphen_values = true)]
    pub(crate) mentions: Vec<String>,
    /// A phrase in the lines that a right answer cites first
    #[arg(long, value_name = "PHRASE", allow_hyphen_values = true)]
    pub(crate) cites: Vec<String>,
    /// A phrase that a right answer does not hold
    #[arg(long, value_name = "PHRASE", allow_hyphen_values = true)]
    pub(crate) avoids: Vec<String>,
    /// The case's name, if not the task's
    #[arg(long)]
    pub(crate) name: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct Replay {
    /// An AiTask's name, aiagentrun/NAME, or the id of an Egress record in the audit log
    pub(crate) call: String,
    /// The AiProvider to ask. It need not be in a route, nor have passed the gate
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    pub(crate) provider: String,
    /// Which of a run's steps, counted from 1. The default is its last model step
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(1..=1000))]
    pub(crate) step: Option<i32>,
}

fn minimum(text: &str) -> Result<(Metric, f64), String> {
    let wrong = || "expected a category and a score from 0 to 1, such as Grounding=0.8".to_owned();
    let (metric, least) = text.split_once('=').ok_or_else(wrong)?;
    Ok((variant(metric)?, least.trim().parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or_else(wrong)?))
}

fn temperature(text: &str) -> Result<String, &'static str> {
    let number = text.parse::<f64>().ok().filter(|it| (0.0..=2.0).contains(it));
    number.map(|it| it.to_string()).ok_or("expected a number from 0 to 2")
}
