//! Who may call the broker: the operator, with a token made for the broker.

use std::time::{Duration, Instant};

use forgeyard_domain::{digest::Digest, step::BROKER_AUDIENCE};
use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec};
use kube::{Api, Client, api::PostParams};
use parking_lot::Mutex;

/// As long as the API server itself remembers a token.
const REMEMBER_FOR: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub(crate) enum AuthError {
    #[error("a service account token with the audience {BROKER_AUDIENCE} is needed")]
    Unauthenticated,
    #[error("only the operator may ask for steps")]
    Forbidden,
    #[error("cannot review the token: {0}")]
    Review(#[from] kube::Error),
}

pub(crate) struct Callers {
    reviews: Api<TokenReview>,
    operator: String,
    last_accepted: Mutex<Option<(Digest, Instant)>>,
}

impl Callers {
    pub(crate) fn new(client: Client, operator: String) -> Self {
        Self { reviews: Api::all(client), operator, last_accepted: Mutex::default() }
    }

    pub(crate) async fn require_operator(&self, token: &str) -> Result<(), AuthError> {
        if token.is_empty() {
            return Err(AuthError::Unauthenticated);
        }
        let digest = Digest::of(token);
        if self.last_accepted.lock().is_some_and(|(known, at)| known == digest && at.elapsed() < REMEMBER_FOR) {
            return Ok(());
        }
        let spec =
            TokenReviewSpec { token: token.to_owned().into(), audiences: Some(vec![BROKER_AUDIENCE.to_owned()]) };
        let review = TokenReview { spec, ..TokenReview::default() };
        let status = self.reviews.create(&PostParams::default(), &review).await?.status.unwrap_or_default();
        let for_us = status.audiences.iter().flatten().any(|audience| audience == BROKER_AUDIENCE);
        if status.authenticated != Some(true) || !for_us {
            return Err(AuthError::Unauthenticated);
        }
        if status.user.and_then(|user| user.username).as_ref() != Some(&self.operator) {
            return Err(AuthError::Forbidden);
        }
        *self.last_accepted.lock() = Some((digest, Instant::now()));
        Ok(())
    }
}
