//! The `forgeyard` command. It acts with the caller's credentials, and has no rights of its own.

mod args;
mod cluster;
mod error;
mod output;

use std::process::ExitCode;

use clap::Parser;
use forgeyard_domain::text::printable;

use self::{
    args::{AiCommand, Args, Forgeyard, Recommendations},
    cluster::Cluster,
    error::CliError,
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
    let cluster = Cluster::connect(&args.cluster).await?;
    let answer = match args.command {
        AiCommand::ExplainFailure(explain) => cluster.explain(explain).await?,
        AiCommand::Recommendations(Recommendations::Show { task }) => cluster.show(&task).await?,
    };
    output::print(&answer, args.output)
}
