//! An open attempt: waiting for its turn or its pod, and then for its call.

use forgeyard_crds::{Attempt, Candidate, Managed};
use forgeyard_domain::{
    reason::{Problem, Reason},
    step::StepResult,
};
use jiff::SignedDuration;
use kube::ResourceExt;

use super::{
    Pass, ROUNDING, Standing, has_queue,
    why::{asking, broker_unavailable, no_turn_yet, pod_gone},
};
use crate::{
    pod::{self, PodState},
    provider,
};

/// A dead pod drops its call before the kubelet says why it died.
const VERDICT_GRACE: SignedDuration = SignedDuration::from_secs(10);

impl Pass<'_> {
    pub(super) fn await_turn(&mut self, step: usize, attempt: &Attempt) -> Option<Standing> {
        let name = &attempt.provider;
        let provider = match self.admitted(name) {
            Ok(provider) => provider.clone(),
            Err(problem) => return self.fall_back(problem),
        };
        let patience = self.status.candidates.get(step - 1).map_or(SignedDuration::ZERO, Candidate::max_queue_wait);
        let queue_ends = attempt.started_at + ROUNDING + patience;
        let Some(managed) = &provider.spec.managed else {
            return match self.observed.has_turn || !has_queue(&provider) {
                true => Some(self.call(name)),
                false if self.now < queue_ends => Some(self.wait(no_turn_yet(name), Some(queue_ends))),
                false => self.fall_back(Reason::QueueTimeout.because(format!(
                    "{name} was busy for all of {patience:#}. See its status.health, or raise its maxConcurrency or the route's maxQueueWait."
                ))),
            };
        };

        let Some(pod) = &self.observed.pod else {
            return match provider::rejection_since(&provider, attempt.started_at) {
                _ if attempt.pod.is_some() => self.fall_back(pod_gone()),
                Some(rejection) => self.fall_back(rejection),
                None if self.now < queue_ends => Some(self.wait(no_turn_yet(name), Some(queue_ends))),
                None => self.fall_back(Reason::QueueTimeout.because(format!(
                    "No pod of {name} was free within {patience:#}. Raise its maxPods, or the route's maxQueueWait."
                ))),
            };
        };
        if let Some(open) = self.status.attempts.last_mut() {
            open.pod = Some(pod.name_any());
        }
        match pod::state(pod, managed, self.now) {
            PodState::Failed(problem) => self.fall_back(problem),
            PodState::Unscheduled { why } if self.now >= queue_ends => {
                self.fall_back(pod::unschedulable(why.as_deref()))
            }
            PodState::Unscheduled { why } => {
                let message = format!("Waiting for a node for pod {}. {}", pod.name_any(), why.unwrap_or_default());
                Some(self.wait(Reason::Queued.because(message.trim_end()), Some(queue_ends)))
            }
            PodState::Starting { doing, until } => {
                Some(self.wait(Reason::Starting.because(format!("Pod {} is {doing}.", pod.name_any())), Some(until)))
            }
            PodState::Ready if pod::is_serving(pod) => Some(self.call(name)),
            // The provider's reconciler is about to mark it.
            PodState::Ready => Some(self.wait(attempt.outcome.because(&attempt.message), None)),
        }
    }

    pub(super) fn follow_call(&mut self, step: usize, attempt: &Attempt) -> Option<Standing> {
        let managed = provider::find(self.observed.providers, &attempt.provider)
            .ok()
            .and_then(|provider| provider.spec.managed.as_ref());
        let pod_failure = managed.filter(|_| attempt.pod.is_some()).and_then(|managed| self.pod_failure(managed));
        let heard = self.observed.heard.as_ref();
        match (heard.map(|heard| (&heard.result, heard.at)), pod_failure) {
            (Some((Ok(StepResult::Answered { recommendation, usage, lines_shown, rejected }), _)), _) => {
                Some(self.accept(recommendation, *usage, *lines_shown, rejected.as_deref()))
            }
            (
                Some((
                    Ok(
                        StepResult::Thought { usage, .. }
                        | StepResult::Weighed { usage, .. }
                        | StepResult::Scored { usage, .. },
                    ),
                    _,
                )),
                _,
            ) => {
                let why = Reason::Succeeded.because(format!("{} answered.", attempt.provider));
                self.charge(*usage);
                self.close(why.clone());
                Some(Standing::Ended(why))
            }
            (Some((Ok(StepResult::Moved { problem, usage, .. }), _)), _) => {
                self.charge(*usage);
                self.fall_back(problem.clone())
            }
            (Some((Ok(StepResult::Failed { problem, usage }), at)), pod_failure) => {
                let pod_may_have_died =
                    attempt.pod.is_some() && matches!(problem.reason, Reason::ProviderUnavailable | Reason::PodLost);
                let verdict_by = (at + VERDICT_GRACE).min(self.deadline);
                if pod_may_have_died && pod_failure.is_none() && self.now < verdict_by {
                    return Some(Standing::Waiting {
                        why: asking(&attempt.provider),
                        call: Some(step),
                        wake: Some(verdict_by),
                    });
                }
                self.charge(*usage);
                match problem.reason {
                    Reason::DeadlineExceeded if attempt.deadline.is_none() => Some(self.out_of_time()),
                    // Every later candidate needs the same evidence.
                    Reason::StoreFailed | Reason::SecretInEvidence => {
                        self.close(problem.clone());
                        Some(Standing::Ended(problem.clone()))
                    }
                    _ => self.fall_back(pod_failure.filter(|_| pod_may_have_died).unwrap_or_else(|| problem.clone())),
                }
            }
            (_, Some(failure)) => self.fall_back(failure),
            // The answer that was to be reused does not fit after all.
            (Some((Ok(StepResult::NotYet { .. }), _)), None) if managed.is_some() && attempt.pod.is_none() => {
                Some(self.wait(no_turn_yet(&attempt.provider), None))
            }
            (Some((Ok(StepResult::NotYet { message }), _)), None) => {
                Some(Standing::calling(step, Reason::Queued.because(message)))
            }
            (Some((Err(error), _)), None) => Some(Standing::calling(step, broker_unavailable(error))),
            (_, None) => Some(Standing::calling(step, asking(&attempt.provider))),
        }
    }

    fn pod_failure(&self, managed: &Managed) -> Option<Problem> {
        match self.observed.pod.as_ref().map(|pod| pod::state(pod, managed, self.now)) {
            None => Some(pod_gone()),
            Some(PodState::Failed(problem)) => Some(problem),
            Some(_) => None,
        }
    }
}
