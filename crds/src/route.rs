//! ModelRoute: which providers a task tries, in which order.

use forgeyard_domain::routing::TaskType;
use jiff::SignedDuration;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    LabelSelector, NAME_PATTERN, Span,
    conditions::{self, Condition},
};

pub(crate) const MAX_CANDIDATES: usize = 8;
const DEFAULT_QUEUE_MINUTES: i64 = 2;

/// Which tasks the route takes, and where it sends them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, CustomResource, KubeSchema)]
#[kube(
    group = "ai.forgeyard.dev",
    version = "v1alpha1",
    kind = "ModelRoute",
    namespaced,
    category = "forgeyard",
    status = "ModelRouteStatus",
    doc = "ModelRoute lists the providers that tasks try, in order. A task takes a route from its own namespace if one fits, and otherwise one from the install namespace.",
    printcolumn = r#"{"name":"Ready","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].status"}"#,
    printcolumn = r#"{"name":"Priority","type":"integer","jsonPath":".spec.priority"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.conditions[?(@.type==\"Ready\")].message"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct ModelRouteSpec {
    /// The task types that the route takes. Empty means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub task_types: Vec<TaskType>,
    /// The tenants that the route applies to, by their namespace's labels. Unset means all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_selector: Option<LabelSelector>,
    /// Among routes of one namespace that fit, the highest priority wins, then the first by name.
    #[serde(default)]
    #[schemars(range(min = i32::MIN, max = i32::MAX))]
    pub priority: i32,
    /// Moves managed models and InCluster and OnPremises endpoints ahead of External ones. A rules provider keeps its place.
    #[serde(default)]
    pub local_preferred: bool,
    /// The providers to try. A task goes on to the next when one may not be used or fails.
    #[schemars(
        length(min = 1, max = MAX_CANDIDATES),
        extend("x-kubernetes-validations" = [{
            "rule": "self.all(a, self.exists_one(b, a.provider == b.provider))",
            "message": "a provider can be listed only once",
        }])
    )]
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Candidate {
    /// The name of an AiProvider.
    #[schemars(length(max = 253), pattern(NAME_PATTERN))]
    pub provider: String,
    /// How long to wait for a turn on the provider, for its pod to be free, and for that to get a node. The default is 2m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_queue_wait: Option<Span>,
}

impl Candidate {
    pub fn max_queue_wait(&self) -> SignedDuration {
        Span::or_minutes(self.max_queue_wait, DEFAULT_QUEUE_MINUTES)
    }
}

/// Whether the route leads anywhere. Only the operator writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("default" = {"observedGeneration": -1}))]
pub struct ModelRouteStatus {
    /// The generation that the operator last saw, or -1 before it has seen any.
    #[serde(default = "conditions::not_yet_observed")]
    pub observed_generation: i64,
    /// Ready is True if some candidate can be used. Its message names those that cannot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}
