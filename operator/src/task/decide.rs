//! The life of a task, as a pure function: admit, gather, route, then try each candidate in turn.

mod attempt;
mod why;

use std::sync::Arc;

use forgeyard_crds::{
    AiEvaluation, AiProvider, AiTask, AiTaskStatus, Attempt, Candidate, Labels, Lifecycle, ModelRoute, Phase, Policies,
    conditions::{Conditions, Truth, whole_seconds},
};
use forgeyard_domain::{
    budget::Usage,
    reason::{Problem, Reason},
    recommendation::{GeneratedBy, Recommendation},
    step::{Context, GATHER_STEP, RunKind, StepResult},
};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;

pub(crate) use self::why::broker_unavailable;
use self::why::{asking, cut_short, no_candidates, no_route, no_turn_yet, verdict};
use super::routing;
use crate::{calls::Heard, provider};

/// The broker ends a call at the deadline itself. This leaves it time to say what the call cost.
const BILL_GRACE: SignedDuration = SignedDuration::from_secs(2);
/// Kept back from models for a rules provider, if the task has three times as much.
const RULES_RESERVE: SignedDuration = SignedDuration::from_secs(10);
/// Stored times lose their fraction. Adding this keeps every wait at least as long as was asked.
pub(crate) const ROUNDING: SignedDuration = SignedDuration::from_secs(1);

pub(crate) struct Observed<'a> {
    /// What the task stands for.
    pub(crate) kind: RunKind,
    pub(crate) task: &'a AiTask,
    pub(crate) tenant: &'a Labels,
    pub(crate) install_namespace: &'a str,
    pub(crate) routes: &'a [Arc<ModelRoute>],
    pub(crate) providers: &'a [Arc<AiProvider>],
    pub(crate) policies: Policies<'a>,
    pub(crate) evaluations: &'a [Arc<AiEvaluation>],
    /// Whether the current step may use its provider now.
    pub(crate) has_turn: bool,
    /// The pod that is held for the current step.
    pub(crate) pod: Option<Arc<Pod>>,
    /// What the broker last said about the current step.
    pub(crate) heard: Option<Heard>,
    /// When this leader first asked the broker for the current step.
    pub(crate) asked_at: Option<Timestamp>,
    pub(crate) fresh_id: String,
}

#[derive(Debug)]
pub(crate) struct Decision {
    pub(crate) status: AiTaskStatus,
    /// The step that the broker is to run, once the status has been written.
    pub(crate) call: Option<usize>,
    /// `None` once it has ended.
    pub(crate) wake: Option<Timestamp>,
    pub(crate) why: Problem,
}

/// Where a task stands after a pass.
enum Standing {
    Waiting { why: Problem, call: Option<usize>, wake: Option<Timestamp> },
    Ended(Problem),
}

impl Standing {
    fn calling(step: usize, why: Problem) -> Self {
        Self::Waiting { why, call: Some(step), wake: None }
    }
}

pub(crate) fn decide(observed: &Observed, now: Timestamp) -> Decision {
    let task = observed.task;
    let mut status = task.status.clone().unwrap_or_default();
    if let Some(end) = task.succeeded().filter(|_| task.is_finished()) {
        return Decision { why: end.reason.because(&end.message), status, call: None, wake: None };
    }
    status.id.get_or_insert_with(|| observed.fresh_id.clone());
    let budget = *status.budget.get_or_insert_with(|| observed.policies.budget(task.budget()));
    // Gathering can begin before the first write.
    let began = observed.asked_at.unwrap_or(now);
    let deadline = *status.deadline.get_or_insert(whole_seconds(began) + ROUNDING + budget.duration());
    let is_calling = task.open_attempt().is_some_and(|(_, attempt)| attempt.outcome == Reason::Running);
    // A leader that comes late first asks for what has been paid for.
    let grace = |end: Timestamp| if is_calling { end.max(observed.asked_at.unwrap_or(now)) + BILL_GRACE } else { end };
    let give_up_at = grace(deadline);
    let has_result = is_calling && observed.heard.as_ref().is_some_and(|heard| heard.result.is_ok());

    let mut pass = Pass { observed, status, now, deadline, duration: budget.duration() };
    let is_over = |end: Timestamp| now >= grace(end) && !has_result;
    let standing = match task.open_attempt().and_then(|(_, attempt)| attempt.deadline) {
        _ if is_over(deadline) => pass.out_of_time(),
        Some(end) if is_over(end) => {
            pass.close(cut_short());
            pass.try_next_candidate()
        }
        _ => pass.advance(),
    };
    let mut status = pass.status;
    let cut_at = status.attempts.last().and_then(|attempt| attempt.deadline).map(grace);
    let (why, succeeded, call, wake) = match standing {
        Standing::Waiting { why, call, wake } => {
            (why, Truth::Unknown, call, [wake, cut_at, Some(give_up_at)].into_iter().flatten().min())
        }
        Standing::Ended(why) if why.reason == Reason::Succeeded => (why, Truth::True, None, None),
        Standing::Ended(why) => (why, Truth::False, None, None),
    };
    let has_begun = status.attempts.last().is_some_and(|attempt| attempt.outcome != Reason::Queued);
    status.phase = Some(phase(succeeded, &why, has_begun));
    let generation = task.metadata.generation.unwrap_or_default();
    status.observed_generation = generation;
    status.conditions = Conditions { before: &status.conditions, generation, now, why: &why }.of_run(succeeded);
    Decision { status, call, wake, why }
}

