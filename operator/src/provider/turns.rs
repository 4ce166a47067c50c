//! Whose turn it is on a provider. Tenants take turns, so that one's backlog cannot starve another.

use std::collections::{HashMap, HashSet};

use super::pool::Waiter;

#[derive(Debug, Default)]
pub(crate) struct Turns {
    /// The claims that may use the provider. A task's status shows this only a moment later.
    granted: HashSet<String>,
    /// The claims that were being served when last seen.
    served: HashSet<String>,
    /// For each tenant since the provider was last idle, how many turns all had been given when it got its last.
    last_turn: HashMap<String, u64>,
    count: u64,
    /// Without a limit all are granted, which must not outlast the setting of one.
    was_limited: bool,
}

impl Turns {
    pub(crate) fn has(&self, claim: &str) -> bool {
        self.granted.contains(claim)
    }

    /// Of all who have an open attempt, longest waiting first, gives those whose turn it is, most deserving first.
    pub(super) fn share(&mut self, mut all: Vec<Waiter>, limit: Option<usize>) -> Vec<Waiter> {
        let holds = |waiter: &Waiter| {
            !waiter.needs_pod || limit.is_some() && self.was_limited && self.granted.contains(&waiter.claim)
        };
        let mut turns: Vec<_> = all.extract_if(.., |waiter| holds(waiter)).collect();
        let mut ahead = HashMap::<String, usize>::new();
        for holder in &turns {
            *ahead.entry(holder.tenant_uid.clone()).or_default() += 1;
            if !self.served.contains(&holder.claim) {
                self.count += 1;
                self.last_turn.insert(holder.tenant_uid.clone(), self.count);
            }
        }
        self.served = turns.iter().map(|holder| holder.claim.clone()).collect();

        // The key is made once for each waiter, in order, and the sort is stable.
        all.sort_by_cached_key(|waiter| {
            let own = ahead.entry(waiter.tenant_uid.clone()).or_default();
            *own += 1;
            (*own, self.last_turn.get(&waiter.tenant_uid).copied())
        });
        if ahead.is_empty() {
            self.last_turn.clear();
        }
        self.was_limited = limit.is_some();
        all.truncate(limit.map_or(usize::MAX, |limit| limit.saturating_sub(turns.len())));
        turns.extend(all);
        self.granted = turns.iter().map(|waiter| waiter.claim.clone()).collect();
        turns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A claim's first letter is its tenant, and `!` marks one that is being served.
    fn share(turns: &mut Turns, claims: &str, limit: Option<usize>) -> String {
        let waiter = |claim: &str| Waiter {
            claim: claim.trim_end_matches('!').into(),
            tenant_uid: claim[..1].into(),
            needs_pod: !claim.ends_with('!'),
        };
        let given = turns.share(claims.split(' ').map(waiter).collect(), limit);
        given.into_iter().map(|waiter| waiter.claim).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_limit_holds_while_status_lags_and_after_a_restart() {
        let turns = &mut Turns::default();
        assert_eq!(share(turns, "a1 a2 a3", Some(2)), "a1 a2");
        assert_eq!(share(turns, "a1 a2 a3 b1", Some(2)), "a1 a2");
        assert_eq!(share(&mut Turns::default(), "a1 a2! a3! b1", Some(2)), "a2 a3");
    }

    #[test]
    fn a_backlog_does_not_starve_a_later_tenant() {
        let turns = &mut Turns::default();
        assert_eq!(share(turns, "a1! a2 a3 a4 b1 b2", Some(1)), "a1");
        for (waiting, next) in [("a2 a3 a4 b1 b2", "b1"), ("a2 a3 a4 b2", "a2"), ("a3 a4 b2", "b2"), ("a3 a4", "a3")] {
            assert_eq!(share(turns, waiting, Some(1)), next);
            share(turns, &waiting.replace(next, &format!("{next}!")), Some(1));
        }
    }

    #[test]
    fn a_tenant_that_comes_back_does_not_jump_the_queue() {
        let turns = &mut Turns::default();
        for waiting in ["a1! a2", "a2 b1!", "a2 c1!"] {
            share(turns, waiting, Some(1));
        }
        assert_eq!(share(turns, "a2 b2", Some(1)), "a2");
    }

    #[test]
    fn a_new_limit_binds_those_already_in_line() {
        let turns = &mut Turns::default();
        share(turns, "a1! a2 a3", None);
        assert_eq!(share(turns, "a1! a2 a3", Some(1)), "a1");
    }

    #[test]
    fn with_no_limit_all_are_in_line_and_tenants_alternate() {
        assert_eq!(share(&mut Turns::default(), "a1! a2 a3 b1 b2 b3", None), "a1 b1 b2 a2 b3 a3");
    }
}
