//! What becomes of a recommendation that nobody has decided on: it is viewed, superseded, or expires.
//!
//! Finished tasks are not cached, so this keeps the little that it needs of each.

use std::{
    cmp::Reverse,
    collections::HashMap,
    time::{Duration, Instant},
};

use forgeyard_crds::{AiTask, AiTaskSpec, Policies, VIEWED_ANNOTATION};
use forgeyard_domain::{digest::Digest, lifecycle::LifecycleState, recommendation::GeneratedBy};
use jiff::{SignedDuration, Timestamp};
use kube::{Api, ResourceExt};
use kube_runtime::reflector::ObjectRef;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::Notify;

use crate::{Operator, status};

/// Each pass looks at every recommendation, so a burst of changes shares one.
const PASSES_APART: Duration = Duration::from_millis(250);
/// Passes take one part in this many of a core.
const IDLE_PER_PASS: u32 = 100;
/// A pass that was stalled must not leave a superseded answer open for minutes.
const LONGEST_IDLE: Duration = Duration::from_secs(5);
const RETRY_AFTER: SignedDuration = SignedDuration::from_secs(2);

/// A task's namespace and name.
type Key = (String, String);

#[derive(Clone)]
struct Answered {
    /// The same for tasks that ask the same.
    request: Digest,
    /// Its id, which sorts by time.
    recommendation: String,
    bundle: Option<Digest>,
    /// A model was asked for it. Rules or a reused answer add nothing to an earlier answer on the same evidence.
    is_models_own: bool,
    generated_at: Timestamp,
    state: LifecycleState,
    is_viewed: bool,
}

#[derive(Debug, PartialEq)]
struct Due {
    task: Key,
    recommendation: String,
    state: LifecycleState,
    superseded_by: Option<String>,
}

#[derive(Default)]
pub(crate) struct Recommendations {
    all: Mutex<HashMap<Key, Answered>>,
    changed: Notify,
}

fn key(task: &AiTask) -> Key {
    (task.namespace().unwrap_or_default(), task.name_any())
}

impl Answered {
    fn of(task: &AiTask) -> Option<Self> {
        let recommendation = task.recommendation()?;
        let mut asked = AiTaskSpec { budget: None, ..task.spec.clone() };
        // A Job that is made again under its name is the same subject, run anew.
        asked.subject.object.iter_mut().for_each(|object| (object.uid, object.api_group) = (None, None));
        Some(Self {
            request: Digest::of(json!([task.namespace(), asked]).to_string()),
            recommendation: recommendation.id.clone(),
            bundle: task.context().map(|context| context.bundle),
            is_models_own: recommendation.generated_by == GeneratedBy::Model
                && recommendation.provenance.reused_from.is_none(),
            generated_at: recommendation.provenance.generated_at,
            state: task.lifecycle()?.state,
            is_viewed: task.annotations().contains_key(VIEWED_ANNOTATION),
        })
    }
}

impl Recommendations {
    pub(crate) fn saw(&self, task: &AiTask) {
        if let Some(answered) = Answered::of(task) {
            self.all.lock().insert(key(task), answered);
            self.wake();
        }
    }

    pub(crate) fn lost(&self, task: &AiTask) {
        self.all.lock().remove(&key(task));
    }

    /// Before a new listing. A part of the picture can only make less due, never something wrong.
    pub(crate) fn clear(&self) {
        self.all.lock().clear();
    }

    pub(crate) fn wake(&self) {
        self.changed.notify_one();
    }
}

pub(crate) async fn forever(operator: &Operator) {
    let recommendations = &operator.cache.recommendations;
    loop {
        let (policies, now) = (operator.cache.policies.state(), Timestamp::now());
        let lifetime = |namespace: &str| {
            let tenant = operator.cache.namespaces.get(&ObjectRef::new(namespace))?;
            let policies =
                Policies::of(policies.iter().map(AsRef::as_ref), &operator.namespace, namespace, tenant.labels());
            Some(policies.retention().recommendations)
        };
        let started = Instant::now();
        let (due, mut next) = decide(&recommendations.all.lock(), lifetime, now);
        let apart = (started.elapsed() * IDLE_PER_PASS).clamp(PASSES_APART, LONGEST_IDLE);
        for due in due {
            if let Err(error) = apply(operator, &due).await {
                tracing::debug!(%error, "cannot write a recommendation's state");
                next = Some(now + RETRY_AFTER);
            }
        }
        tokio::time::sleep(apart).await;
        let pause =
            next.map_or(Duration::MAX, |next| next.duration_since(Timestamp::now()).try_into().unwrap_or_default());
        let _ = tokio::time::timeout(pause, recommendations.changed.notified()).await;
    }
}

