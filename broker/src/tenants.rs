//! Borrowing a tenant's identity. The broker has no rights of its own on tenant data.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use forgeyard_domain::{audit::Chain, reason::Reason};
use forgeyard_sources::{Cluster, SourceError};
use k8s_openapi::api::{
    authentication::v1::{TokenRequest, TokenRequestSpec},
    core::v1::ServiceAccount,
};
use kube::{Api, Client, Config, api::PostParams, config::AuthInfo};
use parking_lot::Mutex;

/// Reads evidence, and can write nothing.
pub(crate) const READER: &str = "forgeyard-ai";
/// Creates and deletes sandbox Jobs, and can read nothing.
pub(crate) const SANDBOX: &str = "forgeyard-ai-sandbox";
/// The shortest life that Kubernetes gives a token.
const TOKEN_SECONDS: i64 = 600;
const REUSE_FOR: Duration = Duration::from_secs(300);

/// By the namespace's uid, so that a reused name inherits nothing.
type Account = (String, &'static str);

pub(crate) struct Tenants {
    client: Client,
    config: Config,
    borrowed: Mutex<HashMap<Account, (Client, Instant)>>,
}

impl Tenants {
    pub(crate) fn new(client: Client, config: Config) -> Self {
        Self { client, config, borrowed: Mutex::default() }
    }

    pub(crate) async fn cluster_as(
        &self,
        Chain { namespace, uid }: &Chain,
        account: &'static str,
    ) -> Result<Cluster, SourceError> {
        let key = (uid.clone(), account);
        let known = {
            let mut borrowed = self.borrowed.lock();
            borrowed.retain(|_, (_, since)| since.elapsed() < REUSE_FOR);
            borrowed.get(&key).map(|(client, _)| client.clone())
        };
        let client = match known {
            Some(client) => client,
            None => {
                let client = self.borrow(namespace, account).await?;
                self.borrowed.lock().insert(key, (client.clone(), Instant::now()));
                client
            }
        };
        Ok(Cluster { client, namespace: namespace.to_owned() })
    }

    /// For when a token stops working, as it does if its account is made anew.
    pub(crate) fn forget(&self, uid: &str) {
        self.borrowed.lock().retain(|(tenant, _), _| tenant != uid);
    }

    async fn borrow(&self, namespace: &str, account: &str) -> Result<Client, SourceError> {
        let spec = TokenRequestSpec { expiration_seconds: Some(TOKEN_SECONDS), ..TokenRequestSpec::default() };
        let request = TokenRequest { spec, ..TokenRequest::default() };
        let accounts = Api::<ServiceAccount>::namespaced(self.client.clone(), namespace);
        let token = match accounts.create_token_request(account, &PostParams::default(), &request).await {
            Ok(granted) => granted.status.map(|status| status.token).unwrap_or_default(),
            Err(kube::Error::Api(status)) if status.is_forbidden() || status.is_not_found() => {
                let message = format!(
                    "Namespace {namespace} is not a tenant of Forgeyard AI. An admin can run `forgeyard ai enable {namespace}`, or add it to the chart's `tenants`."
                );
                return Err(Reason::TenantNotEnabled.because(message).into());
            }
            Err(error) => return Err(error.into()),
        };
        // The whole of auth_info is replaced, so that none of the broker's own credentials go along.
        let mut config = self.config.clone();
        config.auth_info = AuthInfo { token: Some(token.into()), ..AuthInfo::default() };
        Ok(Client::try_from(config)?)
    }
}
