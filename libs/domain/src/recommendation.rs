//! The record that a task leaves. No field has a schema default, which would alter old records.

mod failure;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::failure::{Citation, Failure, TestCounts};
use crate::{
    agent::Reproduction,
    bisect::Bisection,
    comparison::Comparison,
    digest::Digest,
    model::Sampling,
    repair::Verification,
    section::{
        cost::CostFacts, custom::CustomAnswer, migration::Migration, pipeline::PipelineFacts, query::QueryResult,
        reliability::ReliabilityFacts, resources::ResourceFacts, review::Review, runbook::RunbookFacts,
        tests::TestSelection,
    },
    source::{ChangeProposal, Checkout},
};

pub const MAX_CITATIONS: usize = 16;
pub const MAX_FAILURES: usize = 8;
pub const MAX_HYPOTHESES: usize = 5;
pub const MAX_SUGGESTIONS: usize = 10;
pub const MAX_ACTIONS: usize = 4;
pub const MAX_LISTED: usize = 16;
pub const MAX_NAME_BYTES: usize = 512;
pub const MAX_PROSE_BYTES: usize = 1024;
pub const MAX_EXCERPT_BYTES: usize = 4096;
pub const MAX_PATCH_BYTES: usize = 16 << 10;

const WITHHELD: &str = "Withheld.";

/// Advice for a person to weigh. It never changes a CI result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recommendation {
    /// A ULID.
    #[schemars(length(max = 26))]
    pub id: String,
    /// Model: a language model wrote the summary, explanations and next steps. Rules: code wrote everything.
    pub generated_by: GeneratedBy,
    /// What the advice is about.
    pub category: Category,
    /// What went wrong, or what was found, in a sentence or two.
    #[schemars(length(max = MAX_PROSE_BYTES))]
    pub summary: String,
    /// How well the evidence supports the summary. Code caps what a model claims.
    pub confidence: Confidence,
    /// The lines that the advice rests on, best first. Code copies them from the redacted evidence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_CITATIONS))]
    pub evidence: Vec<Citation>,
    /// One entry per distinct failure.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_FAILURES))]
    pub failures: Vec<Failure>,
    /// At least this many more distinct failures were found than are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted_failures: Option<i64>,
    /// The counts of the JUnit reports that were read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestCounts>,
    /// What may be behind the failure, likeliest first. None is a verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_HYPOTHESES))]
    pub hypotheses: Vec<Hypothesis>,
    /// What code concluded from running the failure again in a sandbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reproduction: Option<Reproduction>,
    /// The commits that an agent's run was about, and those that its sandbox ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Box<Checkout>>,
    /// What code concluded from searching for the first commit that fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bisect: Option<Box<Bisection>>,
    /// What became of each patch of a repair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification: Option<Box<Verification>>,
    /// The draft pull or merge request that was opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_proposal: Option<Box<ChangeProposal>>,
    /// What code found worth doing, most important first. A model can order and explain them, and cannot add or drop one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_SUGGESTIONS))]
    pub suggestions: Vec<Suggestion>,
    /// How many more were found than are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted_suggestions: Option<i64>,
    /// PipelineOptimization: the critical path, and the jobs with their times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<Box<PipelineFacts>>,
    /// TestSelectionHint: the tests to run first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_selection: Option<Box<TestSelection>>,
    /// ResourceTuning: usage, and the requests, limits and timeout to set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Box<ResourceFacts>>,
    /// CostOptimization: where the money went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Box<CostFacts>>,
    /// ReliabilityRecommendation: burn rates, the rollout and recurring failures.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reliability: Option<Box<ReliabilityFacts>>,
    /// MigrationAssistance: a Tekton draft, and how each construct fares in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub migration: Option<Box<Migration>>,
    /// CodeReviewAssistance: draft comments on changed lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Box<Review>>,
    /// NaturalLanguageQuery: the query that was run, and its rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<Box<QueryResult>>,
    /// RunbookAssistance: quoted steps and a timeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runbook: Option<Box<RunbookFacts>>,
    /// Custom: the fields of an admin's schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom: Option<Box<CustomAnswer>>,
    /// Drafts for a person to take up. Nothing has applied them, and only the one that verification names has been tested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_ACTIONS))]
    pub actions: Vec<SuggestedAction>,
    /// What the model said that the checks could not tie to evidence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_LISTED), inner(length(max = MAX_PROSE_BYTES)))]
    pub unsupported: Vec<String>,
    /// If true, the evidence is of a class that status does not quote, so all text drawn from it is left out. `forgeyard ai recommendations show` gets it for those who may read it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<bool>,
    /// For a task that repeats another, where the two answers disagree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    /// What produced this record.
    pub provenance: Provenance,
    /// The same for recommendations that one model made from the same evidence and question.
    pub fingerprint: Digest,
}

impl Recommendation {
    /// What a decision names. It is the same whether or not the text is withheld.
    pub fn digest(&self) -> Digest {
        Digest::of_parts([self.id.clone(), self.fingerprint.to_string()])
    }

    pub fn is_verified(&self, action: &SuggestedAction) -> bool {
        self.verification.as_ref().and_then(|verification| verification.verified()) == Some(action.digest)
    }

