//! AiAgentRun: an investigation in bounded steps.

mod source;
mod status;
mod view;

use std::collections::BTreeMap;

use forgeyard_domain::{agent::Tool, routing::DataClass, source::MAX_SANDBOX_JOBS};
use jiff::SignedDuration;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{source::*, status::*, view::owner_of};
use crate::{
    Budget, EvidenceInput, Labels, NAME_PATTERN, Resources, Span, Subject, Toleration, selector::labels_schema,
};

pub const MAX_STEPS: i32 = 48;
const DEFAULT_STEPS: i32 = 16;
const DEFAULT_SANDBOX_JOBS: i32 = 5;
const DEFAULT_REPEATS: i32 = 3;
/// Both ends, 2,000 commits, and a few that are skipped.
const BISECT_PROBES: i32 = 16;

/// What to find out, with which tools and within which limits. Only control can be changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, CustomResource, KubeSchema)]
#[kube(
    group = "ai.forgeyard.dev",
    version = "v1alpha1",
    kind = "AiAgentRun",
    namespaced,
    category = "forgeyard",
    status = "AiAgentRunStatus",
    doc = "AiAgentRun investigates a failure in bounded steps. A model picks each step, the broker checks and takes it, and a person approves any that has an effect. What it found is written once to status.recommendation.",
    validation = Rule::new("!has(oldSelf.status) || !has(oldSelf.status.recommendation) || (has(self.status) && has(self.status.recommendation))")
        .message("status.recommendation cannot be removed"),
    printcolumn = r#"{"name":"Phase","type":"string","jsonPath":".status.phase"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[?(@.type==\"Succeeded\")].reason"}"#,
    printcolumn = r#"{"name":"Steps","type":"integer","jsonPath":".status.spent.steps"}"#,
    printcolumn = r#"{"name":"Reproduction","type":"string","jsonPath":".status.recommendation.reproduction.verdict"}"#,
    printcolumn = r#"{"name":"Fix","type":"string","jsonPath":".status.verification.outcome","priority":1}"#,
    printcolumn = r#"{"name":"Cost","type":"string","jsonPath":".status.usage.cost"}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name":"Summary","type":"string","jsonPath":".status.recommendation.summary","priority":1}"#
)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new(
        "self.goal == oldSelf.goal && self.subject == oldSelf.subject && self.capabilities == oldSelf.capabilities \
         && (has(self.evidence) ? has(oldSelf.evidence) && self.evidence == oldSelf.evidence : !has(oldSelf.evidence)) \
         && (has(self.dataClasses) ? has(oldSelf.dataClasses) && self.dataClasses == oldSelf.dataClasses : !has(oldSelf.dataClasses)) \
         && (has(self.budget) ? has(oldSelf.budget) && self.budget == oldSelf.budget : !has(oldSelf.budget)) \
         && (has(self.source) ? has(oldSelf.source) && self.source == oldSelf.source : !has(oldSelf.source)) \
         && (has(self.repair) ? has(oldSelf.repair) && self.repair == oldSelf.repair : !has(oldSelf.repair)) \
         && (has(self.fixedOrder) && self.fixedOrder) == (has(oldSelf.fixedOrder) && oldSelf.fixedOrder) \
         && (has(self.sandbox) ? has(oldSelf.sandbox) && self.sandbox == oldSelf.sandbox : !has(oldSelf.sandbox))"
    ).message("only spec.control can be changed: create a new AiAgentRun"),
    validation = Rule::new("oldSelf.control != 'Cancel' || self.control == 'Cancel'").message("Cancel is final"),
    validation = Rule::new("!has(self.evidence) || self.evidence.all(e, has(e.configMap) || has(e.upload))")
        .message("an agent's evidence is in ConfigMaps: for a CI service's artifacts and files, use an AiTask"),
    validation = Rule::new("!has(self.subject.ci) || !has(self.subject.ci.pipeline)")
        .message("a pipeline has no one failure to look into: name one of its runs"),
    validation = Rule::new("!has(self.source) || has(self.source.connection) || has(self.subject.ci)")
        .message("spec.source needs a connection and a repository, unless the subject is a CI run"),
    validation = Rule::new("!has(self.source) || (has(self.sandbox) && has(self.sandbox.command) && size(self.sandbox.command) > 0)")
        .message("spec.source is for a sandbox: give spec.sandbox an image and a command"),
    validation = Rule::new("has(self.source) || self.capabilities.all(c, !(c in ['RequestBisect', 'RequestRepair']))")
        .message("RequestBisect and RequestRepair need spec.source. For a CI run's own repository, set source: {}"),
    validation = Rule::new("!('OpenChangeProposal' in self.capabilities) || 'RequestRepair' in self.capabilities")
        .message("OpenChangeProposal takes only a verified patch, so it needs RequestRepair"),
    validation = Rule::new("!(has(self.fixedOrder) && self.fixedOrder) || self.capabilities.all(c, !(c in ['ReadLogs', 'SearchEvidence', 'DraftPatch']))")
        .message("with fixedOrder no model picks a step, so list capabilities without ReadLogs, SearchEvidence and DraftPatch"),
    validation = Rule::new("!has(self.subject.object) || !(self.subject.object.kind in ['Deployment', 'CronJob'])")
        .message("a Deployment or CronJob has no one failure to look into: name one of its pods or Jobs"),
    validation = Rule::new("!has(self.subject.named) || (has(self.evidence) && size(self.evidence) > 0)")
        .message("a named subject has no logs of its own: list some under spec.evidence"),
    validation = Rule::new("!has(self.evidence) || self.evidence.all(e, !has(e.upload))")
        .message("an agent reads its evidence again at each step, so it takes no upload: use a ConfigMap")
)]
pub struct AiAgentRunSpec {
    /// What to find out, in your own words.
    #[schemars(length(min = 1, max = 2000))]
    pub goal: String,
    /// What the run is about. Its tools reach nothing else but the evidence below.
    pub subject: Subject,
    /// More to read, such as reports or source files in a ConfigMap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub evidence: Vec<EvidenceInput>,
    /// Classes to add to those that policy gives the evidence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8))]
    pub data_classes: Vec<DataClass>,
    /// The tools that it may ask for. The default is those that only read. CreateRecommendation need not be listed.
    #[serde(default = "reading_tools")]
    #[schemars(length(max = 16))]
    pub capabilities: Vec<Tool>,
    /// If true, code takes each capability once, in the order listed, and no model plans or picks a step.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fixed_order: bool,
    /// Hard limits, with a task's defaults. Policy fills in and caps them: see status.budget. Time that is spent paused or waiting for approval does not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<RunBudget>,
    /// What a reproduction, a bisect and a repair run. A person writes it, and no model can change it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Sandbox>,
    /// A repository for the sandbox. The broker puts its files in the command's working directory, with no credential and no .git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<RunSource>,
    /// How RequestRepair looks for a fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
    /// Pause and Cancel stop the step that is under way. Cancel is final.
    #[serde(default)]
    pub control: Control,
}

