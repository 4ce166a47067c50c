//! Calls to the broker. They run beside the reconciler, so that no reconcile waits on a model.
//!
//! Nothing here has to survive a restart: a new leader asks for the same step, and gets the same result.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use forgeyard_crds::owner_of;
use forgeyard_domain::step::{GATHER_STEP, RunKind, StepRequest, StepResult};
use forgeyard_service::{Turns, trace};
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use kube_runtime::reflector::{ObjectRef, Store};
use parking_lot::Mutex;
use tokio::task::AbortHandle;
use tracing::Instrument;

use crate::{
    broker::{Broker, BrokerError},
    cache::{Kind, RunWaker},
};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// A backlog waits here, where it costs little, and not as a connection each to the broker and the API server.
const AT_ONCE: usize = 32;
const PER_TENANT: usize = 16;
/// A call that takes longer is waiting for a model or a CI service, and need not hold up the next.
const LONGEST_TURN: Duration = Duration::from_secs(1);
/// A call with no more time left goes out of turn, or a backlog would cost it the rules' answer or one that is paid for.
const LAST_STRETCH: SignedDuration = SignedDuration::from_secs(10);

/// The latest that a call has heard.
#[derive(Clone, Debug)]
pub(crate) struct Heard {
    /// An error says why the broker could not be asked.
    pub(crate) result: Result<StepResult, String>,
    pub(crate) at: Timestamp,
}

/// The uid of a task, or of what stands for one in a run, and a step's number.
pub(crate) type Key = (String, usize);

struct Call {
    key: Key,
    asked_at: Timestamp,
    progress: Arc<Mutex<Progress>>,
    running: AbortHandle,
}

#[derive(Default)]
struct Progress {
    heard: Option<Heard>,
    /// It has had its turn, and that was not enough.
    is_slow: bool,
}

#[derive(Default)]
struct Run {
    kind: RunKind,
    call: Option<Call>,
    /// The resourceVersion that the last status write replaced.
    replaced: Option<String>,
}

pub(crate) struct Calls {
    broker: Arc<Broker>,
    waker: RunWaker,
    /// Apart, so that neither new tasks nor those under way wait for all of the others.
    gathering: Arc<Turns>,
    later: Arc<Turns>,
    /// By the uid of the task or run.
    runs: Mutex<HashMap<String, Run>>,
}

impl Calls {
    pub(crate) fn new(broker: Arc<Broker>, waker: RunWaker) -> Self {
        let turns = || Arc::new(Turns::new(AT_ONCE, PER_TENANT));
        Self { broker, waker, gathering: turns(), later: turns(), runs: Mutex::default() }
    }

    /// Whether this copy is older than the operator's own last write, and so names a step that is over.
    pub(crate) fn is_stale(&self, object: &impl Kind) -> bool {
        let runs = self.runs.lock();
        object.uid().and_then(|uid| runs.get(&uid)).is_some_and(|run| run.replaced == object.resource_version())
    }

    pub(crate) fn heard(&self, key: &Key) -> Option<Heard> {
        self.with(key, |call| call.progress.lock().heard.clone())?
    }

    pub(crate) fn is_slow(&self, key: &Key) -> bool {
        self.with(key, |call| call.progress.lock().is_slow) == Some(true)
    }

    pub(crate) fn asked_at(&self, key: &Key) -> Option<Timestamp> {
        self.with(key, |call| call.asked_at)
    }

    fn with<T>(&self, key: &Key, read: impl FnOnce(&Call) -> T) -> Option<T> {
        self.runs.lock().get(owner_of(&key.0))?.call.as_ref().filter(|call| call.key == *key).map(read)
    }

    /// Makes `key` the object's only call, to be given up at `due`. `wrote` says that a status write has just replaced it.
    pub(crate) fn set<K: Kind>(
        &self,
        object: &K,
        request: StepRequest,
        key: Option<Key>,
        due: Option<Timestamp>,
        wrote: bool,
        cache: &Store<K>,
    ) {
        let uid = object.uid().unwrap_or_default();
        {
            let mut runs = self.runs.lock();
            let run = runs.entry(uid.clone()).or_insert_with(|| Run { kind: request.kind, ..Run::default() });
            if wrote {
                run.replaced = object.resource_version();
            }
            if run.call.as_ref().map(|call| &call.key) != key.as_ref() {
                self.cancel(run.call.take());
                run.call = key.map(|key| self.start(request, key, due));
            }
        }
        // It may have left the cache during the write, and then no later event would clear its entry.
        if cache.get(&ObjectRef::from_obj(object)).is_none_or(|cached| cached.uid() != object.uid()) {
            self.forget(&uid);
        }
    }

    pub(crate) fn forget(&self, uid: &str) {
        let run = self.runs.lock().remove(uid);
        self.cancel(run.and_then(|run| run.call));
    }

