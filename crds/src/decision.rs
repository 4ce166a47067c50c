//! AiDecision: what a person makes of a recommendation.

use forgeyard_domain::{
    digest::Digest,
    lifecycle::{Action, LifecycleState, Rating},
    step::RunKind,
};
use jiff::Timestamp;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    NAME_PATTERN,
    conditions::{self, Condition},
};

/// How many decisions a task's status keeps. The audit log has them all.
pub const MAX_DECISIONS: usize = 16;

/// The decision. It cannot be changed or taken back: to change your mind, make another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, CustomResource, KubeSchema)]
#[kube(
    group = "ai.forgeyard.dev",
    version = "v1alpha1",
    kind = "AiDecision",
    namespaced,
    category = "forgeyard",
    status = "AiDecisionStatus",
    doc = "AiDecision accepts, rejects, applies or rates a recommendation, or approves or denies an AiAgentRun's pending action. It is weighed once, and copied into its target's status and the audit log.",
    printcolumn = r#"{"name":"Target","type":"string","jsonPath":".spec.target.name"}"#,
    printcolumn = r#"{"name":"Action","type":"string","jsonPath":".spec.action"}"#,
    printcolumn = r#"{"name":"By","type":"string","jsonPath":".spec.by.user"}"#,
    printcolumn = r#"{"name":"Outcome","type":"string","jsonPath":".status.conditions[?(@.type==\"Succeeded\")].reason"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name":"Status","type":"string","jsonPath":".status.conditions[?(@.type==\"Succeeded\")].message","priority":1}"#
)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("self == oldSelf").message("spec is immutable: create a new AiDecision"),
    validation = Rule::new("(self.action == 'Feedback') == has(self.rating)")
        .message("Feedback needs a rating, and no other action takes one"),
    validation = Rule::new("self.action != 'Apply' || has(self.digest)")
        .message("Apply needs a digest: copy the task's status.lifecycle.digest"),
    validation = Rule::new("!(self.action in ['Approve', 'Deny']) || (has(self.digest) && self.target.kind == 'AiAgentRun')")
        .message("Approve and Deny are for an AiAgentRun, and need its status.pendingAction.digest")
)]
pub struct AiDecisionSpec {
    /// What is decided on.
    pub target: DecisionTarget,
    /// Accept or Reject the advice, Apply it to record that you acted on it, or give Feedback. Approve or Deny a run's pending action.
    pub action: Action,
    /// The target's status.lifecycle.digest or status.pendingAction.digest, so that the decision counts only for what you read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// Who decides.
    pub by: Decider,
    /// For Feedback. After Incorrect or Unsafe, the answer is not reused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rating: Option<Rating>,
    /// Why, for other people. It is copied into the task's status, but not into the audit log.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub comment: Option<String>,
    /// What you did about it, such as a pull request's URL, a commit or job/NAME.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 512))]
    pub link: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DecisionTarget {
    /// The object's kind.
    pub kind: RunKind,
    /// Its name, in the decision's namespace.
    #[schemars(length(max = 253), pattern(NAME_PATTERN))]
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decider {
    /// Your own user name, as `kubectl auth whoami` prints it. The API server refuses any other.
    #[schemars(length(min = 1, max = 512))]
    pub user: String,
}

/// Whether the decision counted. Only the operator writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("default" = {"observedGeneration": -1}))]
pub struct AiDecisionStatus {
    /// The generation that the operator last saw, or -1 before it has seen any.
    #[serde(default = "conditions::not_yet_observed")]
    pub observed_generation: i64,
    /// Succeeded becomes True or False for good. Ready, Reconciling and Stalled mirror it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lifecycle {
    /// Generated, then Viewed. A person makes it Accepted, Rejected or Applied. Until one does, a newer answer to the same request makes it Superseded, and age makes it Expired.
    pub state: LifecycleState,
    /// What an AiDecision names to bind itself to this recommendation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// The AiTask whose answer superseded it.
    #[serde(rename = "supersededBy", skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub superseded_by: Option<String>,
    /// The latest decisions that counted, oldest first. An Apply is always kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_DECISIONS))]
    pub decisions: Vec<Decided>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decided {
    /// The AiDecision's uid.
    #[schemars(length(max = 36))]
    pub uid: String,
    /// What was decided.
    pub action: Action,
    /// By whom.
    #[schemars(length(max = 512))]
    pub user: String,
    /// When it counted.
    #[schemars(length(max = 40))]
    pub time: Timestamp,
    /// The feedback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rating: Option<Rating>,
    /// The person's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub comment: Option<String>,
    /// What they did about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 512))]
    pub link: Option<String>,
}

impl AiDecision {
    pub fn succeeded(&self) -> Option<&Condition> {
        conditions::find(&self.status.as_ref()?.conditions, conditions::SUCCEEDED)
    }

    pub fn is_finished(&self) -> bool {
        self.succeeded().is_some_and(Condition::is_settled)
    }
}

impl Lifecycle {
    pub fn generated(digest: Digest) -> Self {
        Self { state: LifecycleState::Generated, digest: Some(digest), superseded_by: None, decisions: Vec::new() }
    }
}
