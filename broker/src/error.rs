//! Why the broker could not do something, outside a step.

use std::time::Duration;

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use forgeyard_domain::step::BROKER_AUDIENCE;
use kube_runtime::watcher;

use crate::store::StoreError;

const RETRY_AFTER: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub(crate) enum BrokerError {
    #[error("a service account token with the audience {BROKER_AUDIENCE} is needed")]
    Unauthenticated,
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    BadRequest(String),
    #[error("{0}")]
    Busy(String),
    #[error("the Kubernetes API failed: {0}")]
    Api(#[from] kube::Error),
    #[error("a watch failed: {0}")]
    Watch(#[from] watcher::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl IntoResponse for BrokerError {
    fn into_response(self) -> Response {
        let status = match &self {
            Self::Unauthenticated => StatusCode::UNAUTHORIZED,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::BadRequest(_) => StatusCode::BAD_REQUEST,
            Self::Busy(_) => StatusCode::TOO_MANY_REQUESTS,
            Self::Api(_) | Self::Watch(_) | Self::Store(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        tracing::warn!(error = %self, "refused a request");
        match self {
            // Its text may name the bucket.
            Self::Store(_) => (status, "the broker cannot use its store, and its log says why").into_response(),
            _ => (status, self.to_string()).into_response(),
        }
    }
}

/// Runs `work` for ever, with a pause whenever it ends.
pub(crate) async fn retry<F: Future<Output = Result<(), BrokerError>>>(what: &str, work: impl Fn() -> F) {
    loop {
        if let Err(error) = work().await {
            tracing::warn!(%error, "cannot {what}");
        }
        tokio::time::sleep(RETRY_AFTER).await;
    }
}