/// What is due now, and when the next recommendation expires.
fn decide(
    all: &HashMap<Key, Answered>,
    lifetime: impl Fn(&str) -> Option<SignedDuration>,
    now: Timestamp,
) -> (Vec<Due>, Option<Timestamp>) {
    let superseded = superseded(all);
    let (mut due, mut next, mut lifetimes) = (Vec::new(), None, HashMap::new());
    for (task, answered) in all.iter().filter(|(_, answered)| answered.state.is_open()) {
        let expires =
            lifetimes.entry(&task.0).or_insert_with(|| lifetime(&task.0)).map(|it| answered.generated_at + it);
        let newer = superseded.get(task).copied();
        let state = match newer {
            Some(_) => LifecycleState::Superseded,
            None if expires.is_some_and(|expires| now >= expires) => LifecycleState::Expired,
            None if answered.is_viewed => LifecycleState::Viewed,
            None => answered.state,
        };
        if state != answered.state {
            let recommendation = answered.recommendation.clone();
            due.push(Due { task: task.clone(), recommendation, state, superseded_by: newer.cloned() });
        }
        next = next.into_iter().chain(expires.filter(|_| state.is_open())).min();
    }
    (due, next)
}

/// Each task that has a successor, with the successor's name.
fn superseded(all: &HashMap<Key, Answered>) -> HashMap<&Key, &String> {
    let mut all: Vec<_> = all.iter().collect();
    all.sort_unstable_by_key(|(_, answered)| Reverse(&answered.recommendation));
    let (mut newer, mut found) = (HashMap::<_, Vec<(&String, &Answered)>>::new(), HashMap::new());
    for (task, answered) in all {
        let newer = newer.entry(answered.request).or_default();
        let successor = newer.iter().find(|(_, other)| other.is_models_own || other.bundle != answered.bundle);
        found.extend(successor.map(|(name, _)| (task, *name)));
        // The newest, and one that differs from it, are enough to find a successor for all that are older.
        if newer.is_empty() || newer.len() == 1 && (answered.is_models_own || newer[0].1.bundle != answered.bundle) {
            newer.push((&task.1, answered));
        }
    }
    found
}

async fn apply(operator: &Operator, due: &Due) -> kube::Result<()> {
    let api = Api::<AiTask>::namespaced(operator.client.clone(), &due.task.0);
    let is_same = |task: &AiTask| task.recommendation().is_some_and(|it| it.id == due.recommendation);
    let Some(task) = api.get_opt(&due.task.1).await?.filter(is_same) else { return Ok(()) };
    let mut new = task.status.clone().unwrap_or_default();
    // A person may have decided meanwhile.
    if let Some(lifecycle) = new.lifecycle.as_mut().filter(|lifecycle| lifecycle.state.is_open()) {
        (lifecycle.state, lifecycle.superseded_by) = (due.state, due.superseded_by.clone());
    }
    status::write(&api, &task, task.status.as_ref(), &new).await.map(drop)
}

#[cfg(test)]
mod tests {
    use super::{LifecycleState::*, *};
    use crate::fixtures::{answered_task, at};

    fn states(tasks: &[AiTask], second: i64) -> (Vec<(String, LifecycleState)>, Option<Timestamp>) {
        let all = tasks.iter().map(|task| (key(task), Answered::of(task).unwrap())).collect();
        let (due, next) = decide(&all, |_| Some(SignedDuration::from_secs(60)), at(second));
        (due.into_iter().map(|due| (due.task.1, due.state)).collect(), next)
    }

    #[test]
    fn a_newer_answer_supersedes_only_the_same_request_in_the_same_namespace() {
        let (old, mut new) = (answered_task("z-old", 0), answered_task("new", 5));
        assert_eq!(states(&[old.clone(), new.clone()], 9).0, [], "rules add nothing on the same evidence");
        new.status.as_mut().unwrap().recommendation.as_mut().unwrap().generated_by = GeneratedBy::Model;
        assert_eq!(states(&[old.clone(), new.clone()], 9), (vec![("z-old".into(), Superseded)], Some(at(65))));
        let (mut elsewhere, mut other) = (new.clone(), new);
        (elsewhere.metadata.namespace, other.spec.question) = (Some("other".into()), Some("Why?".into()));
        assert_eq!(states(&[old, elsewhere, other], 9), (vec![], Some(at(60))));
    }

    #[test]
    fn age_ends_only_what_no_person_has_decided_on() {
        let mut task = answered_task("t", 0);
        task.annotations_mut().insert(VIEWED_ANNOTATION.into(), String::new());
        assert_eq!([59, 60].map(|second| states(&[task.clone()], second).0[0].1), [Viewed, Expired]);
        task.status.as_mut().unwrap().lifecycle.as_mut().unwrap().state = Accepted;
        assert_eq!(states(&[task], 60), (vec![], None));
    }
}
