//! An attempt: check again that the provider may be used, then reuse its answer or get one within the budget.

mod admit;
mod consult;
mod egress;
mod limits;
mod observed;
mod pod_span;
mod reuse;
mod talk;
mod target;
mod think;

use std::time::Duration;

use forgeyard_advisor::{Advice, Brief, FailureSummary, Origin, RootCause, study::Analysis};
use forgeyard_crds::{AiProvider, Attempt};
use forgeyard_domain::{
    budget::Usage,
    evaluation::{CaseScore, Examinee, prompts},
    reason::{Problem, Reason},
    routing::TaskType,
    step::{Context, GATHER_STEP, StepResult},
};
use forgeyard_evaluation::Staged;
use forgeyard_evidence::{Bundle, Redacted};
use forgeyard_service::trace;
use jiff::Timestamp;
use kube::ResourceExt;
use ulid::Ulid;

use self::talk::{BriefTalk, CaseTalk, StudyTalk};
pub(crate) use self::{admit::admitted, think::Thought};
use crate::{
    Broker,
    step::{Step, StepError},
};

/// An attempt whose provider has been admitted.
pub(crate) struct Asking<'a> {
    broker: &'a Broker,
    step: &'a Step,
    attempt: &'a Attempt,
    context: Context,
    provider: AiProvider,
}

/// A model's checked answer.
pub(crate) struct Said<A> {
    pub(crate) answer: A,
    pub(crate) origin: Origin,
    pub(crate) usage: Usage,
    /// What was wrong with the first answer, if this is the second.
    rejected: Option<String>,
    took: Duration,
}

/// The broker's own record of the classes comes before the operator's copy of it.
pub(crate) async fn context(step: &Step) -> Result<Context, StepError> {
    match step.run.result(GATHER_STEP).await? {
        Some(StepResult::Gathered(own)) => Ok(own),
        _ => step.task.context().cloned().ok_or(StepError::NotCurrent),
    }
}

#[tracing::instrument(name = "ai.recommend", skip_all)]
pub(crate) async fn run(broker: &Broker, step: &Step) -> Result<StepResult, StepError> {
    let asking = Asking::admit(broker, step, context(step).await?).await?;
    let (bundle, question) = match forgeyard_copilot::study(step.task.spec.type_) {
        Some(kind) => {
            let analysis: Analysis = step.run.get(asking.context.bundle).await?;
            let studying = kind.open(&analysis)?;
            if !asking.is_rules() && studying.needs_a_model() {
                return asking.reuse_or_advise().await;
            }
            return Ok(asking.unaided(studying.by_rules(), asking.question()?));
        }
        None if asking.is_rules() => asking.inputs().await?,
        None => return asking.reuse_or_advise().await,
    };
    Ok(match step.task.spec.type_ {
        TaskType::RootCauseHypothesis => asking.unaided(forgeyard_advisor::hypotheses_by_rules(&bundle), question),
        _ => asking.unaided(forgeyard_advisor::by_rules(&bundle), question),
    })
}

fn answered(Said { answer: advice, origin, usage, rejected, .. }: Said<Advice>) -> StepResult {
    let rejected = rejected.map(|why| Redacted::new(&why).to_string());
    StepResult::Answered {
        lines_shown: advice.lines_shown,
        recommendation: Box::new(advice.record(origin)),
        usage,
        rejected,
    }
}

impl<'a> Asking<'a> {
    pub(crate) async fn admit(broker: &'a Broker, step: &'a Step, context: Context) -> Result<Self, StepError> {
        let (_, attempt) = step.task.open_attempt().ok_or(StepError::NotCurrent)?;
        let provider = admitted(broker, step, &step.tenant, &attempt.provider, &context).await?;
        trace::note("provider", provider.name_any());
        if step.task.spec.rules_only && provider.spec.rules.is_none() {
            return Err(Reason::ProviderNotAllowed.because("The task has rulesOnly: true.").into());
        }
        Ok(Self { broker, step, attempt, context, provider })
    }

    fn is_rules(&self) -> bool {
        self.provider.spec.rules.is_some()
    }

    pub(crate) fn provider(&self) -> &str {
        &self.attempt.provider
    }

    fn unaided(&self, answer: Advice, question: Option<Redacted>) -> StepResult {
        answered(self.by_rules(answer, question.as_ref()))
    }

    fn by_rules<A>(&self, answer: A, question: Option<&Redacted>) -> Said<A> {
        Said { answer, origin: self.origin(question), usage: Usage::default(), rejected: None, took: Duration::ZERO }
    }

    /// Puts one of an evaluation's cases to the provider.
    pub(crate) async fn score(&self, case: &Staged) -> Result<StepResult, StepError> {
        let scored = |Said { answer, origin, usage, took, .. }: Said<CaseScore>| StepResult::Scored {
            score: CaseScore { latency_ms: took.as_millis() as i64, ..answer },
            usage,
            of: Examinee {
                provider: origin.provider,
                configuration: Some(self.provider.configuration()),
                model: origin.model,
                model_version: origin.model_version,
                prompts: prompts(),
                suite: self.context.bundle,
            },
        };
        match self.is_rules() {
            true => Ok(scored(self.by_rules(case.by_rules(), None))),
            false => self.within_limits(CaseTalk(case), scored).await,
        }
    }

    async fn advise(&self) -> Result<StepResult, StepError> {
        let type_ = self.step.task.spec.type_;
        let Some(kind) = forgeyard_copilot::study(type_) else {
            return match type_ {
                TaskType::RootCauseHypothesis => self.ask(&RootCause, answered).await,
                _ => self.ask(&FailureSummary, answered).await,
            };
        };
        let analysis = self.step.run.get(self.context.bundle).await?;
        self.within_limits(StudyTalk { kind, analysis }, answered).await
    }

    pub(crate) async fn ask<B: Brief>(
        &self,
        brief: &B,
        finish: impl FnOnce(Said<B::Answer>) -> StepResult,
    ) -> Result<StepResult, StepError> {
        self.within_limits(BriefTalk { brief, bundle: self.step.run.get(self.context.bundle).await? }, finish).await
    }

    async fn inputs(&self) -> Result<(Bundle, Option<Redacted>), StepError> {
        Ok((self.step.run.get(self.context.bundle).await?, self.question()?))
    }

    fn question(&self) -> Result<Option<Redacted>, Problem> {
        let question = self.step.task.spec.question.as_ref();
        question.map(|question| Ok(self.step.tenant.redactor(Vec::new())?.line(question))).transpose()
    }

    fn origin(&self, question: Option<&Redacted>) -> Origin {
        Origin {
            id: Ulid::generate().to_string(),
            now: Timestamp::now(),
            bundle: self.context.bundle,
            question: question.map(ToString::to_string),
            provider: self.attempt.provider.clone(),
            model: None,
            model_version: None,
            sampling: None,
        }
    }
}
