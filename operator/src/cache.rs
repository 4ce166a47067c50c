//! What the operator knows of the cluster, and which change wakes which reconciler.

mod wake;

use std::{
    collections::HashMap,
    fmt::Debug,
    sync::Arc,
    time::{Duration, Instant},
};

use forgeyard_crds::{AiAgentRun, AiDecision, AiPolicy, AiProvider, AiTask, ModelRoute};
use forgeyard_domain::{
    pod::PROVIDER_LABEL,
    step::{RunKind, TRUST_CONFIG_MAP},
};
use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Pod};
use kube::{Api, Client, Resource, ResourceExt, core::DeserializeGuard};
use kube_runtime::{
    WatchStreamExt,
    reflector::{
        ObjectRef, Store,
        store::{Writer, WriterDropped},
    },
    watcher::{self, Event},
};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::task::JoinSet;

pub(crate) use self::wake::{RunWaker, Waker, Wakers, queues};
use crate::{broker::Broker, calls::Calls, lifecycle::Recommendations, pod};

const REMEMBER_DELETED_PODS: Duration = Duration::from_secs(120);

/// The bounds that every watched kind meets.
pub(crate) trait Kind:
    Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + Sync + 'static
{
}
impl<K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + Sync + 'static> Kind for K {}

/// Who is told of changes.
pub(crate) struct Sinks {
    pub(crate) wake: Wakers,
    pub(crate) broker: Arc<Broker>,
    pub(crate) calls: Arc<Calls>,
}

#[derive(Clone)]
pub(crate) struct Cache {
    /// Unfinished tasks only, so that history costs no memory.
    pub(crate) tasks: Store<AiTask>,
    /// Unfinished ones too.
    pub(crate) runs: Store<AiAgentRun>,
    pub(crate) recommendations: Arc<Recommendations>,
    /// Those that are yet to be weighed.
    pub(crate) decisions: Store<AiDecision>,
    pub(crate) providers: Store<AiProvider>,
    pub(crate) policies: Store<AiPolicy>,
    pub(crate) routes: Store<ModelRoute>,
    pub(crate) namespaces: Store<Namespace>,
    pub(crate) pods: Store<Pod>,
    trust: Store<ConfigMap>,
    /// By claim. A preempted pod is gone within seconds, and only its last state says why.
    deleted_pods: Arc<Mutex<HashMap<String, Deleted>>>,
}

type Deleted = (Arc<Pod>, Instant);

enum Change<'a, K> {
    Applied(&'a K),
    Removed(&'a K),
    /// It exists, but is not kept: it has finished.
    Finished(&'a K),
    /// A new listing begins.
    Relisting,
    /// The listing has found one that is not kept.
    Listed(&'a K),
    /// Anything may have changed.
    Relisted,
}

impl Cache {
    pub(crate) fn start(client: &Client, namespace: &str, models_namespace: &str, sinks: Sinks) -> (Self, JoinSet<()>) {
        let (tasks, providers, routes) = (Writer::default(), Writer::default(), Writer::default());
        let (namespaces, pods, trust) = (Writer::default(), Writer::default(), Writer::default());
        let (policies, decisions, runs) = (Writer::default(), Writer::default(), Writer::default());
        let cache = Self {
            tasks: tasks.as_reader(),
            runs: runs.as_reader(),
            recommendations: Arc::default(),
            decisions: decisions.as_reader(),
            providers: providers.as_reader(),
            policies: policies.as_reader(),
            routes: routes.as_reader(),
            namespaces: namespaces.as_reader(),
            pods: pods.as_reader(),
            trust: trust.as_reader(),
            deleted_pods: Arc::default(),
        };
        let watch = Watch { cache: cache.clone(), sinks: Arc::new(sinks) };
        let all = watcher::Config::default;
        let mut watches = JoinSet::new();
        watches.spawn(watch.clone().run(
            Api::all(client.clone()),
            all(),
            tasks,
            |task| !task.is_finished(),
            Watch::task,
        ));
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), providers, |_| true, Watch::provider));
        watches.spawn(watch.clone().run(
            Api::all(client.clone()),
            all(),
            policies,
            |_| true,
            |watch, _| watch.wake_everything(),
        ));
        watches.spawn(watch.clone().run(
            Api::all(client.clone()),
            all(),
            decisions,
            |it| !it.is_finished(),
            Watch::decision,
        ));
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), runs, |it| !it.is_finished(), Watch::agent));
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), routes, |_| true, Watch::route));
        watches.spawn(watch.clone().run(Api::all(client.clone()), all(), namespaces, |_| true, |_, _| {}));
        let (api, ours) = (Api::namespaced(client.clone(), models_namespace), all().labels(PROVIDER_LABEL));
        watches.spawn(watch.clone().run(api, ours, pods, |_| true, Watch::pod));
        let (api, named) =
            (Api::namespaced(client.clone(), namespace), all().fields(&format!("metadata.name={TRUST_CONFIG_MAP}")));
        watches.spawn(watch.run(api, named, trust, |_| true, Watch::trust));
        (cache, watches)
    }

    /// Deciding on half a picture would free pods that are in use, and refuse tasks that have a route.
    pub(crate) async fn ready(&self) -> Result<(), WriterDropped> {
        self.tasks.wait_until_ready().await?;
        self.providers.wait_until_ready().await?;
        self.policies.wait_until_ready().await?;
        self.decisions.wait_until_ready().await?;
        self.runs.wait_until_ready().await?;
        self.routes.wait_until_ready().await?;
        self.namespaces.wait_until_ready().await?;
        self.pods.wait_until_ready().await?;
        self.trust.wait_until_ready().await
    }

    /// The pod that is, or until just now was, held by a claim. While a claim moves, the pod that serves wins.
    pub(crate) fn pod_for(&self, claim: &str) -> Option<Arc<Pod>> {
        let held = self.pods.state().into_iter().filter(|pod| pod::claim_of(pod) == Some(claim));
        let live = held.max_by_key(|pod| pod::is_serving(pod));
        live.or_else(|| self.deleted_pods.lock().get(claim).map(|(pod, _)| pod.clone()))
    }
}

