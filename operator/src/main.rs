//! The operator decides: it admits and routes tasks, holds them to their budgets, and runs inference pods.
//!
//! Each resource has a pure `decide`, and a thin `reconcile` that observes for it and applies what it says.

mod admission;
mod agent;
mod broker;
mod cache;
mod calls;
mod connection;
mod decision;
mod evaluation;
#[cfg(test)]
mod fixtures;
mod leader;
mod lifecycle;
mod metrics;
mod pod;
mod policy;
mod provider;
mod report;
mod route;
mod status;
mod task;
mod trace;
mod trigger;

use std::{
    net::SocketAddr,
    path::PathBuf,
    process::ExitCode,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{Router, routing::get};
use clap::Parser;
use futures::{StreamExt, channel::mpsc::UnboundedReceiver};
use jiff::Timestamp;
use kube::{
    Api, Client,
    api::ListParams,
    core::{ApiResource, DynamicObject, GroupVersionKind},
};
use kube_runtime::{
    Controller,
    controller::{Action, Config},
    reflector::{ObjectRef, Store},
};
use tracing::Instrument;

use self::metrics::{Metrics, Reconciled};

const NAME: &str = "forgeyard-operator";
const RETRY_AFTER: Duration = Duration::from_secs(2);
const CONCURRENCY: u16 = 16;

#[derive(Parser)]
#[command(version, about)]
struct Args {
    /// The install namespace
    #[arg(long)]
    namespace: String,
    #[arg(long)]
    broker_url: String,
    /// A service account token whose audience is the broker. It is read for every call
    #[arg(long)]
    broker_token_file: PathBuf,
    /// The Lease that elects the one replica that acts
    #[arg(long, default_value = NAME)]
    lease: String,
    #[arg(long, default_value = "0.0.0.0:8081")]
    health_listen: SocketAddr,
    /// Where to serve /metrics, over plain HTTP
    #[arg(long)]
    metrics_listen: Option<SocketAddr>,
    #[command(flatten)]
    pods: pod::Settings,
}

struct Operator {
    client: Client,
    namespace: String,
    pods: pod::Settings,
    cache: cache::Cache,
    broker: Arc<broker::Broker>,
    calls: Arc<calls::Calls>,
    traffic: provider::Traffic,
    expiries: trigger::Expiries,
    metrics: Arc<Metrics>,
}

#[derive(Debug, thiserror::Error)]
enum RunError {
    #[error("cannot use the cluster: {0}")]
    Cluster(#[from] kube::Error),
    #[error("the CRD {0} is not installed: install the chart with crds.install=true, or apply crds/manifests")]
    NoCrd(String),
    #[error("cannot serve health checks or metrics: {0}")]
    Serve(#[from] std::io::Error),
    #[error(transparent)]
    Leader(#[from] leader::LeaderError),
    #[error("a watch ended")]
    WatchEnded,
}

fn main() -> ExitCode {
    forgeyard_service::run(NAME, run(Args::parse()))
}

async fn run(args: Args) -> Result<(), RunError> {
    let client = Client::try_default().await?;
    require_crds(&client).await?;
    let listener = tokio::net::TcpListener::bind(args.health_listen).await?;
    tokio::spawn(axum::serve(listener, Router::new().route("/healthz", get("ok"))).into_future());
    let metrics = Arc::new(Metrics::new());
    let scraped = metrics.clone();
    forgeyard_service::metrics::serve(args.metrics_listen, move || scraped.scrape()).await?;
    let (namespace, lease) = (args.namespace.clone(), args.lease.clone());
    leader::while_leading(client.clone(), &namespace, &lease, lead(client, args, metrics)).await?
}

async fn require_crds(client: &Client) -> Result<(), RunError> {
    for crd in forgeyard_crds::definitions() {
        let (group, names) = (&crd.spec.group, &crd.spec.names);
        for version in &crd.spec.versions {
            let kind = GroupVersionKind::gvk(group, &version.name, &names.kind);
            let api = Api::<DynamicObject>::all_with(
                client.clone(),
                &ApiResource::from_gvk_with_plural(&kind, &names.plural),
            );
            match api.list_metadata(&ListParams::default().limit(1)).await {
                Err(kube::Error::Api(status)) if status.code == 404 => {
                    return Err(RunError::NoCrd(format!("{}.{group}", names.plural)));
                }
                listed => listed?,
            };
        }
    }
    Ok(())
}

async fn lead(client: Client, args: Args, metrics: Arc<Metrics>) -> Result<(), RunError> {
    let (wake, queues) = cache::queues();
    let broker = Arc::new(broker::Broker::new(args.broker_url, args.broker_token_file));
    let calls = Arc::new(calls::Calls::new(broker.clone(), wake.any_run()));
    let traffic = provider::Traffic::new(wake.any_run(), wake.providers.clone());
    let triggers = wake.triggers.clone();
    let sinks = cache::Sinks { wake, broker: broker.clone(), calls: calls.clone() };
    let (cache, mut watches) = cache::Cache::start(&client, &args.namespace, &args.pods.models_namespace, sinks);
    cache.ready().await.map_err(|_| RunError::WatchEnded)?;
    metrics.lead(cache.clone());

    let operator = Arc::new(Operator {
        client,
        namespace: args.namespace,
        pods: args.pods,
        cache,
        broker,
        calls,
        traffic,
        expiries: trigger::Expiries::default(),
        metrics,
    });
    tracing::info!("reconciling");
    tokio::select! {
        () = control(&operator, &operator.cache.tasks, queues.tasks, task::reconcile) => {}
        () = control(&operator, &operator.cache.runs, queues.runs, agent::reconcile) => {}
        () = control(&operator, &operator.cache.evaluations, queues.evaluations, evaluation::reconcile) => {}
        () = control(&operator, &operator.cache.providers, queues.providers, provider::reconcile) => {}
        () = control(&operator, &operator.cache.routes, queues.routes, route::reconcile) => {}
        () = control(&operator, &operator.cache.policies, queues.policies, policy::reconcile) => {}
        () = control(&operator, &operator.cache.decisions, queues.decisions, decision::reconcile) => {}
        () = control(&operator, &operator.cache.connections, queues.connections, connection::reconcile) => {}
        () = control(&operator, &operator.cache.triggers, queues.triggers, trigger::reconcile) => {}
        () = trigger::follow_news(&operator, triggers) => {}
        () = report::forever(&operator, queues.reports) => {}
        () = lifecycle::forever(&operator) => {}
        _ = watches.join_next() => {}
    }
    Err(RunError::WatchEnded)
}

/// Runs `reconcile` for each object that the queue names. It returns when to look again, if nothing changes.
async fn control<K, F>(
    operator: &Arc<Operator>,
    store: &Store<K>,
    queue: UnboundedReceiver<ObjectRef<K>>,
    reconcile: fn(Arc<K>, Arc<Operator>) -> F,
) where
    K: cache::Kind,
    F: Future<Output = kube::Result<Option<Timestamp>>> + Send + 'static,
{
    let reconcile = move |object: Arc<K>, operator: Arc<Operator>| {
        let (span, metrics, name) =
            (trace::reconcile(&*object), operator.metrics.clone(), ObjectRef::from_obj(&*object));
        let reconciling = reconcile(object, operator);
        let counted = async move {
            let (started, result) = (Instant::now(), reconciling.await);
            let outcome = match &result {
                Ok(_) => Reconciled::Succeeded,
                // These two only mean that the object has moved on, and its watch is about to say so.
                Err(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found() => Reconciled::Conflict,
                Err(error) => {
                    tracing::warn!(object = %name, error = status::unquoted(error), "cannot reconcile");
                    forgeyard_service::trace::fail("KubernetesApi");
                    Reconciled::Failed
                }
            };
            metrics.reconciled(&K::kind(&()), outcome, started.elapsed());
            let until = |wake: Timestamp| wake.duration_since(Timestamp::now()).try_into().unwrap_or_default();
            result.map(|wake| wake.map_or_else(Action::await_change, |wake| Action::requeue(until(wake))))
        };
        counted.instrument(span)
    };
    Controller::for_stream(futures::stream::pending(), store.clone())
        .with_config(Config::default().concurrency(CONCURRENCY))
        .reconcile_on(queue)
        .run(reconcile, |_, _, _| Action::requeue(RETRY_AFTER), operator.clone())
        .for_each(|_| async {})
        .await;
}