impl AiAgentRunSpec {
    /// With room for a bisect and a repair, where it has them and states no limit.
    pub fn asked_budget(&self) -> RunBudget {
        let (asked, of) =
            (self.budget.unwrap_or_default(), |tool, more| i32::from(self.capabilities.contains(&tool)) * more);
        let steps = DEFAULT_STEPS + of(Tool::RequestRepair, 3 * self.max_rounds());
        let jobs = DEFAULT_SANDBOX_JOBS
            + of(Tool::RequestBisect, BISECT_PROBES * self.source_repeats())
            + of(Tool::RequestRepair, self.most_repair_jobs());
        RunBudget {
            max_steps: asked.max_steps.or(Some(steps.min(MAX_STEPS))),
            max_sandbox_jobs: asked.max_sandbox_jobs.or(Some(jobs.min(MAX_SANDBOX_JOBS))),
            ..asked
        }
    }
}

pub fn reading_tools() -> Vec<Tool> {
    vec![Tool::ReadRun, Tool::ReadLogs, Tool::SearchEvidence, Tool::CompareRuns]
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Control {
    #[default]
    Run,
    Pause,
    Cancel,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunBudget {
    #[serde(flatten)]
    pub common: Budget,
    /// Model steps and tool steps together, with the plan. The default is 16, and 3 more for each round of a repair.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = MAX_STEPS))]
    pub max_steps: Option<i32>,
    /// The default is 5, and more for a bisect and a repair.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = MAX_SANDBOX_JOBS))]
    pub max_sandbox_jobs: Option<i32>,
}

impl RunBudget {
    pub fn steps(self) -> usize {
        self.max_steps.unwrap_or(DEFAULT_STEPS).unsigned_abs() as usize
    }

    pub fn sandbox_jobs(self) -> i32 {
        self.max_sandbox_jobs.unwrap_or(DEFAULT_SANDBOX_JOBS)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.image) || !has(self.command)",
    "message": "a command needs an image",
}]))]
pub struct Sandbox {
    /// The image. Without one, the failed container's image and command are run, if a policy has agents.reproduceSubject.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 512))]
    pub image: Option<String>,
    /// The command. It runs as user 65532 with HOME=/tmp, and no token, Secret or network.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32), inner(length(max = 8192)))]
    pub command: Vec<String>,
    /// For each Job. The default limits are 1 CPU, 1Gi of memory and 1Gi of disk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// How many times a reproduction runs it. The default is 3.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 20))]
    pub repeats: Option<i32>,
    /// The deadline of each Job. The default is 5m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Span>,
    /// The nodes that may run it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(schema_with = "labels_schema")]
    pub node_selector: Labels,
    /// The taints that it tolerates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub tolerations: Vec<Toleration>,
    /// Such as gvisor.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), pattern(NAME_PATTERN))]
    pub runtime_class_name: Option<String>,
}

impl Sandbox {
    pub fn repeats(&self) -> i32 {
        self.repeats.unwrap_or(DEFAULT_REPEATS)
    }

    pub fn timeout(&self) -> SignedDuration {
        Span::or_minutes(self.timeout, 5)
    }
}