    pub(crate) fn keep_only(&self, kind: RunKind, uids: &HashSet<String>) {
        let is_gone = |(uid, run): (&String, &Run)| (run.kind == kind && !uids.contains(uid)).then(|| uid.clone());
        let gone: Vec<_> = self.runs.lock().iter().filter_map(is_gone).collect();
        gone.iter().for_each(|uid| self.forget(uid));
    }

    fn start(&self, request: StepRequest, key: Key, due: Option<Timestamp>) -> Call {
        let (uid, step) = key.clone();
        let span = tracing::info_span!(parent: None, "ai.call", otel.kind = "client", namespace = request.namespace, name = request.name, step);
        // It outlives the reconcile that starts it.
        let span = trace::of_object(span, Some(owner_of(&uid)));
        let (broker, waker, progress) = (self.broker.clone(), self.waker.clone(), Arc::<Mutex<Progress>>::default());
        let (latest, turns) =
            (progress.clone(), if step == GATHER_STEP { &self.gathering } else { &self.later }.clone());
        let asking = async move {
            let mut pause = FIRST_PAUSE;
            let slow = || {
                if !std::mem::replace(&mut latest.lock().is_slow, true) && step == GATHER_STEP {
                    waker.wake(&request);
                }
            };
            loop {
                let result = in_turn(&turns, &request.namespace, due, || broker.run(&uid, step, &request), slow).await;
                let is_final = result.as_ref().is_ok_and(|result| !matches!(result, StepResult::NotYet { .. }));
                // A sandbox that has moved on will soon do so again, and its Jobs run one after another.
                let is_news = |heard: &Heard| result.as_ref().is_ok_and(|new| heard.result.as_ref() != Ok(new));
                if request.kind == RunKind::AiAgentRun && latest.lock().heard.as_ref().is_some_and(is_news) {
                    pause = FIRST_PAUSE;
                }
                if !matches!(result, Err(BrokerError::NotCurrent)) {
                    latest.lock().heard =
                        Some(Heard { result: result.map_err(|error| error.to_string()), at: Timestamp::now() });
                    waker.wake(&request);
                }
                if is_final {
                    return;
                }
                slow();
                tokio::time::sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        };
        Call {
            key,
            asked_at: Timestamp::now(),
            progress,
            running: tokio::spawn(asking.instrument(span)).abort_handle(),
        }
    }

    fn cancel(&self, call: Option<Call>) {
        let Some(Call { key: (uid, step), running, .. }) = call.filter(|call| !call.running.is_finished()) else {
            return;
        };
        running.abort();
        let broker = self.broker.clone();
        tokio::spawn(async move {
            if let Err(error) = broker.cancel(&uid, step).await {
                tracing::warn!(%error, uid, step, "cannot cancel a step; it ends at the task's deadline");
            }
        });
    }
}

async fn in_turn<F: Future>(
    turns: &Turns,
    tenant: &str,
    due: Option<Timestamp>,
    call: impl FnOnce() -> F,
    slow: impl FnOnce(),
) -> F::Output {
    let spare = |due: Timestamp| (due.duration_since(Timestamp::now()) - LAST_STRETCH).try_into().unwrap_or_default();
    let turn = tokio::time::timeout(due.map_or(Duration::MAX, spare), turns.turn(tenant)).await;
    let mut call = Box::pin(call());
    if let Ok(output) = tokio::time::timeout(LONGEST_TURN, &mut call).await {
        return output;
    }
    drop(turn);
    slow();
    call.await
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, future::pending};

    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_call_waits_for_its_turn_but_not_for_a_slow_call_to_end() {
        let (turns, has_begun, said) = (Turns::new(1, 1), Cell::new(false), Cell::new("nothing"));
        let mut slow = Box::pin(in_turn(&turns, "a", None, pending::<()>, || said.set("slow")));
        let mut next = Box::pin(in_turn(&turns, "a", None, async || has_begun.set(true), || said.set("next")));
        assert!((&mut slow).now_or_never().or((&mut next).now_or_never()).is_none() && !has_begun.get());
        futures::future::select(slow, next).await;
        assert_eq!((has_begun.get(), said.get()), (true, "slow"));
    }

    #[tokio::test]
    async fn a_call_that_is_short_of_time_goes_out_of_turn() {
        let (turns, now) = (Turns::new(0, 0), Timestamp::now());
        let call = |due| in_turn(&turns, "a", Some(due), move || std::future::ready(due), || {});
        tokio::select! {
            biased;
            _ = call(now + LAST_STRETCH * 3) => panic!("one that could wait went first"),
            due = call(now + LAST_STRETCH) => assert_eq!(due, now + LAST_STRETCH),
            () = tokio::time::sleep(Duration::from_secs(60)) => panic!("neither went"),
        }
    }
}
