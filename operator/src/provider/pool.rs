//! Which task gets which pod, and when a pod starts and ends, as a pure function.
//!
//! A pod is named after its slot, so the API server itself holds a provider to `maxPods`.

use forgeyard_crds::{AiProvider, Isolation, Managed};
use forgeyard_domain::{
    pod::{PROVIDER_LABEL, TENANT_LABEL},
    reason::Problem,
};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use crate::pod::{self, IDLE_SINCE_ANNOTATION, LOADING, PodState, SERVING, STAGE_LABEL, TEMPLATE_ANNOTATION};

/// A task whose open attempt is on the provider.
#[derive(Debug, PartialEq)]
pub(super) struct Waiter {
    pub(super) claim: String,
    pub(super) tenant_uid: String,
    /// False once it has had a pod or begun its call. If the pod is then gone, the attempt is over.
    pub(super) needs_pod: bool,
}

pub(super) struct Pool<'a> {
    pub(super) provider: &'a AiProvider,
    /// The digest of what a new pod would be, once the broker has published its key.
    pub(super) template: Option<&'a str>,
    /// Those of all providers.
    pub(super) pods: &'a [Pod],
    /// Those whose turn it is, most deserving first.
    pub(super) waiters: &'a [Waiter],
}

#[derive(Debug)]
pub(super) enum Action<'a> {
    Create { name: String, waiter: &'a Waiter },
    Update { pod: &'a Pod, claim: Option<&'a str>, stage: &'a str },
    Delete(&'a Pod),
}

/// What this pass learnt about whether the provider's pods work.
#[derive(Debug, Default, PartialEq)]
pub(super) enum Health {
    #[default]
    Unchanged,
    Started,
    Failed(Problem),
}

#[derive(Debug, Default)]
pub(super) struct Plan<'a> {
    pub(super) actions: Vec<Action<'a>>,
    pub(super) health: Health,
    /// How many pods there are, with those that are stopping.
    pub(super) count: usize,
    pub(super) wake: Option<Timestamp>,
}

/// A pod that is not stopping, and what is to become of it.
struct Slot<'a> {
    pod: &'a Pod,
    state: PodState,
    claim: Option<&'a str>,
    retired: bool,
}

impl Slot<'_> {
    fn is_free(&self) -> bool {
        self.claim.is_none() && !self.retired
    }

    fn has_node(&self) -> bool {
        !matches!(self.state, PodState::Unscheduled { .. })
    }
}

pub(super) fn decide<'a>(pool: &Pool<'a>, now: Timestamp) -> Plan<'a> {
    let name = pool.provider.name_any();
    let own: Vec<_> = pool.pods.iter().filter(|pod| pod::label(pod, PROVIDER_LABEL) == name).collect();
    let live = own.iter().copied().filter(|pod| pod.metadata.deletion_timestamp.is_none());
    let mut plan = Plan { count: own.len(), ..Plan::default() };
    let Some(managed) = &pool.provider.spec.managed else {
        plan.actions.extend(live.map(Action::Delete));
        return plan;
    };
    let names: Vec<_> = (0..managed.max_pods).map(|slot| format!("{name}-{slot}")).collect();

    let mut slots: Vec<_> =
        live.map(|pod| Slot { pod, state: pod::state(pod, managed, now), claim: None, retired: false }).collect();
    // Warm pods are handed out first, and win a claim that is found on two pods.
    slots.sort_by_key(|slot| (!pod::is_serving(slot.pod), slot.state != PodState::Ready, !slot.has_node()));
    for waiter in pool.waiters {
        if let Some(slot) = slots.iter_mut().find(|slot| pod::claim_of(slot.pod) == Some(&waiter.claim)) {
            slot.claim = Some(&waiter.claim);
        }
    }
    // A failed pod stays while it is claimed, so that its task can read the cause.
    for slot in slots.iter_mut().filter(|slot| slot.claim.is_none()) {
        slot.retired = !names.contains(&slot.pod.name_any()) || !is_reusable(pool, managed, slot, now);
    }

    if !pool.provider.spec.suspend && pool.template.is_some() {
        let room = names.len().saturating_sub(own.len());
        let unused = names.iter().filter(|name| own.iter().all(|pod| pod.name_any() != **name)).take(room);
        let stopping = own.len() - slots.len();
        plan.actions = assign(pool.waiters, &mut slots, unused, stopping, now);
    }
    yield_node(pool.pods, &mut slots);
    for slot in &slots {
        settle(pool, managed, slot, now, &mut plan);
    }
    plan
}

fn is_reusable(pool: &Pool, managed: &Managed, slot: &Slot, now: Timestamp) -> bool {
    let made_from = slot.pod.annotations().get(TEMPLATE_ANNOTATION);
    !matches!(slot.state, PodState::Failed(_))
        && !pool.provider.spec.suspend
        && managed.isolation == Isolation::PerTenant
        && pool.template.is_none_or(|template| made_from.is_some_and(|made_from| made_from == template))
        && now < retires_at(pool.provider, managed, slot.pod, now)
}

