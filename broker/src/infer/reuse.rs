//! Giving a task the answer to an identical request, or to one about the same failures, so that a model is asked once.

use forgeyard_crds::Purpose;
use forgeyard_domain::{budget::Usage, digest::Digest, reason::Reason, step::StepResult};
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::json;
use ulid::Ulid;

use super::{Asking, consult::is_from_the_server};
use crate::{
    answers::{Answer, Request},
    step::StepError,
};

impl Asking<'_> {
    pub(super) async fn reuse_or_advise(&self) -> Result<StepResult, StepError> {
        let Self { broker, step, provider, .. } = self;
        let policies = step.tenant.policies();
        let kept_for = policies.retention().answers;
        if kept_for.is_zero() || step.task.spec.purpose() == Some(Purpose::Replay) {
            return self.advise().await;
        }
        let request = Request::of(&broker.store, &step.tenant.chain.uid, &step.task, &self.context);
        let specs: Vec<_> = policies.all().map(|policy| &policy.spec).collect();
        let room = self.limits().await?.room.affordable_tokens;
        let terms = Digest::of(json!([provider.name_any(), provider.spec, specs, room]).to_string());

        let patience = step.deadline.duration_since(Timestamp::now()).try_into().unwrap_or_default();
        let waiting =
            step.cancel.run_until_cancelled(tokio::time::timeout(patience, broker.identical.turn(&request, terms)));
        let mut turn = waiting.await.ok_or(StepError::NotCurrent)?.map_err(|_| {
            Reason::DeadlineExceeded
                .because("The task's time for a model ran out while an identical call was in flight.")
        })?;
        if let Some(failure) = &*turn {
            // Under its own reason, one failure would count against the provider's circuit once for each task.
            return Err(Reason::JoinedCallFailed.because(format!("An identical call failed with {failure}")).into());
        }
        let found = request.find(&self.attempt.provider, terms, Timestamp::now() - kept_for).await;
        if let Some(answer) =
            found.filter(|it| provider.may_serve(it.recommendation.provenance.model_version.as_deref()))
        {
            return self.reuse(answer).await;
        }
        let result = self.advise().await?;
        match &result {
            StepResult::Answered { recommendation, lines_shown, .. } => {
                let answer = Answer { terms, recommendation: (**recommendation).clone(), lines_shown: *lines_shown };
                if let Err(error) = request.keep(&answer).await {
                    tracing::warn!(%error, "cannot keep an answer for reuse");
                }
            }
            // Those who waited would otherwise each meet the same failure, one after another. A pod is each one's own.
            StepResult::Failed { problem, .. } if is_from_the_server(problem.reason) && self.attempt.pod.is_none() => {
                *turn = Some(problem.clone());
            }
            _ => {}
        }
        Ok(result)
    }

    async fn reuse(&self, Answer { mut recommendation, lines_shown, .. }: Answer) -> Result<StepResult, StepError> {
        forgeyard_service::trace::note("reused", true);
        self.broker.ledger.reused(self.tab(), Timestamp::now()).await?;
        if self.context.fold.is_some() {
            let (bundle, question) = self.inputs().await?;
            let origin = self.origin(question.as_ref());
            recommendation = forgeyard_advisor::fold(&bundle, question.as_ref(), recommendation, origin);
        } else {
            let earlier = std::mem::replace(&mut recommendation.id, Ulid::generate().to_string());
            recommendation.provenance.reused_from = Some(earlier);
        }
        Ok(StepResult::Answered {
            recommendation: Box::new(recommendation),
            usage: Usage::default(),
            lines_shown,
            rejected: None,
        })
    }
}
