//! Putting a question to a model: what it may spend, cutting it short, and settling its bill.

use std::time::{Duration, Instant};

use forgeyard_advisor::{Consultation, Origin};
use forgeyard_domain::{
    model::Tokens,
    reason::{Problem, Reason},
    recommendation::MAX_NAME_BYTES,
    step::{RunKind, StepResult},
    text::one_line,
};
use forgeyard_evidence::Redacted;
use forgeyard_providers::Adapter;
use jiff::Timestamp;
use kube::ResourceExt;

use super::{
    Asking, Said, admit::gate, egress::Egress, limits::Limits, observed::Observed, talk::Talk, target::Target,
};
use crate::{
    ledger::{Call, Tab},
    step::{Step, StepError},
};

/// Of a task's own. More than any scheme of cost centres needs.
const MOST_LABELS: usize = 32;

impl Asking<'_> {
    pub(super) async fn within_limits<T: Talk>(
        &self,
        talk: T,
        finish: impl FnOnce(Said<T::Answer>) -> StepResult,
    ) -> Result<StepResult, StepError> {
        let Self { broker, step, provider, attempt, .. } = self;
        if provider.spec.managed.is_some() && attempt.pod.is_none() {
            return Ok(StepResult::NotYet { message: "There is no answer to reuse, so a pod is needed.".to_owned() });
        }
        let question = self.question()?;
        let (target, limits) = (Target::of(broker, step, provider, attempt).await?, self.limits().await?);
        let egress = Egress::new(self, &target, &limits);
        let (consultation, took) = self.consult(talk, &egress, &target, &limits, question.as_ref()).await;
        let usage = limits.bill(consultation.tokens, took);
        egress.settle(usage).await;
        Ok(match consultation.advice {
            Ok(answer) => {
                let reported = consultation.model_version.map(|it| one_line(&Redacted::new(&it), MAX_NAME_BYTES));
                let model_version = target.weights.clone().or(reported);
                // Only the answer itself can tell that a vendor has moved an alias.
                if let Some(model_version) = model_version.clone() {
                    match gate(broker, step, &step.tenant, provider, Some(&model_version)).await {
                        Ok(()) => {}
                        Err(StepError::Final(problem)) => {
                            return Ok(StepResult::Moved { problem, usage, model_version });
                        }
                        Err(error) => {
                            let why =
                                format!("The evaluations could not be read, so the answer was discarded: {error}.");
                            return Ok(StepResult::Failed { problem: Reason::NotEvaluated.because(why), usage });
                        }
                    }
                }
                let origin = Origin {
                    model: provider.spec.model.clone(),
                    model_version,
                    sampling: provider.spec.sampling.clone(),
                    ..self.origin(question.as_ref())
                };
                finish(Said { answer, origin, usage, rejected: consultation.rejected, took })
            }
            Err(Problem { reason: Reason::Queued, message }) => StepResult::NotYet { message },
            // A server's error text is as untrusted as a log, and may quote the prompt.
            Err(Problem { reason, .. }) if is_from_the_server(reason) && !self.context.is_shown() => {
                let message = "The server's words are withheld, since they could quote evidence of this class.";
                StepResult::Failed { problem: reason.because(message), usage }
            }
            Err(Problem { reason, message }) => {
                StepResult::Failed { problem: reason.because(&*Redacted::new(&message)), usage }
            }
        })
    }

    async fn consult<T: Talk>(
        &self,
        talk: T,
        egress: &Egress<'_>,
        target: &Target,
        limits: &Limits,
        question: Option<&Redacted>,
    ) -> (Consultation<T::Answer>, Duration) {
        let model = Observed(Adapter {
            server: target.server.clone(),
            context_window: limits.room.context_window,
            model: self.provider.spec.model.clone().unwrap_or_default(),
            max_output_tokens: limits.room.output_tokens,
            sampling: self.provider.spec.sampling.clone().unwrap_or_default(),
            authorize: egress,
        });
        let cut_short = async {
            let why = tokio::select! {
                () = tokio::time::sleep(limits.time) => limits.out_of_time.clone(),
                () = self.step.cancel.cancelled() => Reason::OutcomeUnknown.because("The call was cancelled."),
            };
            let reserved = egress.reserved().await;
            (why, Tokens { input: reserved.input_tokens, output: reserved.output_tokens })
        };
        let started = Instant::now();
        let consultation = tokio::select! {
            consultation = talk.hold(&model, question) => consultation,
            (why, tokens) = cut_short => Consultation { advice: Err(why), tokens, model_version: None, rejected: None },
        };
        (consultation, started.elapsed())
    }

    pub(super) async fn limits(&self) -> Result<Limits, StepError> {
        let step = self.step;
        // Status misses a call that the operator gave up on, and the store may have been lost: believe the higher.
        let in_status = step.task.status.as_ref().and_then(|status| status.usage).unwrap_or_default();
        let spent = in_status.at_least(step.spent_earlier + step.run.spent_before(step.number).await?);
        let allowance = step.tenant.policies().budget(step.task.budget()).allowance(spent);
        Ok(Limits::new(&self.provider, allowance, step.deadline.duration_since(Timestamp::now())))
    }

    pub(super) fn tab(&self) -> Tab {
        let Step { kind, task, tenant, number, .. } = self.step;
        // The namespace's come last and win, so that a task cannot bill another team.
        let labels = task.labels().clone().into_iter().take(MOST_LABELS).chain(tenant.namespace.labels().clone());
        let call = Call {
            started: Timestamp::now(),
            task: if *kind == RunKind::AiTask { task.name_any() } else { kind.slash(&task.name_any()) },
            task_uid: task.uid().unwrap_or_default(),
            step: *number,
            provider: self.attempt.provider.clone(),
            model: self.provider.spec.model.clone().unwrap_or_default(),
            labels: labels.collect(),
        };
        Tab::new(tenant.chain.clone(), call)
    }
}

pub(super) fn is_from_the_server(reason: Reason) -> bool {
    matches!(
        reason,
        Reason::ProviderUnavailable
            | Reason::ProviderRejected
            | Reason::RateLimited
            | Reason::QuotaExhausted
            | Reason::ModelRefused
            | Reason::InvalidAnswer
    )
}
