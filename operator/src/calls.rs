//! Calls to the broker. They run beside the reconciler, so that no reconcile waits on a model.
//!
//! Nothing here has to survive a restart: a new leader asks for the same step, and gets the same result.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use forgeyard_crds::AiTask;
use forgeyard_domain::step::{StepRequest, StepResult};
use jiff::Timestamp;
use kube::ResourceExt;
use kube_runtime::reflector::ObjectRef;
use parking_lot::Mutex;
use tokio::task::AbortHandle;
use tracing::Instrument;

use crate::{
    broker::{Broker, BrokerError},
    cache::Waker,
};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// The latest that a call has heard.
#[derive(Clone, Debug)]
pub(crate) struct Heard {
    /// An error says why the broker could not be asked.
    pub(crate) result: Result<StepResult, String>,
    pub(crate) at: Timestamp,
}

struct Call {
    step: usize,
    asked_at: Timestamp,
    heard: Arc<Mutex<Option<Heard>>>,
    running: AbortHandle,
}

#[derive(Default)]
struct Run {
    call: Option<Call>,
    /// The resourceVersion that the last status write replaced.
    replaced: Option<String>,
}

pub(crate) struct Calls {
    broker: Arc<Broker>,
    tasks: Waker<AiTask>,
    /// By the task's uid.
    runs: Mutex<HashMap<String, Run>>,
}

impl Calls {
    pub(crate) fn new(broker: Arc<Broker>, tasks: Waker<AiTask>) -> Self {
        Self { broker, tasks, runs: Mutex::default() }
    }

    /// Whether this copy of a task is older than the operator's own last write, and so names a step that is over.
    pub(crate) fn is_stale(&self, task: &AiTask) -> bool {
        let runs = self.runs.lock();
        task.uid().and_then(|uid| runs.get(&uid)).is_some_and(|run| run.replaced == task.resource_version())
    }

    pub(crate) fn heard(&self, uid: &str, step: usize) -> Option<Heard> {
        self.runs.lock().get(uid)?.call.as_ref().filter(|call| call.step == step)?.heard.lock().clone()
    }

    pub(crate) fn asked_at(&self, uid: &str, step: usize) -> Option<Timestamp> {
        Some(self.runs.lock().get(uid)?.call.as_ref().filter(|call| call.step == step)?.asked_at)
    }

    /// Makes `step` the task's only call. `wrote` says that `task` has just been replaced by a status write.
    pub(crate) fn set(&self, task: &AiTask, step: Option<usize>, wrote: bool) {
        let uid = task.uid().unwrap_or_default();
        let mut runs = self.runs.lock();
        let run = runs.entry(uid.clone()).or_default();
        if wrote {
            run.replaced = task.resource_version();
        }
        if run.call.as_ref().map(|call| call.step) != step {
            self.cancel(&uid, run.call.take());
            run.call = step.map(|step| self.start(task, step));
        }
    }

    pub(crate) fn forget(&self, uid: &str) {
        let run = self.runs.lock().remove(uid);
        self.cancel(uid, run.and_then(|run| run.call));
    }

    pub(crate) fn keep_only(&self, uids: &HashSet<String>) {
        let gone: Vec<_> = self.runs.lock().keys().filter(|uid| !uids.contains(*uid)).cloned().collect();
        gone.iter().for_each(|uid| self.forget(uid));
    }

    fn start(&self, task: &AiTask, step: usize) -> Call {
        let request = StepRequest { namespace: task.namespace().unwrap_or_default(), name: task.name_any() };
        let span = tracing::info_span!("ai.call", namespace = request.namespace, task = request.name, step);
        let (uid, reference) = (task.uid().unwrap_or_default(), ObjectRef::from_obj(task));
        let (broker, tasks, heard) = (self.broker.clone(), self.tasks.clone(), Arc::new(Mutex::new(None)));
        let latest = heard.clone();
        let asking = async move {
            let mut pause = FIRST_PAUSE;
            loop {
                let result = broker.run(&uid, step, &request).await;
                let is_final = result.as_ref().is_ok_and(|result| !matches!(result, StepResult::NotYet { .. }));
                if !matches!(result, Err(BrokerError::NotCurrent)) {
                    *latest.lock() =
                        Some(Heard { result: result.map_err(|error| error.to_string()), at: Timestamp::now() });
                    tasks.wake(reference.clone());
                }
                if is_final {
                    return;
                }
                tokio::time::sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        };
        Call { step, asked_at: Timestamp::now(), heard, running: tokio::spawn(asking.instrument(span)).abort_handle() }
    }

    fn cancel(&self, uid: &str, call: Option<Call>) {
        let Some(Call { step, running, .. }) = call.filter(|call| !call.running.is_finished()) else { return };
        running.abort();
        let (broker, uid) = (self.broker.clone(), uid.to_owned());
        tokio::spawn(async move {
            if let Err(error) = broker.cancel(&uid, step).await {
                tracing::warn!(%error, uid, step, "cannot cancel a step; it ends at the task's deadline");
            }
        });
    }
}
