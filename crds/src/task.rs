//! AiTask: one question about one subject, answered once.

pub use forgeyard_domain::format::EvidenceFormat;
use forgeyard_domain::{
    budget::Usage,
    parameters::Parameters,
    reason::{MAX_MESSAGE_BYTES, Reason},
    recommendation::Recommendation,
    routing::{DataClass, TaskType},
    step::{Context, RunKind, StepRequest},
    trigger::Delivery,
};
use jiff::Timestamp;
use kube::{CustomResource, KubeSchema, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Budget, Candidate, KEY_PATTERN, Lifecycle, MAX_CANDIDATES, NAME_PATTERN, Repeat, Subject,
    conditions::{self, Condition},
};

pub(crate) const MAX_REPORTS: usize = 4;

/// What to explain, and within which limits. It cannot be changed: to try again, create another task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, CustomResource, KubeSchema)]
#[kube(
    group = "ai.forgeyard.dev",
    version = "v1alpha1",
    kind = "AiTask",
    namespaced,
    category = "forgeyard",
    status = "AiTaskStatus",
    doc = "AiTask asks for one explanation of a CI failure, or one study of a pipeline, a change or a workload. The answer is written once to status.recommendation. Deleting a task cancels it.",
    validation = Rule::new("!has(oldSelf.status) || !has(oldSelf.status.recommendation) || (has(self.status) && has(self.status.recommendation))")
        .message("status.recommendation cannot be removed"),
    printcolumn = r#"{"name":"Type","type":"string","jsonPath":".spec.type","priority":1}"#,
    printcolumn = r#"{"name":"Phase","type":"string","jsonPath":".status.phase"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.conditions[?(@.type==\"Succeeded\")].reason"}"#,
    printcolumn = r#"{"name":"Provider","type":"string","jsonPath":".status.recommendation.provenance.provider"}"#,
    printcolumn = r#"{"name":"Cause","type":"string","jsonPath":".status.recommendation.failures[0].cause"}"#,
    printcolumn = r#"{"name":"Cost","type":"string","jsonPath":".status.usage.cost"}"#,
    printcolumn = r#"{"name":"State","type":"string","jsonPath":".status.lifecycle.state","priority":1}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name":"Summary","type":"string","jsonPath":".status.recommendation.summary","priority":1}"#
)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("self == oldSelf").message("spec is immutable: create a new AiTask to ask again"),
    validation = Rule::new("!has(self.repeat) || !has(self.report)").message("a repeat is not reported"),
    validation = Rule::new("!has(self.subject.named) || (has(self.evidence) && size(self.evidence) > 0) || self.type in ['NaturalLanguageQuery', 'Custom']")
        .message("a named subject has no logs of its own: list some under spec.evidence"),
    validation = Rule::new("has(self.subject.ci) || !has(self.evidence) || self.evidence.all(e, has(e.configMap) || has(e.upload) || has(e.prometheus))")
        .message("file, artifact and diff are read from a run: set subject.ci"),
    validation = Rule::new("has(self.subject.ci) || !has(self.report) || self.report.all(r, !has(r.comment))")
        .message("a comment goes to the pull or merge request of a run: set subject.ci"),
    validation = Rule::new("self.type in ['FailureSummary', 'RootCauseHypothesis'] || !has(self.report) || self.report.all(r, !has(r.comment))")
        .message("only a failure's explanation is posted as a comment"),
    validation = Rule::new("!(self.type in ['FailureSummary', 'RootCauseHypothesis']) || !(has(self.subject.object) && self.subject.object.kind in ['Deployment', 'CronJob'] || has(self.subject.ci) && has(self.subject.ci.pipeline))")
        .message("a Deployment, CronJob or pipeline has no one failure to explain: name one of its pods, Jobs or runs"),
    validation = Rule::new("!has(self.evidence) || self.evidence.filter(e, has(e.prometheus)).size() <= (self.type in ['ResourceTuning', 'ReliabilityRecommendation'] ? 1 : 0)")
        .message("only ResourceTuning and ReliabilityRecommendation read prometheus, and only one"),
    validation = Rule::new("(self.type == 'Custom') == (has(self.parameters) && has(self.parameters.customType))")
        .message("type Custom and parameters.customType go together"),
    validation = Rule::new("self.type != 'NaturalLanguageQuery' || has(self.question) || has(self.parameters) && has(self.parameters.query)")
        .message("a NaturalLanguageQuery needs a question, or parameters.query")
)]
pub struct AiTaskSpec {
    /// What to do. FailureSummary says what failed, cites the lines that show it, and suggests a next step. RootCauseHypothesis adds ranked guesses at why, each with an experiment. The others study the evidence that is listed: see the manual's page on task types.
    #[serde(rename = "type")]
    pub type_: TaskType,
    /// What the task is about. Set exactly one of object, ci and named.
    pub subject: Subject,
    /// Something that the model's summary should answer. A rules provider reads it only for NaturalLanguageQuery and RunbookAssistance.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 2000))]
    pub question: Option<String>,
    /// What some types need to know beside their evidence.
    #[serde(default, skip_serializing_if = "Parameters::is_empty")]
    pub parameters: Parameters,
    /// More evidence, beside what the subject has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub evidence: Vec<EvidenceInput>,
    /// Classes to add to those that policy gives the evidence. They can only narrow where it goes and who reads it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8))]
    pub data_classes: Vec<DataClass>,
    /// Hard limits on time, tokens and cost. Policy fills in and caps them: see status.budget. With no policy, 15m, 40000 tokens and any cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// If true, no model sees the evidence, and a rules provider answers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rules_only: bool,
    /// Where to send the answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_REPORTS))]
    pub report: Vec<ReportTo>,
    /// Asks another provider about what an earlier task gathered. The rest of the spec must be as that task's. A route's shadows and `forgeyard ai replay` set it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<Repeat>,
}