    /// Leaves where to look, and what code concluded. A model's words go too, since they can quote.
    pub fn withhold(self) -> Self {
        // Every field is named, so that a new one cannot slip through. A job's or step's name may be read from the log.
        let failure = |Failure { exit_code, cause, signature, evidence, .. }| Failure {
            job: None,
            step: None,
            exit_code,
            test: None,
            file: None,
            line: None,
            cause,
            signature,
            also_in: Vec::new(),
            explanation: WITHHELD.to_owned(),
            next_step: WITHHELD.to_owned(),
            evidence,
        };
        let hypothesis = |Hypothesis { evidence, .. }| Hypothesis {
            statement: WITHHELD.to_owned(),
            evidence,
            next_experiment: WITHHELD.to_owned(),
        };
        let suggestion = |Suggestion { kind, evidence, .. }| Suggestion {
            kind,
            title: WITHHELD.to_owned(),
            finding: WITHHELD.to_owned(),
            explanation: None,
            next_step: WITHHELD.to_owned(),
            estimate: None,
            evidence,
        };
        Self {
            id: self.id,
            generated_by: self.generated_by,
            category: self.category,
            summary: "The text is withheld because of the evidence's class.".to_owned(),
            confidence: self.confidence,
            evidence: self.evidence.into_iter().map(|citation| Citation { excerpt: None, ..citation }).collect(),
            failures: self.failures.into_iter().map(failure).collect(),
            omitted_failures: self.omitted_failures,
            tests: self.tests,
            hypotheses: self.hypotheses.into_iter().map(hypothesis).collect(),
            reproduction: self.reproduction,
            source: self.source,
            bisect: self.bisect.map(|bisect| Box::new(Bisection { title: None, ..*bisect })),
            verification: self.verification.map(|verification| Box::new(verification.withhold())),
            change_proposal: self.change_proposal,
            suggestions: self.suggestions.into_iter().map(suggestion).collect(),
            omitted_suggestions: self.omitted_suggestions,
            pipeline: None,
            test_selection: None,
            resources: None,
            cost: None,
            reliability: None,
            migration: None,
            review: None,
            query: None,
            runbook: None,
            custom: None,
            actions: self.actions.into_iter().map(|action| SuggestedAction { diff: None, ..action }).collect(),
            unsupported: Vec::new(),
            withheld: Some(true),
            comparison: self.comparison,
            provenance: self.provenance,
            fingerprint: self.fingerprint,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum GeneratedBy {
    Model,
    Rules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Category {
    Informational,
    Debugging,
    Performance,
    Testing,
    Cost,
    Reliability,
    Migration,
    Review,
    History,
    Operations,
    Custom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum Confidence {
    Unknown,
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum Cause {
    Code,
    Test,
    Lint,
    Dependency,
    Network,
    Permission,
    Resources,
    Timeout,
    Config,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hypothesis {
    /// What may be the cause.
    #[schemars(length(max = MAX_PROSE_BYTES))]
    pub statement: String,
    /// Positions in the recommendation's evidence, counted from 0.
    #[schemars(length(max = MAX_CITATIONS))]
    pub evidence: Vec<i32>,
    /// What would show whether it is right. It is text, and nothing runs it.
    #[schemars(length(max = MAX_PROSE_BYTES))]
    pub next_experiment: String,
}

/// All but the explanation comes from code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Suggestion {
    /// What sort it is, for programs, such as MissingCache.
    #[schemars(length(max = 63))]
    pub kind: String,
    /// It in a few words.
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub title: String,
    /// The facts and numbers behind it.
    #[schemars(length(max = MAX_PROSE_BYTES))]
    pub finding: String,
    /// Why it matters, as a model put it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_PROSE_BYTES))]
    pub explanation: Option<String>,
    /// What to do. It is text, and nothing runs it.
    #[schemars(length(max = MAX_PROSE_BYTES))]
    pub next_step: String,
    /// What that might save. It is an estimate, not a measurement.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub estimate: Option<String>,
    /// Positions in the recommendation's evidence, counted from 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = MAX_CITATIONS))]
    pub evidence: Vec<i32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuggestedAction {
    /// What sort of action it is.
    #[serde(rename = "type")]
    pub type_: ActionType,
    /// The evidence that it edits.
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub source: String,
    /// The diff's digest.
    pub digest: Digest,
    /// A unified diff, which code made from its own edits or a model's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_PATCH_BYTES))]
    pub diff: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ActionType {
    DraftSourcePatch,
    DraftPipelinePatch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Provenance {
    /// The AiProvider that answered.
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub provider: String,
    /// The model that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub model: Option<String>,
    /// A digest of a managed model's weights, or the name that an endpoint reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = MAX_NAME_BYTES))]
    pub model_version: Option<String>,
    /// A digest of the instructions that the model was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_template: Option<Digest>,
    /// The version of the answer's schema.
    pub schema_version: i32,
    /// The sampling settings that were sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampling: Option<Sampling>,
    /// When the record was made.
    #[schemars(length(max = 40))]
    pub generated_at: Timestamp,
    /// The id of the recommendation that this one repeats. The request was identical, so no model was asked again.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 26))]
    pub reused_from: Option<String>,
}