pub(crate) fn phase(succeeded: Truth, why: &Problem, has_begun: bool) -> Phase {
    match succeeded {
        Truth::True => Phase::Succeeded,
        Truth::False if why.reason.is_refusal() => Phase::Refused,
        Truth::False => Phase::Failed,
        Truth::Unknown if has_begun => Phase::Running,
        Truth::Unknown => Phase::Pending,
    }
}

struct Pass<'a> {
    observed: &'a Observed<'a>,
    status: AiTaskStatus,
    now: Timestamp,
    deadline: Timestamp,
    /// As policy has it, which the task may not yet say.
    duration: SignedDuration,
}

impl Pass<'_> {
    fn advance(&mut self) -> Standing {
        if let Err(refusal) = self.observed.policies.admit(self.observed.kind, self.observed.task.spec.type_) {
            if let Some(usage) = self.observed.heard.as_ref().and_then(|heard| heard.result.as_ref().ok()?.usage()) {
                self.charge(usage);
            }
            self.close(refusal.clone());
            return Standing::Ended(refusal);
        }
        let standing = match self.observed.task.open_attempt() {
            _ if self.status.context.is_none() => self.gather(),
            Some((step, attempt)) if attempt.outcome == Reason::Running => self.follow_call(step, attempt),
            Some((step, attempt)) => self.await_turn(step, attempt),
            None => None,
        };
        standing.unwrap_or_else(|| self.try_next_candidate())
    }

    /// Like the other stages, gives `None` when it is over and the next candidate is due.
    fn gather(&mut self) -> Option<Standing> {
        let why = match self.observed.heard.as_ref().map(|heard| &heard.result) {
            Some(Ok(StepResult::Gathered(context))) => {
                self.status.context = Some(context.clone());
                return self.route(context).err().map(Standing::Ended);
            }
            Some(Ok(StepResult::Failed { problem, .. })) => return Some(Standing::Ended(problem.clone())),
            Some(Ok(StepResult::NotYet { message })) => Reason::WaitingForSubject.because(message),
            Some(Err(error)) => broker_unavailable(error),
            _ => Reason::GatheringEvidence.because("Reading the evidence."),
        };
        Some(Standing::calling(GATHER_STEP, why))
    }

    fn route(&mut self, context: &Context) -> Result<(), Problem> {
        let Observed { task, tenant, install_namespace, routes, providers, .. } = self.observed;
        if let Some(repeat) = &task.spec.repeat {
            self.status.candidates = vec![Candidate::of(&repeat.provider)];
            return Ok(());
        }
        let route = routing::choose(routes, task, tenant, install_namespace);
        let route = route.ok_or_else(|| no_route(task.spec.type_, install_namespace))?;
        self.status.route = Some(routing::full_name(route));
        self.status.candidates = routing::candidates(route, providers, context);
        if task.spec.rules_only {
            self.status.candidates = routing::rules_only(&self.status.candidates, providers);
        }
        if self.status.candidates.is_empty() { Err(no_candidates(task.spec.rules_only)) } else { Ok(()) }
    }

    fn try_next_candidate(&mut self) -> Standing {
        while let Some(Candidate { provider: name, .. }) =
            self.status.candidates.get(self.status.attempts.len()).cloned()
        {
            if self.now >= self.deadline {
                return self.out_of_time();
            }
            let admitted = self.admitted(&name).map(|provider| match provider.spec.managed {
                Some(_) => !self.status.context.iter().any(|context| context.answered_by.contains(&name)),
                None => has_queue(provider),
            });
            let deadline = self.deadline_for_next();
            self.status.attempts.push(Attempt {
                provider: name.clone(),
                pod: None,
                outcome: Reason::Queued,
                message: String::new(),
                started_at: whole_seconds(self.now),
                deadline,
                finished_at: None,
            });
            match admitted {
                Ok(_) if deadline.is_some_and(|deadline| self.now >= deadline) => self.close(cut_short()),
                Ok(true) => return self.wait(no_turn_yet(&name), None),
                Ok(false) => return self.call(&name),
                Err(problem) => self.close(problem),
            }
        }
        Standing::Ended(verdict(&self.status.attempts))
    }

    /// Set if the next candidate is a model and a later one is rules.
    fn deadline_for_next(&self) -> Option<Timestamp> {
        let is_rules =
            |candidate: &Candidate| self.admitted(&candidate.provider).is_ok_and(|it| it.spec.rules.is_some());
        let ahead = self.status.candidates.iter().skip(self.status.attempts.len()).position(is_rules)?;
        (ahead > 0 && self.duration >= RULES_RESERVE * 3).then(|| self.deadline - RULES_RESERVE)
    }

    fn admitted(&self, name: &str) -> Result<&AiProvider, Problem> {
        let classes = self.status.context.as_ref().map_or(&[][..], |context| &context.data_classes);
        let Observed { kind, task, tenant, install_namespace, providers, policies, evaluations, .. } = self.observed;
        let provider = provider::find(providers, name)?;
        match *kind == RunKind::AiEvaluation && task.metadata.namespace.as_deref() == Some(install_namespace) {
            true => provider.takes(classes)?,
            false => provider.admits(tenant, classes)?,
        }
        policies.admit_provider(provider, classes)?;
        if task.spec.is_gated(*kind) {
            policies.admit_model(provider, provider.reported_version(), evaluations, self.now)?;
        }
        provider::is_trusted(provider).map(|()| provider)
    }

    fn accept(
        &mut self,
        recommendation: &Recommendation,
        usage: Usage,
        lines_shown: i64,
        rejected: Option<&str>,
    ) -> Standing {
        let provider = &recommendation.provenance.provider;
        let why = Reason::Succeeded.because(match recommendation.generated_by {
            GeneratedBy::Model if recommendation.provenance.reused_from.is_some() => {
                format!("The model of {provider} had answered the identical request, and that answer was reused.")
            }
            GeneratedBy::Model if let Some(rejected) = rejected => {
                format!("The model of {provider} answered when asked again, and its citations were checked. At first: {rejected}")
            }
            GeneratedBy::Model => format!("The model of {provider} answered, and its citations were checked."),
            GeneratedBy::Rules => format!("The provider {provider} answered from rules, with no model."),
        });
        self.charge(usage);
        self.close(why.clone());
        if let Some(context) = &mut self.status.context {
            context.lines_shown = Some(lines_shown);
        }
        self.status.recommendation = Some(recommendation.clone());
        // Nothing can be decided on a repeat.
        let is_advice = self.observed.task.spec.repeat.is_none();
        self.status.lifecycle = is_advice.then(|| Lifecycle::generated(recommendation.digest()));
        Standing::Ended(why)
    }

    fn out_of_time(&mut self) -> Standing {
        let task = self.observed.task;
        let last = task.succeeded().map_or(String::new(), |condition| format!(" Last state: {}", condition.message));
        let why = Reason::DeadlineExceeded
            .because(format!("There was no answer within the budget's maxDuration ({:#}).{last}", self.duration));
        self.close(why.clone());
        Standing::Ended(why)
    }

    fn charge(&mut self, usage: Usage) {
        self.status.usage = Some(self.status.usage.unwrap_or_default() + usage);
    }

    fn call(&mut self, provider: &str) -> Standing {
        let why = asking(provider);
        self.note(why.clone(), None);
        Standing::calling(self.status.attempts.len(), why)
    }

    fn wait(&mut self, why: Problem, wake: Option<Timestamp>) -> Standing {
        self.note(why.clone(), None);
        Standing::Waiting { why, call: None, wake }
    }

    fn fall_back(&mut self, problem: Problem) -> Option<Standing> {
        self.close(problem);
        None
    }

    fn close(&mut self, problem: Problem) {
        self.note(problem, Some(whole_seconds(self.now)));
    }

    fn note(&mut self, Problem { reason, message }: Problem, finished_at: Option<Timestamp>) {
        if let Some(open) = self.status.attempts.last_mut().filter(|attempt| attempt.finished_at.is_none()) {
            (open.outcome, open.message, open.finished_at) = (reason, message, finished_at);
        }
    }
}

fn has_queue(provider: &AiProvider) -> bool {
    provider.concurrency(provider.health()).is_some()
}

#[cfg(test)]
mod tests;
