//! The command line.

use clap::{Parser, Subcommand};
use forgeyard_crds::{ObjectKind, ObjectSubject};
use jiff::SignedDuration;

use crate::output::Format;

#[derive(Parser)]
#[command(version, about = "Explains CI failures, and cites the lines that show them")]
pub(crate) enum Forgeyard {
    /// Explain failures and read recommendations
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
    #[arg(short, long, global = true)]
    pub(crate) namespace: Option<String>,
    /// The kubeconfig context, if not the current one
    #[arg(long, global = true)]
    pub(crate) context: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum AiCommand {
    /// Say why a Job or Pod failed
    ExplainFailure(Explain),
    /// Read what earlier tasks recommended
    #[command(subcommand)]
    Recommendations(Recommendations),
}

#[derive(clap::Args)]
pub(crate) struct Explain {
    /// job/NAME or pod/NAME
    #[arg(value_parser = subject)]
    pub(crate) subject: ObjectSubject,
    /// Something for the model to answer as well
    #[arg(long)]
    pub(crate) question: Option<String>,
    /// How long the task may take, with a cold start
    #[arg(long, default_value = "15m", value_parser = duration)]
    pub(crate) timeout: SignedDuration,
}

#[derive(Subcommand)]
pub(crate) enum Recommendations {
    /// Print an AiTask's recommendation, waiting for it if need be
    Show {
        /// The AiTask's name
        task: String,
    },
}

/// Takes every form that kubectl prints or accepts.
fn subject(text: &str) -> Result<ObjectSubject, &'static str> {
    const EXPECTED: &str = "expected job/NAME or pod/NAME";
    let (kind, name) =
        text.split_once('/').filter(|(_, name)| !name.is_empty() && !name.contains('/')).ok_or(EXPECTED)?;
    let kind = match kind.to_ascii_lowercase().as_str() {
        "job" | "jobs" | "job.batch" | "jobs.batch" => ObjectKind::Job,
        "pod" | "pods" | "po" => ObjectKind::Pod,
        _ => return Err(EXPECTED),
    };
    Ok(ObjectSubject { api_group: None, kind, name: name.to_owned(), uid: None })
}

fn duration(text: &str) -> Result<SignedDuration, &'static str> {
    let within = SignedDuration::from_secs(1)..=SignedDuration::from_hours(168);
    text.parse()
        .ok()
        .filter(|duration| within.contains(duration))
        .ok_or("expected a duration from 1s to 168h, such as 90s or 10m")
}
