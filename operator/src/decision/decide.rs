//! Whether a decision counts, and what it makes of its target.

use forgeyard_crds::{
    AiAgentRun, AiDecision, AiTask, Approval, Decided, DecisionTarget, Lifecycle, MAX_DECISIONS,
    conditions::whole_seconds,
};
use forgeyard_domain::{
    lifecycle::{Action, Freshness, FreshnessState},
    reason::{Problem, Reason},
    text::clip,
};
use forgeyard_evidence::Redacted;
use jiff::Timestamp;
use kube::ResourceExt;

use crate::admission::POLICY;

pub(super) struct Observed<'a> {
    pub(super) decision: &'a AiDecision,
    /// The target, or what stands for it if that is a run.
    pub(super) task: Option<&'a AiTask>,
    pub(super) run: Option<&'a AiAgentRun>,
    /// Whether the API server checked who made it.
    pub(super) user_verified: bool,
    /// For an Apply.
    pub(super) freshness: Option<Freshness>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Effect {
    Lifecycle(Lifecycle),
    /// For the step at that index.
    Approval(usize, Approval),
}

pub(super) fn decide(observed: &Observed, now: Timestamp) -> Result<Effect, Problem> {
    let DecisionTarget { kind, name } = &observed.decision.spec.target;
    let task = observed.task.ok_or_else(|| Reason::TargetNotFound.because(format!("There is no {kind} {name}.")))?;
    match (observed.decision.spec.action, observed.run) {
        (Action::Approve | Action::Deny, Some(run)) => on_action(observed, run, now),
        _ => on_recommendation(observed, task, now).map(Effect::Lifecycle),
    }
}

fn on_action(observed: &Observed, run: &AiAgentRun, now: Timestamp) -> Result<Effect, Problem> {
    let (spec, uid) = (&observed.decision.spec, observed.decision.uid());
    let mut answered =
        run.steps().iter().enumerate().filter_map(|(index, step)| Some((index, step.approval.as_ref()?)));
    match answered.find(|(_, approval)| Some(approval.digest) == spec.digest) {
        // The operator stopped between writing the run and the decision.
        Some((index, approval)) if approval.decision == uid => return Ok(Effect::Approval(index, approval.clone())),
        Some(_) => return Err(Reason::WrongState.because("That action has been decided on already.")),
        None => {}
    }
    let pending = run.status.as_ref().and_then(|status| status.pending_action.as_ref());
    let pending =
        pending.ok_or_else(|| Reason::WrongState.because("The run has no action that waits for a person."))?;
    if spec.digest != Some(pending.proposal.digest) {
        return Err(Reason::DigestMismatch
            .because("The digest is not that of the action which waits now. Read it, and decide again."));
    }
    let granted = spec.action == Action::Approve;
    if granted && now >= pending.expires_at {
        return Err(
            Reason::ApprovalExpired.because(format!("The action could be approved until {}.", pending.expires_at))
        );
    }
    if granted {
        is_verified(observed)?;
    }
    let approval =
        Approval { digest: pending.proposal.digest, granted, user: Some(spec.by.user.clone()), decision: uid };
    Ok(Effect::Approval(run.steps().len().saturating_sub(1), approval))
}

fn on_recommendation(observed: &Observed, task: &AiTask, now: Timestamp) -> Result<Lifecycle, Problem> {
    let (spec, uid) = (&observed.decision.spec, observed.decision.uid().unwrap_or_default());
    let DecisionTarget { kind, name } = &spec.target;
    let (Some(recommendation), Some(mut lifecycle)) = (task.recommendation(), task.lifecycle().cloned()) else {
        return Err(Reason::WrongState.because(format!("{kind} {name} has no recommendation.")));
    };
    // The operator stopped between writing the task and the decision.
    if lifecycle.decisions.iter().any(|decided| decided.uid == uid) {
        return Ok(lifecycle);
    }
    if spec.digest.is_some_and(|digest| digest != recommendation.digest()) {
        return Err(Reason::DigestMismatch.because(format!(
            "The digest is not that of the recommendation which {kind} {name} has now. Read it, and decide again."
        )));
    }
    let state = lifecycle.state;
    lifecycle.state = state.after(spec.action).ok_or_else(|| {
        let newer = lifecycle.superseded_by.as_ref().map(|newer| format!(" AiTask {newer} has a newer one."));
        Reason::WrongState.because(format!(
            "The recommendation is {state}, so {} is refused.{}",
            spec.action,
            newer.unwrap_or_default()
        ))
    })?;
    if spec.action == Action::Apply {
        may_apply(observed)?;
    }
    lifecycle.decisions.push(Decided {
        uid,
        action: spec.action,
        user: spec.by.user.clone(),
        time: whole_seconds(now),
        rating: spec.rating,
        comment: masked(&spec.comment, 1024),
        link: masked(&spec.link, 512),
    });
    if lifecycle.decisions.len() > MAX_DECISIONS {
        let oldest = lifecycle.decisions.iter().position(|decided| decided.action != Action::Apply);
        lifecycle.decisions.remove(oldest.unwrap_or_default());
    }
    Ok(lifecycle)
}