impl AiTaskSpec {
    pub fn new(type_: TaskType, subject: Subject) -> Self {
        Self {
            type_,
            subject,
            question: None,
            parameters: Parameters::default(),
            evidence: Vec::new(),
            data_classes: Vec::new(),
            budget: None,
            rules_only: false,
            report: Vec::new(),
            repeat: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "has(self.comment) != has(self.connection)",
    "message": "set exactly one of comment and connection",
}]))]
pub struct ReportTo {
    /// Keep one comment on the run's pull or merge request. Write `comment: {}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<Empty>,
    /// The name of a slack or webhook AiConnection that grants this namespace Notify.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), pattern(NAME_PATTERN))]
    pub connection: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Empty {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "[has(self.configMap), has(self.upload), has(self.artifact), has(self.file), has(self.diff), has(self.prometheus)].filter(set, set).size() == 1",
    "message": "set exactly one of configMap, upload, artifact, file, diff and prometheus",
}]))]
pub struct EvidenceInput {
    /// How to read it. By default its content decides. Any may be gzipped, or several in a zip.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<EvidenceFormat>,
    /// An entry of a ConfigMap in the task's namespace, in data or binaryData.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map: Option<KeyRef>,
    /// The id of a file that `forgeyard ai explain-failure --upload` has sent to the broker. It serves one task.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 26))]
    pub upload: Option<String>,
    /// An artifact of the run: its name in GitHub, and its path in GitLab and Jenkins.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 255))]
    pub artifact: Option<String>,
    /// The path of a file in the repository, at the run's commit. It makes the evidence SourceCode.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 255))]
    pub file: Option<String>,
    /// The changes of the run's pull or merge request. They make the evidence SourceCode. Write `diff: {}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<Empty>,
    /// The subject's usage, or the requests that parameters.slos name, from Prometheus.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prometheus: Option<ConnectionRef>,
    /// If true, the task goes on without it when it cannot be read, and lists it in status.context.missing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionRef {
    /// The name of an AiConnection that grants this namespace Read.
    #[schemars(length(max = 253), pattern(NAME_PATTERN))]
    pub connection: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeyRef {
    /// The object's name.
    #[schemars(length(max = 253), pattern(NAME_PATTERN))]
    pub name: String,
    /// The entry's key.
    #[schemars(length(max = 240), pattern(KEY_PATTERN))]
    pub key: String,
}

/// How the task is going, and its answer. Only the operator writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("default" = {"observedGeneration": -1}))]
pub struct AiTaskStatus {
    /// The generation that the operator last saw, or -1 before it has seen any.
    #[serde(default = "conditions::not_yet_observed")]
    pub observed_generation: i64,
    /// A ULID for this task.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 26))]
    pub id: Option<String>,
    /// Succeeded is Unknown while the task runs, then True or False for good. Ready, Reconciling and Stalled mirror it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// For display. Programs should read the Succeeded condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    /// The limits that the task was given: spec.budget, as policy filled it in and capped it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// When the task fails if it has no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 40))]
    pub deadline: Option<Timestamp>,
    /// The ModelRoute that was chosen, as namespace/name.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 317))]
    pub route: Option<String>,
    /// The route's candidates when it was chosen, in the order in which they are tried.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_CANDIDATES))]
    pub candidates: Vec<Candidate>,
    /// The evidence that was gathered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Context>,
    /// One entry for each candidate that was tried or passed over. It is written before the work starts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_CANDIDATES))]
    pub attempts: Vec<Attempt>,
    /// What all attempts consumed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The answer. The API server refuses to change or remove it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "self == oldSelf",
        "message": "status.recommendation is written once and cannot be changed",
    }]))]
    pub recommendation: Option<Recommendation>,
    /// What has become of the recommendation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifecycle: Option<Lifecycle>,
    /// One entry for each of spec.report, once the task has ended.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_REPORTS))]
    pub reports: Vec<Delivery>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// The AiProvider.
    #[schemars(length(max = 253))]
    pub provider: String,
    /// The inference pod in the models namespace, for a managed provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub pod: Option<String>,
    /// Queued, Starting or Running while it lasts; then Succeeded, or the reason why not.
    pub outcome: Reason,
    /// What is happening, or what went wrong.
    #[schemars(length(max = MAX_MESSAGE_BYTES))]
    pub message: String,
    /// When the attempt began.
    #[schemars(length(max = 40))]
    pub started_at: Timestamp,
    /// When it is cut short, so that a rules provider later in the route has time to answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 40))]
    pub deadline: Option<Timestamp>,
    /// When it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 40))]
    pub finished_at: Option<Timestamp>,
}

