//! What tasks and providers tell each other faster than status can: whose turn it is, and how attempts ended.
//!
//! None of it has to survive a restart. A new leader starts from status.

use std::collections::HashMap;

use forgeyard_crds::{AiProvider, ProviderHealth};
use forgeyard_domain::{reason::Reason, step::StepRequest};
use jiff::Timestamp;
use kube::ResourceExt;
use kube_runtime::reflector::ObjectRef;
use parking_lot::Mutex;

use super::{circuit, pool::Waiter, turns::Turns};
use crate::cache::{RunWaker, Waker};

pub(crate) struct Traffic {
    tasks: RunWaker,
    providers: Waker<AiProvider>,
    /// By the provider's name.
    lanes: Mutex<HashMap<String, Lane>>,
}

#[derive(Default)]
struct Lane {
    turns: Turns,
    /// The provider's uid and generation, of which `record` tells.
    version: (Option<String>, Option<i64>),
    record: Record,
}

/// What attempts have shown of a provider.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub(super) health: Option<ProviderHealth>,
    pub(super) model_version: Option<String>,
}

impl Traffic {
    pub(crate) fn new(tasks: RunWaker, providers: Waker<AiProvider>) -> Self {
        Self { tasks, providers, lanes: Mutex::default() }
    }

    pub(crate) fn has_turn(&self, claim: &str) -> bool {
        self.lanes.lock().values().any(|lane| lane.turns.has(claim))
    }

    pub(crate) fn report(&self, provider: &AiProvider, outcome: Reason, model_version: Option<String>, now: Timestamp) {
        self.with(provider, |Lane { record, .. }| {
            record.health = circuit::after(provider, record.health, outcome, now);
            record.model_version = model_version.or(record.model_version.take());
        });
        self.providers.wake(ObjectRef::from_obj(provider));
    }

    /// Gives the waiters whose turn it is, and wakes those who were waiting for it.
    pub(super) fn share(
        &self,
        provider: &AiProvider,
        all: impl FnOnce() -> Vec<(StepRequest, Waiter)>,
        now: Timestamp,
    ) -> (Vec<Waiter>, Record) {
        self.with(provider, |Lane { turns, record, .. }| {
            record.health = record.health.map(|health| circuit::at(health, now));
            let limit = provider.concurrency(record.health);
            // Finding them means going through every unfinished task, and here nobody has to wait.
            let all = if limit.is_none() && provider.spec.managed.is_none() { Vec::new() } else { all() };
            let lacking = all.iter().filter(|(_, waiter)| waiter.needs_pod && !turns.has(&waiter.claim));
            let lacking: Vec<_> = lacking.map(|(task, waiter)| (task.clone(), waiter.claim.clone())).collect();
            let given = turns.share(all.into_iter().map(|(_, waiter)| waiter).collect(), limit);
            lacking.into_iter().filter(|(_, claim)| turns.has(claim)).for_each(|(task, _)| self.tasks.wake(&task));
            (given, record.clone())
        })
    }

    fn with<T>(&self, provider: &AiProvider, act: impl FnOnce(&mut Lane) -> T) -> T {
        let mut lanes = self.lanes.lock();
        let lane = lanes.entry(provider.name_any()).or_default();
        let version = (provider.uid(), provider.metadata.generation);
        if lane.version.0 != version.0 || lane.version.1 < version.1 {
            // An edit may have mended the provider, so it starts afresh.
            let status = provider.status.clone().filter(|status| Some(status.observed_generation) == version.1);
            let record = status.map(|status| Record { health: status.health, model_version: status.model_version });
            (lane.version, lane.record) = (version, record.unwrap_or_default());
        }
        act(lane)
    }
}
