//! When a provider that keeps failing is left alone, and when it is tried again.

use forgeyard_crds::{AiProvider, Circuit, ProviderHealth, conditions::whole_seconds};
use forgeyard_domain::reason::Reason;
use jiff::{SignedDuration, Timestamp};

/// A provider's health once one more attempt on it has ended.
pub(crate) fn after(
    provider: &AiProvider,
    health: Option<ProviderHealth>,
    outcome: Reason,
    now: Timestamp,
) -> Option<ProviderHealth> {
    let failures = match outcome {
        Reason::Succeeded => 0,
        _ if is_providers_fault(outcome) => health.map_or(0, |health| health.consecutive_failures).saturating_add(1),
        // The trial reached the model, whatever it then said.
        Reason::InvalidAnswer | Reason::ModelRefused if health.is_some_and(|it| it.circuit == Circuit::HalfOpen) => 0,
        _ => return health,
    };
    let (most_failures, pause) = provider.circuit_breaker();
    // Stored times lose their fraction.
    let retry_at = (failures >= most_failures).then(|| whole_seconds(now + pause + SignedDuration::from_millis(999)));
    let circuit = if retry_at.is_some() { Circuit::Open } else { Circuit::Closed };
    Some(ProviderHealth { circuit, consecutive_failures: failures, last_outcome: outcome, retry_at })
}

/// An open circuit lets one task through once its pause is over.
pub(crate) fn at(health: ProviderHealth, now: Timestamp) -> ProviderHealth {
    match health.retry_at {
        Some(retry_at) if retry_at <= now => ProviderHealth { circuit: Circuit::HalfOpen, retry_at: None, ..health },
        _ => health,
    }
}

/// What a tenant's evidence or budget brings about does not count, or one bad log could shut a provider for all.
fn is_providers_fault(outcome: Reason) -> bool {
    matches!(
        outcome,
        Reason::ProviderUnavailable
            | Reason::RateLimited
            | Reason::QuotaExhausted
            | Reason::ImagePullFailed
            | Reason::WeightsUnavailable
            | Reason::ChecksumMismatch
            | Reason::OutOfMemory
            | Reason::EngineCrashed
            | Reason::StartupTimeout
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{self, endpoint};

    const DOWN: Reason = Reason::ProviderUnavailable;

    fn through(outcomes: &[Reason]) -> Option<ProviderHealth> {
        let provider = endpoint("p", "InCluster");
        outcomes.iter().fold(None, |health, outcome| after(&provider, health, *outcome, fixtures::at(0)))
    }

    #[test]
    fn three_failures_in_a_row_open_it_for_a_while() {
        assert_eq!(through(&[DOWN, DOWN, Reason::Succeeded, DOWN, DOWN]).unwrap().circuit, Circuit::Closed);
        let open = through(&[DOWN; 3]).unwrap();
        assert_eq!([29, 30].map(|second| at(open, fixtures::at(second)).circuit), [Circuit::Open, Circuit::HalfOpen]);
    }

    #[test]
    fn one_trial_closes_it_or_opens_it_again() {
        let (provider, now) = (endpoint("p", "InCluster"), fixtures::at(40));
        let trial = |outcome| after(&provider, through(&[DOWN; 3]).map(|open| at(open, now)), outcome, now).unwrap();
        assert_eq!((trial(Reason::Succeeded).circuit, trial(DOWN).retry_at), (Circuit::Closed, Some(fixtures::at(70))));
        assert_eq!(trial(Reason::InvalidAnswer).circuit, Circuit::Closed);
    }

    #[test]
    fn what_a_task_can_cause_leaves_it_untouched() {
        let caused = [Reason::ModelRefused, Reason::InvalidAnswer, Reason::ProviderRejected, Reason::BudgetExceeded];
        assert_eq!(through(&[&[DOWN][..], &caused].concat()), through(&[DOWN]));
    }
}
