//! The broker acts: it reads evidence as the tenant, calls models, and keeps what it did.

mod agent;
mod answers;
mod audit;
mod auth;
mod captures;
mod classify;
mod cluster;
mod connections;
mod decisions;
mod endpoints;
mod error;
mod evaluation;
mod flights;
#[cfg(test)]
mod format_1;
mod freshness;
mod gather;
mod history;
mod identity;
mod infer;
mod journal;
mod ledger;
mod locks;
mod lookouts;
mod metrics;
mod purge;
mod readers;
mod reads;
mod repeat;
mod reports;
mod server;
mod step;
mod store;
mod sweep;
mod tenants;
mod uploads;
mod webhooks;

use std::{net::SocketAddr, process::ExitCode, sync::Arc};

use clap::Parser;
use forgeyard_service::Turns;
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
    /// The image that takes a sandbox's source in
    #[arg(long)]
    runtime_image: String,
    /// The only user that may ask for steps
    #[arg(long)]
    operator_user: String,
    #[command(flatten)]
    store: store::Settings,
    #[arg(long, default_value = "0.0.0.0:8443")]
    listen: SocketAddr,
    /// Where to take CI services' webhooks, over plain HTTP
    #[arg(long)]
    webhook_listen: Option<SocketAddr>,
    /// Where to serve /metrics, over plain HTTP
    #[arg(long)]
    metrics_listen: Option<SocketAddr>,
    /// The shortest `poll` that a trigger gets, in seconds. Tenants share a connection's rate limit
    #[arg(long, default_value_t = 10)]
    least_poll: u64,
    #[command(flatten)]
    endpoints: endpoints::Settings,
    /// A name or address that callers reach the broker by
    #[arg(long = "server-name", required = true)]
    server_names: Vec<String>,
}

struct Broker {
    client: Client,
    reads: cluster::SharedReads,
    endpoints: endpoints::Endpoints,
    namespace: String,
    models_namespace: String,
    runtime_image: String,
    least_poll: std::time::Duration,
    store: store::Store,
    audit: audit::Audit,
    ledger: ledger::Ledger,
    signer: identity::Signer,
    tenants: tenants::Tenants,
    callers: auth::Callers,
    flights: flights::Flights,
    identical: answers::Identical,
    /// Logs are read into memory, so only a few tasks gather at once.
    gathering: Turns,
    uploading: Turns,
    uploads: uploads::Uploads,
    services: connections::Services,
    lookouts: lookouts::Lookouts,
    captures: captures::Captures,
    history: history::History,
    reporting: locks::Locks,
    metrics: metrics::Metrics,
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
    let store = store::Store::open(args.store, &args.endpoints.outbound).await?;
    let signer = identity::Signer::load_or_create(&store).await?;
    let certificate = identity::Certificate::new(args.server_names)?;
    let trust = identity::Trust::new(client.clone(), &args.namespace, &certificate, &signer);
    let broker = Arc::new(Broker {
        endpoints: endpoints::Endpoints::new(args.endpoints)?,
        namespace: args.namespace,
        models_namespace: args.models_namespace,
        runtime_image: args.runtime_image,
        audit: audit::Audit::new(store.clone()),
        ledger: ledger::Ledger::new(store.clone()),
        captures: captures::Captures::new(store.clone()),
        history: history::History::new(store.clone()),
        reads: cluster::SharedReads::default(),
        store,
        signer,
        tenants: tenants::Tenants::new(client.clone(), config),
        callers: auth::Callers::new(client.clone(), args.operator_user),
        flights: flights::Flights::default(),
        identical: answers::Identical::default(),
        least_poll: std::time::Duration::from_secs(args.least_poll),
        gathering: Turns::new(4, 2),
        uploading: Turns::new(4, 2),
        uploads: uploads::Uploads::default(),
        services: connections::Services::default(),
        lookouts: lookouts::Lookouts::default(),
        reporting: locks::Locks::default(),
        metrics: metrics::Metrics::new(),
        client,
    });
    let scraped = broker.clone();
    forgeyard_service::metrics::serve(args.metrics_listen, move || metrics::scrape(&scraped)).await?;
    trust.publish().await?;
    tracing::info!(listen = %args.listen, "serving");
    tokio::select! {
        ended = server::serve(broker.clone(), args.listen, certificate) => ended?,
        ended = webhooks::serve(broker.clone(), args.webhook_listen) => ended?,
        () = lookouts::forever(&broker) => {}
        () = trust.keep_published() => {}
        () = metrics::follow_providers(&broker) => {}
        () = sweep::forever(&broker) => {}
        () = broker.uploads.keep_expiring() => {}
        () = audit::changes::forever(&broker) => {}
        () = audit::denials::forever(&broker) => {}
    }
    Ok(())
}
