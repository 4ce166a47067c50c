//! An evaluation as the tasks that it is made of, which exist only in memory. A case is thus queued, charged and
//! audited as any task is.

use forgeyard_domain::{
    budget::Usage,
    evaluation::Scores,
    routing::TaskType,
    step::{RunKind, StepRequest},
};
use kube::ResourceExt;

use super::{AiEvaluation, EvaluationProgress};
use crate::{
    AiTask, AiTaskSpec, AiTaskStatus, Budget, Candidate, Span, Subject,
    conditions::{self, Condition},
};

impl AiEvaluation {
    /// For each provider.
    pub const DEFAULT_SECONDS: u64 = 2 * 3600;
    pub const DEFAULT_TOKENS: i64 = 1_000_000;

    pub fn succeeded(&self) -> Option<&Condition> {
        conditions::find(&self.status.as_ref()?.conditions, conditions::SUCCEEDED)
    }

    pub fn is_finished(&self) -> bool {
        self.succeeded().is_some_and(Condition::is_settled)
    }

    pub fn result(&self) -> Option<&Scores> {
        self.status.as_ref()?.result.as_ref()
    }

    pub fn progress(&self) -> Option<&EvaluationProgress> {
        self.status.as_ref()?.progress.as_ref()
    }

    pub fn request(&self) -> StepRequest {
        StepRequest {
            kind: RunKind::AiEvaluation,
            namespace: self.namespace().unwrap_or_default(),
            name: self.name_any(),
        }
    }

    pub fn budget(&self) -> Budget {
        let providers = 1 + u8::from(self.spec.baseline.is_some());
        let usual = Budget {
            max_duration: Some(Span::from_secs(Self::DEFAULT_SECONDS * u64::from(providers))),
            max_total_tokens: Some(Self::DEFAULT_TOKENS * i64::from(providers)),
            max_cost: None,
        };
        self.status.as_ref().and_then(|status| status.budget).unwrap_or(self.spec.budget.unwrap_or_default().or(usual))
    }

    /// The provider whose turn it is: the baseline comes second.
    pub fn examinee(&self) -> &str {
        self.spec.baseline.as_ref().filter(|_| self.result().is_some()).unwrap_or(&self.spec.provider)
    }

    /// What stands for a step's task in claims, the store and the ledger.
    pub fn step_uid(&self, number: i32) -> String {
        format!("{}.{number}", self.uid().unwrap_or_default())
    }

    /// The whole evaluation: its cases as evidence, and its ending.
    pub fn as_task(&self) -> AiTask {
        let own = self.status.as_ref();
        let subject = Subject { object: None, named: None, ci: None };
        let spec = AiTaskSpec {
            data_classes: self.spec.data_classes.clone(),
            ..AiTaskSpec::new(TaskType::FailureSummary, subject)
        };
        let status = AiTaskStatus {
            conditions: own.map(|it| it.conditions.clone()).unwrap_or_default(),
            budget: Some(self.budget()),
            deadline: own.and_then(|it| it.deadline),
            context: own.and_then(|it| it.context.clone()),
            ..AiTaskStatus::default()
        };
        AiTask { metadata: self.metadata.clone(), spec, status: Some(status) }
    }

    /// The step under way. Its budget is what is left, given that at least `spent` has gone.
    pub fn turn(&self, spent: Usage) -> Option<AiTask> {
        let progress = self.progress().filter(|_| !self.is_finished())?;
        let (mut task, whole) = (self.as_task(), self.budget());
        let spent = spent.at_least(self.status.as_ref()?.usage.unwrap_or_default());
        task.metadata.uid = Some(self.step_uid(progress.step));
        let status = task.status.as_mut()?;
        status.budget = Some(Budget {
            max_total_tokens: whole.max_total_tokens.map(|most| (most - spent.tokens()).max(0)),
            max_cost: whole.max_cost.map(|most| most.saturating_sub(spent.cost)),
            ..whole
        });
        status.candidates = vec![Candidate::of(self.examinee())];
        status.attempts.extend(progress.attempt.clone());
        Some(task)
    }
}
