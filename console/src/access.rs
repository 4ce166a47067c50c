//! Whose credentials a request acts with.

use axum::http::{HeaderMap, StatusCode, header::AUTHORIZATION};
use forgeyard_client::{ClientError, Cluster, Location};
use kube::{Config, config::AuthInfo};

use crate::failure::Failure;

pub struct Access(Credentials);

enum Credentials {
    Own(Cluster),
    /// The configuration has no credential in it.
    Bearer(Location, Box<Config>),
}

impl Access {
    /// Every request acts with the kubeconfig, so the server must listen on loopback alone.
    pub async fn own(location: &Location) -> Result<Self, ClientError> {
        Ok(Self(Credentials::Own(location.connect_with(location.config_without_retries().await?)?)))
    }

    /// Each request acts with its own bearer token. The kubeconfig only says where the cluster is.
    pub async fn bearer(location: Location) -> Result<Self, ClientError> {
        // A client certificate would win over the token, and impersonation would go with it.
        let mut config = location.config_without_retries().await?;
        config.auth_info = AuthInfo::default();
        Ok(Self(Credentials::Bearer(location, Box::new(config))))
    }

    pub(crate) fn is_own(&self) -> bool {
        matches!(self.0, Credentials::Own(_))
    }

    /// In `namespace`, or else in the server's default.
    pub(crate) fn cluster(&self, headers: &HeaderMap, namespace: Option<&str>) -> Result<Cluster, Failure> {
        let cluster = match &self.0 {
            Credentials::Own(cluster) => cluster.clone(),
            Credentials::Bearer(location, config) => {
                let absent = || Failure::new(StatusCode::UNAUTHORIZED, "the request has no bearer token");
                let mut config = Config::clone(config);
                config.auth_info.token = Some(bearer_token(headers).ok_or_else(absent)?.into());
                location.connect_with(config)?
            }
        };
        Ok(match namespace {
            Some(namespace) => cluster.within(namespace)?,
            None => cluster,
        })
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    Some(token.trim()).filter(|token| scheme.eq_ignore_ascii_case("bearer") && !token.is_empty())
}
