//! The broker acts: it reads evidence as the tenant, calls models, and keeps what it did.

mod auth;
mod endpoints;
mod flights;
mod gather;
mod identity;
mod infer;
mod server;
mod step;
mod store;
mod sweep;
mod tenants;

use std::{net::SocketAddr, path::PathBuf, process::ExitCode, sync::Arc};

use clap::Parser;
use kube::{Client, Config};

#[derive(Parser)]
#[command(version, about)]
struct Args {
    /// The install namespace
    #[arg(long)]
    namespace: String,
    /// The namespace of the inference pods
    #[arg(long)]
    models_namespace: String,
    /// The only user that may ask for steps
    #[arg(long)]
    operator_user: String,
    /// The directory of the store
    #[arg(long)]
    store: PathBuf,
    #[arg(long, default_value = "0.0.0.0:8443")]
    listen: SocketAddr,
    #[command(flatten)]
    endpoints: endpoints::Settings,
    /// A name or address that callers reach the broker by
    #[arg(long = "server-name", required = true)]
    server_names: Vec<String>,
}

struct Broker {
    client: Client,
    endpoints: endpoints::Endpoints,
    namespace: String,
    models_namespace: String,
    store: store::Store,
    signer: identity::Signer,
    tenants: tenants::Tenants,
    callers: auth::Callers,
    flights: flights::Flights,
    gathering: gather::Turns,
}

#[derive(Debug, thiserror::Error)]
enum StartError {
    #[error("cannot find the cluster: {0}")]
    Config(#[from] kube::config::InferConfigError),
    #[error("cannot use the cluster: {0}")]
    Cluster(#[from] kube::Error),
    #[error(transparent)]
    Store(#[from] store::StoreError),
    #[error(transparent)]
    Identity(#[from] identity::IdentityError),
    #[error(transparent)]
    Outbound(#[from] forgeyard_service::OutboundError),
    #[error("cannot serve: {0}")]
    Serve(#[from] std::io::Error),
}

fn main() -> ExitCode {
    forgeyard_service::run("forgeyard-broker", run(Args::parse()))
}

async fn run(args: Args) -> Result<(), StartError> {
    let config = Config::infer().await?;
    let client = Client::try_from(config.clone())?;
    let store = store::Store::open(&args.store)?;
    let signer = identity::Signer::load_or_create(&args.store)?;
    let certificate = identity::Certificate::new(args.server_names)?;
    let trust = identity::Trust::new(client.clone(), &args.namespace, &certificate, &signer);
    let broker = Arc::new(Broker {
        endpoints: endpoints::Endpoints::new(args.endpoints)?,
        namespace: args.namespace,
        models_namespace: args.models_namespace,
        store,
        signer,
        tenants: tenants::Tenants::new(client.clone(), config),
        callers: auth::Callers::new(client.clone(), args.operator_user),
        flights: flights::Flights::default(),
        gathering: gather::Turns::new(),
        client,
    });
    trust.publish().await?;
    tracing::info!(listen = %args.listen, "serving");
    tokio::select! {
        ended = server::serve(broker.clone(), args.listen, certificate) => ended?,
        () = trust.keep_published() => {}
        () = sweep::forever(&broker) => {}
    }
    Ok(())
}