#[derive(Clone)]
struct Watch {
    cache: Cache,
    sinks: Arc<Sinks>,
}

impl Watch {
    async fn run<K: Kind>(
        self,
        api: Api<DeserializeGuard<K>>,
        config: watcher::Config,
        mut store: Writer<K>,
        keep: fn(&K) -> bool,
        tell: fn(&Self, Change<K>),
    ) {
        // One object that this version cannot read must not stop the watch of all the others.
        let read = |guard: DeserializeGuard<K>| {
            let object = guard.0.inspect_err(|invalid| {
                let (namespace, name) = (&invalid.metadata.namespace, &invalid.metadata.name);
                tracing::error!(kind = %K::kind(&()), namespace, name, "ignoring an object that cannot be read");
            });
            object.ok().map(|mut object| {
                object.meta_mut().managed_fields = None;
                object
            })
        };
        let mut events = watcher::watcher(api, config).default_backoff().boxed();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => {
                    store.apply_watcher_event(&Event::Init);
                    tell(&self, Change::Relisting);
                }
                Ok(Event::InitApply(object)) => match read(object) {
                    Some(object) if keep(&object) => store.apply_watcher_event(&Event::InitApply(object)),
                    Some(object) => tell(&self, Change::Listed(&object)),
                    None => {}
                },
                Ok(Event::InitDone) => {
                    store.apply_watcher_event(&Event::InitDone);
                    tell(&self, Change::Relisted);
                }
                Ok(Event::Apply(object)) => match read(object) {
                    Some(object) if keep(&object) => {
                        store.apply_watcher_event(&Event::Apply(object.clone()));
                        tell(&self, Change::Applied(&object));
                    }
                    Some(object) => {
                        store.apply_watcher_event(&Event::Delete(object.clone()));
                        tell(&self, Change::Finished(&object));
                    }
                    None => {}
                },
                Ok(Event::Delete(object)) => {
                    let Some(object) = read(object) else { continue };
                    store.apply_watcher_event(&Event::Delete(object.clone()));
                    tell(&self, Change::Removed(&object));
                }
                Err(error) => tracing::warn!(kind = %K::kind(&()), %error, "cannot watch"),
            }
        }
    }

    fn task(&self, change: Change<AiTask>) {
        let (Sinks { wake, calls, .. }, recommendations) = (&*self.sinks, &self.cache.recommendations);
        let task = match change {
            Change::Applied(task) => {
                wake.tasks.wake(ObjectRef::from_obj(task));
                task
            }
            Change::Finished(task) => {
                recommendations.saw(task);
                calls.forget(&task.uid().unwrap_or_default());
                task
            }
            Change::Removed(task) => {
                recommendations.lost(task);
                calls.forget(&task.uid().unwrap_or_default());
                task
            }
            Change::Relisting => return recommendations.clear(),
            Change::Listed(task) => return recommendations.saw(task),
            Change::Relisted => {
                calls.keep_only(
                    RunKind::AiTask,
                    &self.cache.tasks.state().iter().filter_map(|task| task.uid()).collect(),
                );
                return self.wake_everything();
            }
        };
        for attempt in task.status.iter().flat_map(|status| &status.attempts) {
            wake.providers.wake(ObjectRef::new(&attempt.provider));
        }
    }

    fn agent(&self, change: Change<AiAgentRun>) {
        let Sinks { wake, calls, .. } = &*self.sinks;
        let run = match change {
            Change::Applied(run) => {
                wake.runs.wake(ObjectRef::from_obj(run));
                run
            }
            Change::Finished(run) | Change::Removed(run) => {
                calls.forget(&run.uid().unwrap_or_default());
                run
            }
            Change::Relisting | Change::Listed(_) => return,
            Change::Relisted => {
                calls.keep_only(
                    RunKind::AiAgentRun,
                    &self.cache.runs.state().iter().filter_map(|run| run.uid()).collect(),
                );
                return self.wake_everything();
            }
        };
        run.status
            .iter()
            .flat_map(|status| &status.candidates)
            .for_each(|it| wake.providers.wake(ObjectRef::new(&it.provider)));
    }

    /// The next decision on a task waits for the one before it.
    fn decision(&self, change: Change<AiDecision>) {
        let (waker, waiting) = (&self.sinks.wake.decisions, &self.cache.decisions);
        match change {
            Change::Applied(decision) => waker.wake(ObjectRef::from_obj(decision)),
            Change::Finished(gone) | Change::Removed(gone) => {
                waker.wake_where(waiting, |it| it.spec.target == gone.spec.target)
            }
            Change::Relisted => waker.wake_where(waiting, |_| true),
            Change::Relisting | Change::Listed(_) => {}
        }
    }

    fn provider(&self, change: Change<AiProvider>) {
        let (Change::Applied(provider) | Change::Removed(provider)) = change else { return self.wake_everything() };
        let (wake, name) = (&self.sinks.wake, provider.name_any());
        wake.providers.wake(ObjectRef::from_obj(provider));
        wake.routes.wake_where(&self.cache.routes, |route| {
            route.spec.candidates.iter().any(|candidate| candidate.provider == name)
        });
        wake.tasks.wake_where(&self.cache.tasks, |task| {
            task.open_attempt().is_some_and(|(_, attempt)| attempt.provider == name)
        });
        wake.runs.wake_where(&self.cache.runs, |run| {
            run.open_step().and_then(|(_, step)| step.attempts.last()).is_some_and(|attempt| attempt.provider == name)
        });
    }

    fn route(&self, change: Change<ModelRoute>) {
        match change {
            Change::Applied(route) => self.sinks.wake.routes.wake(ObjectRef::from_obj(route)),
            Change::Relisted => self.wake_everything(),
            _ => {}
        }
    }

    fn pod(&self, change: Change<Pod>) {
        let (Change::Applied(pod) | Change::Removed(pod)) = change else { return self.wake_everything() };
        if let Some(claim) = pod::claim_of(pod) {
            if matches!(change, Change::Removed(_)) {
                let mut deleted = self.cache.deleted_pods.lock();
                deleted.retain(|_, (_, at)| at.elapsed() < REMEMBER_DELETED_PODS);
                deleted.insert(claim.to_owned(), (Arc::new(pod.clone()), Instant::now()));
            }
            self.sinks.wake.tasks.wake_where(&self.cache.tasks, |task| {
                task.metadata.uid.as_ref().is_some_and(|uid| claim.starts_with(uid))
            });
            self.sinks.wake.runs.wake_where(&self.cache.runs, |run| {
                run.metadata.uid.as_ref().is_some_and(|uid| claim.starts_with(uid))
            });
        }
        // One provider's idle pod may have to yield to another's.
        self.sinks.wake.providers.wake_where(&self.cache.providers, |_| true);
    }

    fn trust(&self, _: Change<ConfigMap>) {
        if let Some(published) = self.cache.trust.state().first().and_then(|trust| trust.data.as_ref()) {
            self.sinks.broker.trust(published);
            self.sinks.wake.providers.wake_where(&self.cache.providers, |_| true);
        }
    }

    fn wake_everything(&self) {
        self.cache.recommendations.wake();
        let wake = &self.sinks.wake;
        wake.tasks.wake_where(&self.cache.tasks, |_| true);
        wake.runs.wake_where(&self.cache.runs, |_| true);
        wake.providers.wake_where(&self.cache.providers, |_| true);
        wake.policies.wake_where(&self.cache.policies, |_| true);
        wake.routes.wake_where(&self.cache.routes, |_| true);
    }
}
