//! The inference pod's own program. It holds no credential and never talks to Kubernetes.

mod guard;
mod token;
mod weights;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Fetch and verify weights, before the engine starts
    Weights(weights::Args),
    /// Pass the broker's requests to the engine, and nothing else
    Serve(guard::Args),
}

fn main() -> ExitCode {
    const NAME: &str = "forgeyard-model-runtime";
    match Command::parse() {
        Command::Weights(args) => forgeyard_service::run(NAME, weights::run(args)),
        Command::Serve(args) => forgeyard_service::run(NAME, guard::run(args)),
    }
}
