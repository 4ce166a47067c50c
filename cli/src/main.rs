//! The `forgeyard` command. It acts with the caller's credentials, and has no rights of its own.

mod args;
mod cluster;
mod error;
mod files;
mod local;
mod output;

use std::process::ExitCode;

use clap::Parser;
use forgeyard_domain::text::printable;

use self::{
    args::{AiCommand, Args, ClusterArgs, EvidenceArgs, Explain, Forgeyard, Recommendations, cluster_subject},
    cluster::Cluster,
    error::CliError,
    output::{Answer, Preview},
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Forgeyard::Ai(args) = Forgeyard::parse();
    // Fails only if a provider is already in place.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    match run(args).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(CliError::Output(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", printable(&error.to_string()));
            ExitCode::from(error.exit_code())
        }
    }
}

async fn run(args: Args) -> Result<(), CliError> {
    match args.command {
        AiCommand::ExplainFailure(asked) => output::print(&explain(*asked, &args.cluster).await?, args.output),
        AiCommand::Preview(asked) => {
            let redactor = files::redactor(&asked.evidence.redaction, None)?;
            let bundle = files::bundle(&asked.files, &asked.evidence.baseline, &redactor, asked.max_bytes as usize)?;
            output::print(&Preview::of(bundle), args.output)
        }
        AiCommand::Redact(asked) => files::redact(&asked),
        AiCommand::Recommendations(Recommendations::Show { task }) => {
            output::print(&Cluster::connect(&args.cluster).await?.show(&task).await?, args.output)
        }
    }
}

async fn explain(asked: Explain, cluster: &ClusterArgs) -> Result<Answer, CliError> {
    let refuse = |why: &str| Err(CliError::Usage(why.to_owned()));
    match asked.subjects.iter().find_map(|subject| cluster_subject(subject)) {
        None => local::explain(asked).await,
        Some(_) if asked.subjects.len() > 1 => refuse("pass one Job or Pod by itself, or only files"),
        Some(_) if asked.model.api.is_some() || asked.evidence != EvidenceArgs::default() => refuse(
            "--baseline and the redaction and model flags are for files. In a cluster, its routes and rules decide",
        ),
        Some(subject) => Cluster::connect(cluster).await?.explain(subject, asked).await,
    }
}