/// When a free pod goes: after its idle time, or once its lifetime might end during a call.
fn retires_at(provider: &AiProvider, managed: &Managed, pod: &Pod, now: Timestamp) -> Timestamp {
    let started = pod.status.as_ref().and_then(|status| status.start_time.as_ref()).map_or(now, |time| time.0);
    let reserve = provider.call_timeout().min(managed.max_lifetime() / 2);
    (idle_since(pod, now) + managed.idle_timeout()).min(started + managed.max_lifetime() - reserve)
}

pub(super) fn idle_since(pod: &Pod, now: Timestamp) -> Timestamp {
    let since = pod.annotations().get(IDLE_SINCE_ANNOTATION).and_then(|time| time.parse().ok());
    since.filter(|since| *since <= now).unwrap_or(now)
}

/// Serves the waiters in order, and returns the pods to create.
fn assign<'a, 'n>(
    waiters: &'a [Waiter],
    slots: &mut [Slot<'a>],
    mut unused: impl Iterator<Item = &'n String>,
    stopping: usize,
    now: Timestamp,
) -> Vec<Action<'a>> {
    let mut creates = Vec::new();
    let mut soon_unused = stopping + slots.iter().filter(|slot| slot.retired).count();
    for waiter in waiters {
        let free =
            slots.iter().position(|slot| slot.is_free() && pod::label(slot.pod, TENANT_LABEL) == waiter.tenant_uid);
        let held = slots.iter().position(|slot| slot.claim == Some(&waiter.claim));
        match (held, free) {
            // A warm pod has come free while this task's own is still starting.
            (Some(held), Some(free)) => {
                let is_starting = matches!(slots[held].state, PodState::Unscheduled { .. } | PodState::Starting { .. });
                if is_starting && slots[free].state == PodState::Ready {
                    slots[free].claim = slots[held].claim.take();
                }
            }
            (Some(_), None) => {}
            (None, _) if !waiter.needs_pod => {}
            (None, Some(free)) => slots[free].claim = Some(&waiter.claim),
            (None, None) => {
                if let Some(name) = unused.next() {
                    creates.push(Action::Create { name: name.clone(), waiter });
                } else if soon_unused > 0 {
                    soon_unused -= 1;
                } else if let Some(idle) =
                    slots.iter_mut().filter(|slot| slot.is_free()).min_by_key(|slot| idle_since(slot.pod, now))
                {
                    idle.retired = true;
                }
            }
        }
    }
    creates
}

/// An idle pod gives up its node when a pod that a task is waiting for, of any provider, finds no room in the same pool.
fn yield_node(all: &[Pod], slots: &mut [Slot]) {
    let selector = |pod: &Pod| pod.spec.as_ref().and_then(|spec| spec.node_selector.clone()).unwrap_or_default();
    let Some(idle) = slots.iter().rposition(|slot| slot.is_free() && slot.has_node()) else { return };
    let rivals = || all.iter().filter(|pod| selector(pod) == selector(slots[idle].pod));
    let is_claimed = |pod: &Pod| match slots.iter().find(|slot| slot.pod.name_any() == pod.name_any()) {
        Some(own) => own.claim.is_some(),
        None => pod::claim_of(pod).is_some(),
    };
    let starved = rivals().filter(|pod| pod::lacks_what_is_held(pod, slots[idle].pod) && is_claimed(pod)).count();
    let leaving = rivals().filter(|pod| pod.metadata.deletion_timestamp.is_some()).count()
        + slots.iter().filter(|slot| slot.retired && slot.has_node()).count();
    slots[idle].retired = starved > leaving;
}

/// Adds what brings one pod into line with its slot.
fn settle<'a>(pool: &Pool, managed: &Managed, slot: &Slot<'a>, now: Timestamp, plan: &mut Plan<'a>) {
    let Slot { pod, claim, .. } = *slot;
    let is_released = claim.is_none() && pod::claim_of(pod).is_some();
    match &slot.state {
        PodState::Failed(problem) if slot.retired && !pod::exited_well(pod) => {
            plan.health = Health::Failed(problem.clone())
        }
        PodState::Unscheduled { why: Some(why) } if is_released => {
            plan.health = Health::Failed(pod::unschedulable(Some(why)))
        }
        PodState::Ready if !pod::is_serving(pod) => plan.health = Health::Started,
        _ => {}
    }
    if slot.retired {
        return plan.actions.push(Action::Delete(pod));
    }
    let was = pod::label(pod, STAGE_LABEL);
    let stage = match slot.state {
        PodState::Ready => SERVING,
        PodState::Starting { .. } if pod::has_weights(pod) => LOADING,
        _ => was,
    };
    if stage != was || claim != pod::claim_of(pod) {
        plan.actions.push(Action::Update { pod, claim, stage });
    }
    if claim.is_none() {
        let retires_at = retires_at(pool.provider, managed, pod, now);
        plan.wake = Some(plan.wake.map_or(retires_at, |wake| wake.min(retires_at)));
    }
}

#[cfg(test)]
mod tests;