/// A decision can be deleted, but its copy stays with the task.
fn masked(words: &Option<String>, max_bytes: usize) -> Option<String> {
    words.as_deref().map(|words| clip(&Redacted::new(words), max_bytes))
}

fn is_verified(observed: &Observed) -> Result<(), Problem> {
    if !observed.user_verified {
        return Err(Reason::AdmissionNotEnforced.because(format!(
            "The ValidatingAdmissionPolicy {POLICY} or its binding is missing, or changed too near to this decision, \
             so it is not known who made it. Have an admin upgrade the chart if need be, and decide again."
        )));
    }
    Ok(())
}

fn may_apply(observed: &Observed) -> Result<(), Problem> {
    is_verified(observed)?;
    match &observed.freshness {
        Some(Freshness { state: FreshnessState::Current, .. }) => Ok(()),
        Some(Freshness { state, message }) => {
            Err(Reason::Stale
                .because(format!("Its freshness is {state}: {message} Ask again, and apply the new answer.")))
        }
        None => Err(Reason::Stale.because("Its freshness is not known.")),
    }
}

#[cfg(test)]
mod tests {
    use forgeyard_domain::{digest::Digest, lifecycle::LifecycleState};
    use serde_json::json;

    use super::*;
    use crate::fixtures::{answered_task, at};

    fn weigh(
        task: &AiTask,
        uid: &str,
        action: &str,
        digest: Option<Digest>,
        is_verified: bool,
        state: FreshnessState,
    ) -> Result<Lifecycle, Reason> {
        let spec = json!({"target": {"kind": "AiTask", "name": "task"}, "action": action, "by": {"user": "u"}, "digest": digest});
        let decision = &serde_json::from_value(json!({"metadata": {"uid": uid}, "spec": spec})).unwrap();
        let observed = Observed {
            decision,
            task: Some(task),
            run: None,
            user_verified: is_verified,
            freshness: Some(state.because("")),
        };
        on_recommendation(&observed, task, at(0)).map_err(|problem| problem.reason)
    }

    #[test]
    fn apply_needs_the_digest_a_checked_user_and_a_current_recommendation() {
        let task = answered_task("task", 0);
        let digest = task.lifecycle().unwrap().digest;
        let apply =
            |digest, is_verified, state| weigh(&task, "d", "Apply", digest, is_verified, state).map(|it| it.state);
        assert_eq!(apply(digest, true, FreshnessState::Current), Ok(LifecycleState::Applied));
        assert_eq!(apply(Some(Digest::of("")), true, FreshnessState::Current), Err(Reason::DigestMismatch));
        assert_eq!(apply(digest, false, FreshnessState::Current), Err(Reason::AdmissionNotEnforced));
        assert_eq!(apply(digest, true, FreshnessState::Unknown), Err(Reason::Stale));
        assert!(weigh(&task, "d", "Reject", None, false, FreshnessState::Expired).is_ok());
    }

    #[test]
    fn a_decision_counts_once_and_feedback_never_pushes_an_apply_out() {
        let mut task = answered_task("task", 0);
        let feedback = (0..20).map(|n| (n.to_string(), "Feedback"));
        for (uid, action) in [("a".to_owned(), "Apply"), ("a".to_owned(), "Apply")].into_iter().chain(feedback) {
            let lifecycle = weigh(&task, &uid, action, None, true, FreshnessState::Current).unwrap();
            task.status.as_mut().unwrap().lifecycle = Some(lifecycle);
        }
        let decisions = &task.lifecycle().unwrap().decisions;
        assert_eq!((decisions.len(), &*decisions[0].uid, &*decisions[1].uid), (MAX_DECISIONS, "a", "5"));
        assert_eq!(weigh(&task, "b", "Apply", None, true, FreshnessState::Current), Err(Reason::WrongState));
    }
}
