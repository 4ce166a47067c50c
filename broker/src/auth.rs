//! Who calls the broker, and what RBAC lets them do. Only a token that was made for the broker counts.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use forgeyard_domain::{audit::Caller, digest::Digest, reader::Permission, step::BROKER_AUDIENCE};
use k8s_openapi::api::{
    authentication::v1::{TokenReview, TokenReviewSpec, UserInfo},
    authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
};
use kube::{Api, Client, api::PostParams};
use parking_lot::Mutex;

use crate::error::BrokerError;

/// As long as the API server itself remembers a token.
const REMEMBER_FOR: Duration = Duration::from_secs(10);
const REFUSALS_APART: Duration = Duration::from_secs(60);
const CREDENTIAL_ID: &str = "authentication.kubernetes.io/credential-id";

pub(crate) struct Callers {
    client: Client,
    operator: String,
    last_accepted: Mutex<Option<(Digest, Instant)>>,
    last_refused: Mutex<HashMap<String, Instant>>,
}

#[derive(Clone)]
pub(crate) struct User(UserInfo);

impl User {
    pub(crate) fn caller(&self) -> Caller {
        let credential_id = self.0.extra.as_ref().and_then(|extra| extra.get(CREDENTIAL_ID)?.first().cloned());
        Caller { user: self.0.username.clone().unwrap_or_default(), credential_id }
    }
}

impl Callers {
    pub(crate) fn new(client: Client, operator: String) -> Self {
        Self { client, operator, last_accepted: Mutex::default(), last_refused: Mutex::default() }
    }

    pub(crate) async fn require_operator(&self, token: &str) -> Result<(), BrokerError> {
        let digest = Digest::of(token);
        if self.last_accepted.lock().is_some_and(|(known, at)| known == digest && at.elapsed() < REMEMBER_FOR) {
            return Ok(());
        }
        if self.identify(token).await?.caller().user != self.operator {
            return Err(BrokerError::Forbidden("only the operator may ask for that".to_owned()));
        }
        *self.last_accepted.lock() = Some((digest, Instant::now()));
        Ok(())
    }

    pub(crate) async fn identify(&self, token: &str) -> Result<User, BrokerError> {
        if token.is_empty() {
            return Err(BrokerError::Unauthenticated);
        }
        let spec =
            TokenReviewSpec { token: token.to_owned().into(), audiences: Some(vec![BROKER_AUDIENCE.to_owned()]) };
        let review = TokenReview { spec, ..TokenReview::default() };
        let status =
            Api::all(self.client.clone()).create(&PostParams::default(), &review).await?.status.unwrap_or_default();
        let for_us = status.audiences.iter().flatten().any(|audience| audience == BROKER_AUDIENCE);
        status
            .user
            .filter(|_| for_us && status.authenticated == Some(true))
            .map(User)
            .ok_or(BrokerError::Unauthenticated)
    }

    /// No namespace means in all of them.
    pub(crate) async fn may(
        &self,
        User(user): &User,
        permission: Permission,
        namespace: Option<&str>,
    ) -> kube::Result<bool> {
        let attributes = ResourceAttributes {
            group: Some("ai.forgeyard.dev".to_owned()),
            resource: Some("aitasks".to_owned()),
            verb: Some(permission.to_string()),
            namespace: namespace.map(str::to_owned),
            ..ResourceAttributes::default()
        };
        let UserInfo { username, uid, groups, extra } = user.clone();
        let spec = SubjectAccessReviewSpec {
            user: username,
            uid,
            groups,
            extra,
            resource_attributes: Some(attributes),
            non_resource_attributes: None,
        };
        let review = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
        let review = Api::all(self.client.clone()).create(&PostParams::default(), &review).await?;
        Ok(review.status.is_some_and(|status| status.allowed))
    }

    /// Whether a refusal of this caller is worth a record. Any pod can get a token, and must not fill the store.
    pub(crate) fn is_newly_refused(&self, user: &str) -> bool {
        let mut refused = self.last_refused.lock();
        refused.retain(|_, at| at.elapsed() < REFUSALS_APART);
        !refused.contains_key(user) && refused.insert(user.to_owned(), Instant::now()).is_none()
    }
}