/// Set on a task, with any value, once a person has read its recommendation.
pub const VIEWED_ANNOTATION: &str = "ai.forgeyard.dev/viewed";
/// On the Jobs and pods of a sandbox.
pub const SANDBOX_LABEL: &str = "ai.forgeyard.dev/sandbox";
/// On a Job, Pod or ConfigMap, a class that evidence from it has.
pub const DATA_CLASS_LABEL: &str = "ai.forgeyard.dev/data-class";

impl AiTask {
    pub fn request(&self) -> StepRequest {
        StepRequest { kind: RunKind::AiTask, namespace: self.namespace().unwrap_or_default(), name: self.name_any() }
    }

    pub fn context(&self) -> Option<&Context> {
        self.status.as_ref()?.context.as_ref()
    }

    pub fn recommendation(&self) -> Option<&Recommendation> {
        self.status.as_ref()?.recommendation.as_ref()
    }

    pub fn lifecycle(&self) -> Option<&Lifecycle> {
        self.status.as_ref()?.lifecycle.as_ref()
    }

    /// What the task was given, or before that what it asks for.
    pub fn budget(&self) -> Budget {
        self.status.as_ref().and_then(|status| status.budget).or(self.spec.budget).unwrap_or_default()
    }

    /// The operator has written nothing yet. The API server gives even such a task a status.
    pub fn is_new(&self) -> bool {
        self.status.as_ref().is_none_or(|status| status.deadline.is_none())
    }

    pub fn succeeded(&self) -> Option<&Condition> {
        conditions::find(&self.status.as_ref()?.conditions, conditions::SUCCEEDED)
    }

    pub fn is_finished(&self) -> bool {
        self.succeeded().is_some_and(Condition::is_settled)
    }

    /// Whether it has ended, and some report has not.
    pub fn has_reports_due(&self) -> bool {
        let ended = self.status.iter().flat_map(|status| &status.reports).filter(|it| it.finished_at.is_some());
        self.is_finished() && ended.count() < self.spec.report.len()
    }

    /// The attempt under way, with its step number.
    pub fn open_attempt(&self) -> Option<(usize, &Attempt)> {
        let attempts = &self.status.as_ref()?.attempts;
        attempts.last().filter(|attempt| attempt.finished_at.is_none()).map(|attempt| (attempts.len(), attempt))
    }
}
