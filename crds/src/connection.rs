//! AiConnection: a service outside the cluster, its credential, and which tenants may do what through it.

use forgeyard_domain::{
    parameters::Matcher,
    reason::{Problem, Reason},
    routing::{DataClass, Locality},
};
use kube::{CustomResource, KubeSchema, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    KeyRef, URL_PATTERN,
    conditions::{self, Condition},
    provider::default_classes,
};

/// Where the service is, and who may use it. Set exactly one of github, gitlab, jenkins, prometheus, slack and webhook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, CustomResource, KubeSchema)]
#[kube(
    group = "ai.forgeyard.dev",
    version = "v1alpha1",
    kind = "AiConnection",
    category = "forgeyard",
    status = "AiConnectionStatus",
    doc = "AiConnection is a CI service to read runs from, a Prometheus to read metrics from, or a place to send reports to. Its Secrets are in the install namespace, and a tenant gets only what spec.grants gives it.",
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].message"}"#
)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("[has(self.github), has(self.gitlab), has(self.jenkins), has(self.prometheus), has(self.slack), has(self.webhook)].filter(set, set).size() == 1")
        .message("set exactly one of github, gitlab, jenkins, prometheus, slack and webhook"),
    validation = Rule::new("!has(self.grants) || self.grants.all(g, (has(self.slack) || has(self.webhook)) ? g.allow == ['Notify'] : has(self.prometheus) ? g.allow == ['Read'] : !('Notify' in g.allow) && has(g.repositories))")
        .message("a grant for slack or webhook allows [Notify], and one for prometheus [Read]. One for a CI service lists repositories, and allows Read, Comment or Propose")
)]
pub struct AiConnectionSpec {
    /// GitHub or GitHub Enterprise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub github: Option<GitHub>,
    /// GitLab, hosted or your own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gitlab: Option<GitLab>,
    /// A Jenkins controller.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jenkins: Option<Jenkins>,
    /// Prometheus, or a server with its query API.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prometheus: Option<Prometheus>,
    /// A Slack incoming webhook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slack: Option<Slack>,
    /// A URL that is sent each report as JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook: Option<Webhook>,
    /// Who may do what. With none, no tenant may use the connection.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 128))]
    pub grants: Vec<Grant>,
    /// The classes of evidence that a report may quote. For any other, the report says where to read the answer.
    #[serde(default = "default_classes")]
    #[schemars(length(max = 8))]
    pub allowed_data_classes: Vec<DataClass>,
    /// Where the service is. It decides whether the proxy is used, and what policy asks of a report.
    #[serde(default)]
    pub locality: Locality,
    /// Where the service keeps data, such as EU. Unset never satisfies an AiPolicy's residency rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub residency: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.app) != has(self.tokenSecretRef)",
    "message": "set exactly one of app and tokenSecretRef",
}]))]
pub struct GitHub {
    /// The API's URL. For GitHub Enterprise Server it ends in /api/v3.
    #[serde(default = "github_com")]
    #[schemars(length(max = 256), pattern(URL_PATTERN))]
    pub url: String,
    /// A GitHub App. Each token that the broker makes of it is for one repository, and lasts an hour.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<GitHubApp>,
    /// An access token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_secret_ref: Option<KeyRef>,
    /// The secret that GitHub signs workflow_run webhooks with. Without it, none is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook_secret_ref: Option<KeyRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitHubApp {
    /// The App's id.
    #[schemars(range(min = 1, max = i32::MAX))]
    pub id: i64,
    /// Its private key, as the PEM file that GitHub gives.
    pub private_key_secret_ref: KeyRef,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitLab {
    /// The server's URL, without /api/v4.
    #[serde(default = "gitlab_com")]
    #[schemars(length(max = 256), pattern(URL_PATTERN))]
    pub url: String,
    /// An access token with the scope read_api, or api to comment and propose.
    pub token_secret_ref: KeyRef,
    /// The secret token or signing token of its pipeline webhooks. Without it, none is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook_secret_ref: Option<KeyRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Jenkins {
    /// The controller's URL.
    #[schemars(length(max = 256), pattern(URL_PATTERN))]
    pub url: String,
    /// A user with the permissions Overall/Read and Job/Read.
    #[schemars(length(max = 253))]
    pub user: String,
    /// That user's API token.
    pub token_secret_ref: KeyRef,
    /// The secret that a pipeline signs its webhook with. Without it, none is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub webhook_secret_ref: Option<KeyRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Prometheus {
    /// The server's URL, without /api/v1.
    #[schemars(length(max = 256), pattern(URL_PATTERN))]
    pub url: String,
    /// A bearer token, if it needs one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_secret_ref: Option<KeyRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Slack {
    /// The incoming webhook's URL, which is its credential.
    pub url_secret_ref: KeyRef,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Webhook {
    /// Where to POST.
    #[schemars(length(max = 2048), pattern(URL_PATTERN))]
    pub url: String,
    /// If set, the header Forgeyard-Signature holds sha256= and the body's HMAC with this secret, in hex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signing_secret_ref: Option<KeyRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    /// The tenants, by name. A * stands for any characters.
    #[schemars(length(min = 1, max = 64), inner(length(min = 1, max = 63)))]
    pub namespaces: Vec<String>,
    /// Repositories or Jenkins projects, in any case. A * stands for any characters but /, and a last part of ** for all below.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 64), inner(length(min = 1, max = 255)))]
    pub repositories: Vec<String>,
    /// For prometheus, what every series that is read must match. {namespace} in a pattern stands for the tenant's name. The default is that the label namespace is that name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 8))]
    pub matchers: Vec<Matcher>,
    /// Read runs, logs, files and metrics. Comment on pull and merge requests. Propose a change, as a draft pull or merge request from a new branch. Notify through slack or webhook.
    #[schemars(length(min = 1, max = 4))]
    pub allow: Vec<Right>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Right {
    Read,
    Comment,
    Notify,
    Propose,
}

/// Whether the connection works. Only the operator writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("default" = {"observedGeneration": -1}))]
pub struct AiConnectionStatus {
    /// The generation that the operator last saw, or -1 before it has seen any.
    #[serde(default = "conditions::not_yet_observed")]
    pub observed_generation: i64,
    /// Ready is True if its Secrets exist and a CI service or Prometheus accepts the credential. It is checked every five minutes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

fn github_com() -> String {
    "https://api.github.com".to_owned()
}

fn gitlab_com() -> String {
    "https://gitlab.com".to_owned()
}

impl AiConnection {
    pub fn not_found(name: &str) -> Problem {
        Reason::ConnectionNotFound.because(format!("There is no AiConnection {name}."))
    }

    /// `repository` is `None` for Notify.
    pub fn grants(&self, namespace: &str, right: Right, repository: Option<&str>) -> Result<(), Problem> {
        self.grant(namespace, right, repository).map(drop)
    }

    /// What a tenant's every query must hold. The first grant that names the tenant decides.
    pub fn matchers(&self, namespace: &str) -> Result<Vec<Matcher>, Problem> {
        let own = [Matcher { label: "namespace".to_owned(), pattern: "{namespace}".to_owned() }];
        let stated = &self.grant(namespace, Right::Read, None)?.matchers;
        // A namespace's name holds nothing that a regular expression reads as special.
        let filled = |it: &Matcher| Matcher { pattern: it.pattern.replace("{namespace}", namespace), ..it.clone() };
        Ok(if stated.is_empty() { &own[..] } else { stated }.iter().map(filled).collect())
    }

    fn grant(&self, namespace: &str, right: Right, repository: Option<&str>) -> Result<&Grant, Problem> {
        let gives = |grant: &&Grant| {
            grant.allow.contains(&right)
                && grant.namespaces.iter().any(|pattern| is_match(pattern, namespace))
                && repository.is_none_or(|name| grant.repositories.iter().any(|pattern| is_match(pattern, name)))
        };
        self.spec.grants.iter().find(gives).ok_or_else(|| {
            Reason::NotGranted.because(format!(
                "AiConnection {} does not grant namespace {namespace} {right:?}{}. An admin can add that to its spec.grants.",
                self.name_any(),
                repository.map(|name| format!(" on {name}")).unwrap_or_default()
            ))
        })
    }

    pub fn webhook_secret(&self) -> Option<&KeyRef> {
        let AiConnectionSpec { github, gitlab, jenkins, .. } = &self.spec;
        let github = github.as_ref().map(|it| &it.webhook_secret_ref);
        let others = gitlab.as_ref().map(|it| &it.webhook_secret_ref);
        github.or(others).or(jenkins.as_ref().map(|it| &it.webhook_secret_ref))?.as_ref()
    }
}

fn is_match(pattern: &str, name: &str) -> bool {
    let glob = globset::GlobBuilder::new(pattern).literal_separator(true).case_insensitive(true).build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(name))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn one_grant_must_give_the_namespace_the_repository_and_the_right() {
        let grants = json!([
            {"namespaces": ["pay", "team-*"], "repositories": ["acme/pay-*"], "allow": ["Read"]},
            {"namespaces": ["web"], "repositories": ["acme/web/**"], "allow": ["Read", "Comment"]},
        ]);
        let connection = AiConnection::new("c", serde_json::from_value(json!({"grants": grants})).unwrap());
        let may = |namespace, right, repository| connection.grants(namespace, right, Some(repository)).is_ok();
        assert!(may("pay", Right::Read, "Acme/Pay-API") && may("team-a", Right::Read, "acme/pay-"));
        assert!(may("web", Right::Comment, "acme/web/shop/ui"));
        assert!(!may("pay", Right::Comment, "acme/pay-api") && !may("payroll", Right::Read, "acme/pay-api"));
        assert!(!may("pay", Right::Read, "acme/web/shop") && !may("pay", Right::Read, "acme/pay-x/secrets"));
        assert!(!may("web", Right::Read, "acme/website") && !may("pay", Right::Read, "evil/acme/pay-api"));
    }
}
