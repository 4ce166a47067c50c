//! A model server that already runs, and how the broker proves itself to it.

use forgeyard_domain::{model::ModelApi, routing::Locality};
use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{KeyRef, URL_PATTERN};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("[has(self.apiKeySecretRef), has(self.tokenFile), has(self.azureWorkloadIdentity)].filter(set, set).size() <= 1")
        .message("set at most one of apiKeySecretRef, tokenFile and azureWorkloadIdentity"),
    validation = Rule::new("!has(self.apiVersion) || self.api == 'AzureOpenAI'").message("apiVersion is only for the AzureOpenAI api")
)]
pub struct Endpoint {
    /// The server's API. OpenAI is for any server with that chat completions API, such as vLLM, Gemini or a gateway.
    pub api: ModelApi,
    /// The base URL. For OpenAI, /chat/completions is added to it, so it often ends in /v1. For the others, the host is enough.
    #[schemars(length(max = 2048), pattern(URL_PATTERN))]
    pub url: String,
    /// For AzureOpenAI, an api-version such as 2024-10-21. Unset means the v1 API, which needs none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 32), pattern(r"^[-a-z0-9]+$"))]
    pub api_version: Option<String>,
    /// A Secret in the install namespace that holds the API key. It is read for every call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_secret_ref: Option<KeyRef>,
    /// The name of a file in the chart's broker.tokenVolume that holds a bearer token. It is read for every call.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), pattern(r"^[a-zA-Z0-9_][-._a-zA-Z0-9]*$"))]
    pub token_file: Option<String>,
    /// Sign in to Microsoft Entra as the broker's service account, with no key. Write `azureWorkloadIdentity: {}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub azure_workload_identity: Option<AzureWorkloadIdentity>,
    /// Where the server is. Evidence goes to one that is not InCluster only if an AiPolicy lets it.
    #[serde(default)]
    pub locality: Locality,
    /// Where the server keeps data, such as EU. Unset never satisfies an AiPolicy's residency rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub residency: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AzureWorkloadIdentity {
    /// The identity's client id. The default is the one that the broker's service account is annotated with.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 36), pattern(r"^[-0-9a-fA-F]{36}$"))]
    pub client_id: Option<String>,
    /// What the token is for. The default is https://cognitiveservices.azure.com/.default, and only the scopes of Azure's AI services are allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), pattern(r"^https://(cognitiveservices|ai)\.azure\.(com|us|cn)/\.default$"))]
    pub scope: Option<String>,
}
