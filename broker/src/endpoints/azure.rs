//! Azure workload identity: trading the pod's federated token for one of Microsoft Entra's.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use forgeyard_crds::AzureWorkloadIdentity;
use forgeyard_domain::{
    reason::{Problem, Reason},
    text::{error_chain, one_line},
};
use jiff::{SignedDuration, Timestamp};
use reqwest::{Client, StatusCode, header::CONTENT_TYPE};
use serde_json::Value;

const DEFAULT_SCOPE: &str = "https://cognitiveservices.azure.com/.default";
const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 64 << 10;
const RENEW_BEFORE: SignedDuration = SignedDuration::from_mins(5);
/// A token is sent again with each retry, for up to half a minute.
const USABLE_UNTIL: SignedDuration = SignedDuration::from_mins(1);

/// Azure's webhook sets these variables in a pod that has its label.
#[derive(clap::Args, Default)]
#[group(id = "azure")]
pub(super) struct Settings {
    #[arg(long, env = "AZURE_AUTHORITY_HOST")]
    azure_authority_host: Option<String>,
    #[arg(long, env = "AZURE_TENANT_ID")]
    azure_tenant_id: Option<String>,
    #[arg(long, env = "AZURE_CLIENT_ID")]
    azure_client_id: Option<String>,
    #[arg(long, env = "AZURE_FEDERATED_TOKEN_FILE")]
    azure_federated_token_file: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
enum ExchangeError {
    #[error("the broker has no {0}. Set the chart's broker.podLabels and broker.serviceAccountAnnotations")]
    Unset(&'static str),
    #[error("cannot read the federated token: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("the authority did not answer: {}", error_chain(.0))]
    Unreachable(#[from] reqwest::Error),
    #[error("the authority answered {0}: {1}")]
    Refused(StatusCode, String),
    #[error("the authority's reply holds no token")]
    NoToken,
}

struct Token {
    value: String,
    expires: Timestamp,
}

/// Held during an exchange, so that calls which start together share one.
type Slot = Arc<tokio::sync::Mutex<Option<Token>>>;

pub(super) struct Tokens {
    http: Client,
    settings: Settings,
    /// By client id and scope.
    slots: parking_lot::Mutex<HashMap<(String, String), Slot>>,
}

impl Tokens {
    pub(super) fn new(http: Client, settings: Settings) -> Self {
        Self { http, settings, slots: parking_lot::Mutex::default() }
    }

    pub(super) async fn token(&self, identity: &AzureWorkloadIdentity, now: Timestamp) -> Result<String, Problem> {
        let failed = |why: &dyn std::fmt::Display| {
            Reason::CredentialsUnavailable.because(format!("Azure workload identity failed: {why}."))
        };
        // Covers the wait for another call's exchange too.
        match tokio::time::timeout(2 * TIMEOUT, self.cached(identity, now)).await {
            Ok(token) => token.map_err(|error| failed(&error)),
            Err(_) => Err(failed(&"the authority did not answer in time")),
        }
    }

    async fn cached(&self, identity: &AzureWorkloadIdentity, now: Timestamp) -> Result<String, ExchangeError> {
        let client_id =
            required(identity.client_id.as_ref().or(self.settings.azure_client_id.as_ref()), "AZURE_CLIENT_ID")?;
        let scope = identity.scope.as_deref().unwrap_or(DEFAULT_SCOPE);
        let slot = self.slots.lock().entry((client_id.to_owned(), scope.to_owned())).or_default().clone();
        let mut slot = slot.lock().await;
        let lasting = |token: &Option<Token>, margin| {
            token.as_ref().filter(|token| token.expires.duration_since(now) > margin).map(|token| token.value.clone())
        };
        if let Some(token) = lasting(&slot, RENEW_BEFORE) {
            return Ok(token);
        }
        match self.exchange(client_id, scope, now).await {
            Ok(token) => Ok(slot.insert(token).value.clone()),
            Err(error) => lasting(&slot, USABLE_UNTIL).ok_or(error),
        }
    }

    async fn exchange(&self, client_id: &str, scope: &str, now: Timestamp) -> Result<Token, ExchangeError> {
        let authority = required(self.settings.azure_authority_host.as_ref(), "AZURE_AUTHORITY_HOST")?;
        let tenant = required(self.settings.azure_tenant_id.as_ref(), "AZURE_TENANT_ID")?;
        let file = self.settings.azure_federated_token_file.as_ref();
        // Read each time, since the kubelet rotates it.
        let assertion =
            tokio::fs::read_to_string(file.ok_or(ExchangeError::Unset("AZURE_FEDERATED_TOKEN_FILE"))?).await?;
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("grant_type", "client_credentials")
            .append_pair("client_id", client_id)
            .append_pair("scope", scope)
            .append_pair("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
            .append_pair("client_assertion", assertion.trim())
            .finish();
        let request = self.http.post(format!("{}/{tenant}/oauth2/v2.0/token", authority.trim_end_matches('/')));
        let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").timeout(TIMEOUT);
        let (mut response, mut body) = (request.body(form).send().await?, Vec::new());
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(ExchangeError::NoToken);
            }
            body.extend(chunk);
        }
        token_in(response.status(), &serde_json::from_slice(&body).unwrap_or_default(), assertion.trim(), now)
    }
}

fn required<'a>(value: Option<&'a String>, variable: &'static str) -> Result<&'a str, ExchangeError> {
    value.map(String::as_str).filter(|value| !value.is_empty()).ok_or(ExchangeError::Unset(variable))
}

fn token_in(status: StatusCode, reply: &Value, assertion: &str, now: Timestamp) -> Result<Token, ExchangeError> {
    if !status.is_success() {
        let said = reply["error_description"].as_str().or(reply["error"].as_str()).unwrap_or("no reason");
        let said = if assertion.is_empty() { said.to_owned() } else { said.replace(assertion, "[REDACTED:token]") };
        return Err(ExchangeError::Refused(status, one_line(&said, 400)));
    }
    let value = reply["access_token"].as_str().filter(|token| !token.is_empty()).ok_or(ExchangeError::NoToken)?;
    // With no lifetime that makes sense, it serves one call.
    let lifetime = SignedDuration::from_secs(reply["expires_in"].as_i64().unwrap_or(0));
    Ok(Token { value: value.to_owned(), expires: now.checked_add(lifetime).unwrap_or(now) })
}

#[cfg(test)]
mod tests;
