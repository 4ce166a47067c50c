//! Only one replica acts. If a deposed one still writes, the resourceVersion on its write stops it.

use kube::Client;
use kube_lease_manager::{LeaseManagerBuilder, LeaseManagerError};

const LEASE_SECONDS: u64 = 15;
const RENEW_SECONDS_BEFORE_END: u64 = 10;

#[derive(Debug, thiserror::Error)]
pub(crate) enum LeaderError {
    #[error("cannot use the lease: {0}")]
    Lease(#[from] LeaseManagerError),
    #[error("lost the lease, so stopping")]
    Lost,
}

/// Waits for the lease, then runs `work` until a signal. The lease is given back, so that the next leader starts at once.
pub(crate) async fn while_leading<E>(
    client: Client,
    namespace: &str,
    name: &str,
    work: impl Future<Output = Result<(), E>>,
) -> Result<Result<(), E>, LeaderError> {
    let host = std::env::var("HOSTNAME").unwrap_or_default();
    let manager = LeaseManagerBuilder::new(client, name)
        .with_namespace(namespace)
        .with_identity(format!("{host}_{}", ulid::Ulid::generate()))
        .with_duration(LEASE_SECONDS)
        .with_grace(RENEW_SECONDS_BEFORE_END)
        .build()
        .await?;
    let (mut leads, renewing) = manager.watch().await;
    let leading = async {
        tracing::info!(lease = name, "waiting to lead");
        leads.wait_for(|leads| *leads).await.map_err(|_| LeaderError::Lost)?;
        tokio::select! {
            outcome = work => Ok(outcome),
            _ = leads.wait_for(|leads| !*leads) => Err(LeaderError::Lost),
        }
    };
    let outcome = tokio::select! {
        outcome = leading => outcome,
        () = forgeyard_service::terminated() => Ok(Ok(())),
    };
    drop(leads);
    let _ = tokio::time::timeout(std::time::Duration::from_secs(5), renewing).await;
    outcome
}
