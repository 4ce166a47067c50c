//! An attempt: check again that the provider may be used, then get its answer within the budget.

mod limits;
mod target;

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Instant,
};

use forgeyard_advisor::{Consultation, Origin};
use forgeyard_crds::{AiProvider, Policies};
use forgeyard_domain::{
    budget::Usage,
    model::Tokens,
    reason::{Problem, Reason},
    step::StepResult,
};
use forgeyard_evidence::{Bundle, Redacted};
use forgeyard_providers::{Adapter, Authorize};
use jiff::Timestamp;
use kube::{Api, ResourceExt};
use parking_lot::Mutex;
use ulid::Ulid;

use self::{
    limits::Limits,
    target::{Credential, Target},
};
use crate::{
    Broker,
    step::{Step, StepError, read_policies},
};

#[tracing::instrument(name = "ai.infer", skip_all)]
pub(crate) async fn run(broker: &Broker, step: &Step) -> Result<StepResult, StepError> {
    let context = step.task.status.as_ref().and_then(|status| status.context.as_ref()).ok_or(StepError::NotCurrent)?;
    let (_, attempt) = step.task.open_attempt().ok_or(StepError::NotCurrent)?;
    let provider = admitted(broker, step, &step.policies(broker)).await?;

    let bundle: Bundle = step.run.get(context.bundle).await?;
    let question = match &step.task.spec.question {
        Some(question) => Some(step.redactor(broker)?.line(question)),
        None => None,
    };
    let origin = Origin {
        id: Ulid::generate().to_string(),
        now: Timestamp::now(),
        bundle: context.bundle,
        question: question.as_deref().map(str::to_owned),
        provider: attempt.provider.clone(),
        model: None,
        model_version: None,
        sampling: None,
    };
    let (advice, usage, origin, rejected) = match Target::of(broker, step, &provider, attempt).await? {
        None => (Ok(forgeyard_advisor::by_rules(&bundle)), Usage::default(), origin, None),
        Some(target) => {
            let (consultation, usage) = consult(broker, step, &provider, &target, &bundle, question.as_ref()).await?;
            let reported = consultation.model_version.map(|version| Redacted::new(&version).to_string());
            let origin = Origin {
                now: Timestamp::now(),
                model: provider.spec.model,
                model_version: target.weights.or(reported),
                sampling: provider.spec.sampling,
                ..origin
            };
            (consultation.advice, usage, origin, consultation.rejected)
        }
    };
    Ok(match advice {
        Ok(advice) => StepResult::Answered {
            lines_shown: advice.lines_shown,
            recommendation: Box::new(advice.record(origin)),
            usage,
            rejected: rejected.map(|why| Redacted::new(&why).to_string()),
        },
        // A server's error text is as untrusted as a log.
        Err(problem) => {
            StepResult::Failed { problem: problem.reason.because(&*Redacted::new(&problem.message)), usage }
        }
    })
}

/// The attempt's provider, as it is now, if it may be given the evidence.
async fn admitted(broker: &Broker, step: &Step, policies: &Policies<'_>) -> Result<AiProvider, StepError> {
    let context = step.task.status.as_ref().and_then(|status| status.context.as_ref()).ok_or(StepError::NotCurrent)?;
    let (_, attempt) = step.task.open_attempt().ok_or(StepError::NotCurrent)?;
    let provider = Api::<AiProvider>::all(broker.client.clone()).get_opt(&attempt.provider).await?;
    let provider = provider.ok_or_else(|| AiProvider::not_found(&attempt.provider))?;
    provider.admits(step.tenant.labels(), &context.data_classes)?;
    policies.admit_provider(&provider, &context.data_classes)?;
    Ok(provider)
}

async fn consult(
    broker: &Broker,
    step: &Step,
    provider: &AiProvider,
    target: &Target,
    bundle: &Bundle,
    question: Option<&Redacted>,
) -> Result<(Consultation, Usage), StepError> {
    // Status misses a call that the operator gave up on, and the store may have been lost: believe the higher.
    let in_status = step.task.status.as_ref().and_then(|status| status.usage).unwrap_or_default();
    let spent = in_status.at_least(step.run.spent_before(step.number).await?);
    let allowance = step.policies(broker).budget(step.task.budget()).allowance(spent);
    let limits = Limits::new(provider, allowance, step.deadline.duration_since(Timestamp::now()));
    let paid = Mutex::new(Tokens::default());
    let room = |so_far| {
        *paid.lock() = so_far;
        limits.room_after(so_far)
    };
    let adapter = Adapter {
        server: target.server.clone(),
        context_window: limits.room.context_window,
        model: provider.spec.model.clone().unwrap_or_default(),
        max_output_tokens: limits.room.output_tokens,
        sampling: provider.spec.sampling.clone().unwrap_or_default(),
        authorize: Egress {
            broker,
            step,
            credential: &target.credential,
            limits: &limits,
            paid: &paid,
            has_sent: AtomicBool::new(false),
        },
    };
    let started = Instant::now();
    let cut_short = tokio::select! {
        consultation = forgeyard_advisor::ask(&adapter, bundle, question, room) => {
            let usage = limits.bill(consultation.tokens, started.elapsed());
            return Ok((consultation, usage));
        }
        () = tokio::time::sleep(limits.time) => limits.out_of_time.clone(),
        () = step.cancel.cancelled() => Reason::OutcomeUnknown.because("The call was cancelled."),
    };
    let reserved = step.run.record(step.number).await?.unwrap_or_default().reserved;
    let tokens = Tokens { input: reserved.input_tokens, output: reserved.output_tokens };
    Ok((
        Consultation { advice: Err(cut_short), tokens, model_version: None, rejected: None },
        limits.bill(tokens, started.elapsed()),
    ))
}

/// Nothing is sent before the store holds its exact body and its worst-case cost.
struct Egress<'a> {
    broker: &'a Broker,
    step: &'a Step,
    credential: &'a Credential,
    limits: &'a Limits,
    /// What the attempt's earlier requests used.
    paid: &'a Mutex<Tokens>,
    has_sent: AtomicBool,
}

impl Egress<'_> {
    /// A retry or a repair may come minutes after the step read the rules.
    async fn is_still_allowed(&self) -> Result<(), StepError> {
        let Self { broker, step, .. } = self;
        let tenant = step.tenant.name_any();
        let all = read_policies(broker, &tenant).await?;
        let policies = Policies::of(&all, &broker.namespace, &tenant, step.tenant.labels());
        policies.admit_task(step.task.spec.type_)?;
        admitted(broker, step, &policies).await.map(drop)
    }
}

impl Authorize for Egress<'_> {
    async fn authorize(&self, body: &[u8]) -> Result<Option<String>, Problem> {
        self.credential.keep_out_of(body)?;
        if self.has_sent.swap(true, Ordering::Relaxed) {
            self.is_still_allowed().await.map_err(|error| match error {
                StepError::Final(refusal) => refusal,
                other => Reason::EgressNotAllowed
                    .because(format!("Policy could not be read again, so no more was sent: {other}.")),
            })?;
        }
        let request = self.step.run.put(body.to_vec()).await?;
        let worst_case = self.limits.worst_case(*self.paid.lock(), body.len());
        self.step.run.start(self.step.number, request, worst_case).await?;
        match self.credential {
            Credential::None => Ok(None),
            Credential::Secret(secret) => Ok(Some(secret.clone())),
            Credential::Pod { uid, claim } => match self.broker.signer.token(uid, claim, request) {
                Ok(token) => Ok(Some(token)),
                Err(error) => Err(Reason::CredentialsUnavailable.because(error.to_string())),
            },
        }
    }
}
